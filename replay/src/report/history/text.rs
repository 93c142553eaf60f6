//! A value's history as a table:
//!
//! ```text
//! now[8] (float) is 0.25 after #20 step
//!   when        writer               place    value
//!   before #20  clEnqueueCopyBuffer  now[8]   0.25   copied from next[8] of #19
//!   #19         step                 next[8]  0.25   was 0.5
//!   #3 to #18   step                 next[8]  0.5    unchanged; 16 launches may have ...
//!   before #0   clCreateBuffer       next[8]  0.5    from the host
//! ```

use crate::report::names::{kernel_name, label};
use crate::report::show::describe_value;
use crate::ui;
use clreplay_engine::internal::history::{End, Moment, Phase, Spot, Step, Trail, Writer};
use clreplay_format::launch::Launch;

const TITLES: [&str; 4] = ["when", "writer", "place", "value"];
/// A short table lists this many steps at most. Of more, it has the first and the last few, and the
/// first few unexplained changes between those.
const MOST_STEPS: usize = 24;
const FIRST_STEPS: usize = 12;
const LAST_STEPS: usize = 4;
const UNEXPLAINED_STEPS: usize = 3;
/// What stands for a value that the bundle does not have.
const UNKNOWN: &str = "?";

/// How much of a long history is listed.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Short,
    Whole,
}

/// Words the histories of some values of a launch, and then where the record ends.
pub fn text(launch: &Launch, trails: &[Trail], length: Length) -> String {
    let process = launch.process;
    let mut paragraphs = Vec::new();
    let mut endings = Vec::new();
    for trail in trails {
        let table = Table { process, trail }.of_length(length);
        paragraphs.push(format!(
            "{}\n{}",
            heading(launch, trail),
            ui::indent(&table, 2)
        ));
        let ending = trail.end.map(|end| ending(process, end));
        endings.extend(ending.filter(|it| !endings.contains(it)));
    }
    if trails.is_empty() {
        paragraphs.push("The place holds no value.".into());
    }
    paragraphs.extend(endings);
    paragraphs.join("\n\n") + "\n"
}

fn heading(launch: &Launch, trail: &Trail) -> String {
    let name = console::style(ui::escape(&trail.name)).bold();
    let value = trail.value.as_ref().map_or(String::new(), |bytes| {
        format!(
            " is {}",
            describe_value(trail.read(&(0..trail.size), bytes))
        )
    });
    let label = label(launch.process, launch.number);
    let kernel = kernel_name(&launch.kernel);
    format!("{name} ({}){value} after {label} {kernel}", trail.of_type)
}

/// Says why a history stops short.
pub(super) fn ending(process: u32, end: End) -> String {
    let label = |number| label(process, number);
    match end {
        End::FirstOfProcess => {
            "The record ends at the process's start, and no recorded command has set the value."
                .into()
        }
        End::FirstSaved(number) => format!(
            "The record ends at {}, the first launch in the bundle. To go further back, capture \
             earlier launches too.",
            label(number)
        ),
        End::Hole(number) => format!(
            "The record ends at {}, since {} is missing from the bundle. To go further back, \
             capture consecutive launches.",
            label(number),
            label(number - 1)
        ),
        End::UnknownCommands(number) => format!(
            "The record ends at {}, since the commands before it are not recorded.",
            label(number)
        ),
        End::NoIdentity(number) => format!(
            "The record ends at {}, since the bundle does not record what happens between \
             launches; capture it again.",
            label(number)
        ),
        End::Limit(number) => format!(
            "The record goes on before {}; --all follows it to its end.",
            label(number)
        ),
    }
}

/// The table of one value.
struct Table<'a> {
    process: u32,
    trail: &'a Trail,
}

impl Table<'_> {
    fn of_length(&self, length: Length) -> String {
        let steps = &self.trail.steps;
        let mut is_listed = vec![true; steps.len()];
        if length == Length::Short && steps.len() > MOST_STEPS {
            let middle = FIRST_STEPS..steps.len() - LAST_STEPS;
            is_listed[middle.clone()].fill(false);
            let unexplained =
                middle.filter(|&it| matches!(steps[it].writer, Writer::Unexplained { .. }));
            for index in unexplained.take(UNEXPLAINED_STEPS) {
                is_listed[index] = true;
            }
        }

        let mut rows = vec![TITLES.map(String::from).into()];
        let marked: Vec<(bool, &Step)> = is_listed.into_iter().zip(steps).collect();
        for alike in marked.chunk_by(|one, other| one.0 == other.0) {
            if alike[0].0 {
                rows.extend(alike.iter().map(|(_, step)| self.row(step)));
            } else {
                let mut row = vec![String::new(); TITLES.len()];
                row[0] = "...".into();
                row.push(format!("{} more, which --all lists", alike.len()));
                rows.push(row);
            }
        }
        ui::table(&rows)
    }

    fn row(&self, step: &Step) -> Vec<String> {
        let mut value = self.value(step, step.value.as_deref());
        if step.part.len() < self.trail.size {
            value = format!("{}: {value}", part(step));
        }
        let mut remark = self.remark(step);
        if step.is_unordered {
            remark += "; nothing fixed its place in this order";
        }
        let writer = step.by.as_deref().map_or("-".into(), kernel_name);
        let place = self.place(&step.target, step);
        vec![self.when(step), writer, place, value, remark]
    }

    fn label(&self, number: u64) -> String {
        label(self.process, number)
    }

    fn moment(&self, moment: Moment) -> String {
        match moment.phase {
            Phase::Kernel => self.label(moment.launch),
            Phase::Start | Phase::Command(_) => format!("before {}", self.label(moment.launch)),
        }
    }

    fn when(&self, step: &Step) -> String {
        match step.writer {
            Writer::Unchanged { since, .. } if since.launch < step.moment.launch => {
                format!("{} to {}", self.moment(since), self.moment(step.moment))
            }
            Writer::Unexplained { seen } => {
                let launch_before = match step.moment.phase {
                    Phase::Kernel => Some(step.moment.launch),
                    Phase::Start | Phase::Command(_) => step.moment.launch.checked_sub(1),
                };
                let latest = self.label(seen.launch);
                match launch_before {
                    Some(earliest) => format!("between {} and {latest}", self.label(earliest)),
                    None => format!("before {latest}"),
                }
            }
            _ => self.moment(step.moment),
        }
    }

    /// Names a spot. A name means something only in its own launch, so any other is named too.
    fn place(&self, spot: &Spot, step: &Step) -> String {
        match (&spot.name, spot.sighting, spot.address) {
            (Some(name), Some(sighting), _) if sighting.launch != step.moment.launch => {
                format!("{} of {}", ui::escape(name), self.label(sighting.launch))
            }
            (Some(name), ..) => ui::escape(name),
            (None, _, Some(it)) => format!("byte {} of object {}", it.offset, it.object),
            (None, _, None) => ui::escape(&self.trail.name),
        }
    }

    fn value(&self, step: &Step, bytes: Option<&[u8]>) -> String {
        bytes.map_or(UNKNOWN.into(), |bytes| {
            describe_value(self.trail.read(&step.part, bytes))
        })
    }

    fn remark(&self, step: &Step) -> String {
        let what = match (step.writer, step.is_certain) {
            (Writer::Launch, true) => String::new(),
            (Writer::Launch, false) => "may have written it, which the bundle cannot tell".into(),
            (Writer::Copy, _) => {
                let source = step.source.as_ref().map(|it| self.place(it, step));
                format!("copied from {}", source.unwrap_or_default())
            }
            (Writer::Write, _) => "from the host".into(),
            (Writer::Map, true) => "from the host, through a mapping".into(),
            (Writer::Map, false) => "the host had it mapped, and may have written it".into(),
            (Writer::Pointer, _) => "from the host, which reaches this memory with no call".into(),
            (Writer::Fill, _) => "filled by the host".into(),
            (Writer::Argument, _) => "from the host, as an argument".into(),
            (Writer::OtherCall, true) => {
                "changed by this call, whose effect is not recorded".into()
            }
            (Writer::OtherCall, false) => "this call may have changed it".into(),
            (Writer::Creation, _) => "created with no value: nothing had set it".into(),
            (Writer::Unexplained { .. }, _) => "no recorded command explains this change".into(),
            (
                Writer::Unchanged {
                    launches, calls, ..
                },
                _,
            ) => unchanged(launches, calls),
            (Writer::Earlier, _) => "it was already there".into(),
        };
        let previous = step.previous.as_deref();
        let was = previous.map(|bytes| format!("was {}", self.value(step, Some(bytes))));
        ui::join(
            was.into_iter().chain([what]).filter(|it| !it.is_empty()),
            "; ",
        )
    }
}

/// Words which bytes of the value a step concerns.
fn part(step: &Step) -> String {
    match (step.part.start, step.part.end - 1) {
        (first, last) if first == last => format!("byte {first}"),
        (first, last) => format!("bytes {first}-{last}"),
    }
}

fn unchanged(launches: u64, calls: u64) -> String {
    let counts = [(launches, "launch"), (calls, "host call")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let who = ui::join(counts.map(|&(count, noun)| ui::count(count, noun)), " and ");
    format!("unchanged; {who} may have written the value that was already there")
}

//! Shrinks a launch while it fails in the same way.
//!
//! Each pass proposes smaller cases to [`Reducer::attempt`], which alone decides, and which always holds a best case
//! that can be written without running anything more.

mod body;
mod memory;
mod search;
mod source;
mod symptom;
mod vet;
mod work;

use crate::compare::Check;
use crate::input::Input;
use crate::memory::Chunks;
use crate::old::{Replayed, Replayer, Subject};
use anyhow::{Result, bail};
use clreplay_format::launch::Launch;
use clreplay_format::program::{Code, Program};
use clreplay_recorder::os;
use clreplay_recorder::ui;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use symptom::{Seen, Symptom};
use vet::Vet;

pub use body::check_tools as check_body_tools;

/// A change can make a kernel loop for ever, so a trial gets this much, plus a multiple of the first run's time.
const PATIENCE: Duration = Duration::from_secs(5);

/// A launch, and the two ways to run it. They differ in device or in options, never in source.
#[derive(Clone)]
pub struct Case {
    pub bad: Subject,
    pub good: Option<Setup>,
}

#[derive(Clone)]
pub struct Setup {
    pub program: Arc<Program>,
    pub device: usize,
}

impl Case {
    fn with_launch(&self, launch: Launch) -> Case {
        Case {
            bad: Subject {
                launch,
                ..self.bad.clone()
            },
            good: self.good.clone(),
        }
    }

    fn with_programs(&self, edit: impl Fn(&mut Program)) -> Case {
        let mut case = self.clone();
        edit(Arc::make_mut(&mut case.bad.program));
        case.good
            .iter_mut()
            .for_each(|good| edit(Arc::make_mut(&mut good.program)));
        case
    }

    fn good(&self) -> Option<Subject> {
        let Setup { program, device } = self.good.clone()?;
        Some(Subject {
            program,
            device,
            ..self.bad.clone()
        })
    }

    fn source_bytes(&self) -> usize {
        let bytes = |part: &&Program| match &part.code {
            Code::Source(source) => source.texts().map(<[u8]>::len).sum(),
            _ => 0,
        };
        self.bad.program.parts().iter().map(bytes).sum()
    }

    /// `64 work-items, 1.00 KiB of memory, 200 B of source`
    pub fn size(&self) -> String {
        let launch = &self.bad.launch;
        format!(
            "{}, {} of memory, {} of source",
            ui::count(launch.work.global.iter().product::<u64>(), "work-item"),
            ui::size(launch.allocations.iter().map(|it| it.size).sum()),
            ui::size(self.source_bytes() as u64)
        )
    }
}

/// How a change could give the kernel a fault that it did not have.
#[derive(Clone, Copy, PartialEq)]
enum Risk {
    /// Fewer work-items, or less source that is unused.
    Slight,
    /// Other values, which may be used as indices.
    Values,
    /// Less memory.
    Bounds,
    /// Other code.
    Body,
}

/// Why the search ended early. It travels as an error, to leave every pass at once.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Signal(i32),
    Budget,
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if matches!(self, Stop::Budget) {
            "the time is up"
        } else {
            "interrupted"
        })
    }
}

pub struct Reducer<'a> {
    pub replayer: Replayer,
    input: &'a Input,
    checks: Vec<(String, Check)>,
    symptom: Symptom,
    best: Case,
    /// What the best case showed.
    seen: Seen,
    vet: Vet,
    deadline: Instant,
    bar: indicatif::ProgressBar,
    pub trials: u64,
    accepted: u64,
}

impl<'a> Reducer<'a> {
    /// Fails unless the case fails, and its good configuration does not.
    pub fn start(
        mut replayer: Replayer,
        input: &'a Input,
        mut case: Case,
        budget: Duration,
    ) -> Result<Self> {
        let (start, bar) = (
            Instant::now(),
            ui::progress("reducing", budget.as_secs(), false),
        );
        bar.set_message("running it as it is");
        let recorded_end = std::mem::take(&mut case.bad.launch.finished);
        case.bad
            .launch
            .allocations
            .iter_mut()
            .for_each(|allocation| allocation.after = None);
        let checks = replayer.checks(&case.good().unwrap_or(case.bad.clone()));
        let (symptom, seen) = symptom::first(&mut replayer, input, &case, &checks, recorded_end)?;
        if !symptom.is_timeout() {
            replayer.runner.timeout = replayer.runner.timeout.min(PATIENCE + 4 * start.elapsed());
        }
        bar.set_message("looking for faults that it has already");
        let vet = Vet::new(&mut replayer, input, &case)?;
        // From here on there is a result to keep.
        os::take_signal();
        let (deadline, trials, accepted) = (start + budget, 0, 0);
        Ok(Reducer {
            replayer,
            input,
            checks,
            symptom,
            best: case,
            seen,
            vet,
            deadline,
            bar,
            trials,
            accepted,
        })
    }

    pub fn symptom(&self) -> String {
        self.symptom.describe(&self.checks)
    }

    /// Whether a replay of the written result shows the symptom.
    pub fn recognizes(
        &self,
        replayed: &Replayed,
        replayer: &Replayer,
        result: &Input,
    ) -> Result<bool> {
        self.symptom.is_in(replayed, replayer, result, &self.checks)
    }

    /// What the user should know of the checks that the result has had.
    pub fn caveats(&self) -> Vec<&'static str> {
        self.vet.caveats(&self.best.bad.launch)
    }

    /// The best case. Its launch has the good configuration's outputs as its reference, if there is one.
    pub fn best(&self) -> Case {
        let mut launch = self.launch().clone();
        for (allocation, after) in launch
            .allocations
            .iter_mut()
            .zip(self.seen.reference.iter().flatten())
        {
            allocation.after = Some(after.clone());
        }
        launch.finished = self.seen.reference.is_some() && !launch.id().build;
        self.best.with_launch(launch)
    }

    fn launch(&self) -> &Launch {
        &self.best.bad.launch
    }

    fn chunks(&self) -> Chunks<'_> {
        self.replayer.chunks(self.input)
    }

    fn check_stop(&self) -> Result<()> {
        self.bar.set_position(self.bar.elapsed().as_secs());
        match os::take_signal() {
            Some(signal) => bail!(Stop::Signal(signal)),
            None if Instant::now() >= self.deadline => bail!(Stop::Budget),
            None => Ok(()),
        }
    }

    /// What the case shows, if it fails in the same way and has no new fault.
    fn judge(&mut self, case: &Case, risk: Risk) -> Result<Option<Seen>> {
        self.check_stop()?;
        self.trials += 1;
        let (replayer, input) = (&mut self.replayer, self.input);
        let reach: Vec<_> = self
            .best
            .bad
            .launch
            .allocations
            .iter()
            .map(|it| it.size)
            .collect();
        let is_compilers = self.symptom.is_compilers();
        let mut is_sound = |replayer: &mut _| {
            self.vet
                .passes(replayer, input, case, risk, &reach, is_compilers)
        };
        // A real device must not get to write outside memory that was cut short.
        let goes_first = risk == Risk::Bounds;
        let mut seen = None;
        if clreplay_format::validate::check(&case.bad.launch).is_ok()
            && (!goes_first || is_sound(replayer))
        {
            // More elements wrong than before would be a new fault.
            let most = if risk == Risk::Body {
                u64::MAX
            } else {
                self.seen.differing
            };
            seen = self
                .symptom
                .shown_by(replayer, input, case, &self.checks)?
                .filter(|seen| seen.differing <= most);
            seen = seen.filter(|_| goes_first || is_sound(replayer));
        }
        // Ctrl-C reaches the worker too, and its death is not the kernel's doing.
        os::take_signal().map_or(Ok(seen), |signal| bail!(Stop::Signal(signal)))
    }

    fn accept(&mut self, case: Case, seen: Seen) {
        (self.best, self.seen) = (case, seen);
        self.accepted += 1;
        self.bar.set_message(self.best.size());
    }

    /// Makes `case` the best one, if it will do.
    fn attempt(&mut self, case: Case, risk: Risk) -> Result<bool> {
        let programs = |case: &Case| {
            (
                case.bad.program.clone(),
                case.good.clone().map(|good| good.program),
            )
        };
        if case.bad.launch == *self.launch() && programs(&case) == programs(&self.best) {
            return Ok(true);
        }
        let accepted = self
            .judge(&case, risk)?
            .map(|seen| self.accept(case, seen))
            .is_some();
        self.sweep();
        Ok(accepted)
    }

    fn attempt_launch(&mut self, launch: Launch, risk: Risk) -> Result<bool> {
        self.attempt(self.best.with_launch(launch), risk)
    }

    /// Deletes the chunks that only trials needed.
    fn sweep(&self) {
        let kept: HashSet<_> = self
            .best()
            .bad
            .launch
            .chunks()
            .map(|(id, _)| id.to_string())
            .collect();
        let files = self
            .chunks()
            .scratch
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let unused = files.filter(|file| !kept.contains(&*file.file_name().to_string_lossy()));
        unused.for_each(|file| drop(std::fs::remove_file(file.path())));
    }

    fn pass(&mut self, name: &str, pass: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let accepted = self.accepted;
        pass(self)?;
        if self.accepted > accepted {
            self.bar
                .suspend(|| ui::say(format_args!("{name}: {}", self.best.size())));
        }
        Ok(())
    }

    fn passes(&mut self, with_body: bool) -> Result<()> {
        let layout = work::Layout::of(self.launch());
        // What makes later trials cheap goes first.
        self.pass("cut out the part that fails", |it| work::focus(it, &layout))?;
        self.pass("shrank the work size", |it| work::shrink(it, &layout))?;
        self.pass("trimmed memory", memory::trim)?;
        self.pass("dropped unused source", source::drop_unreachable)?;
        self.pass("zeroed memory", memory::zero)?;
        self.pass("dropped declarations", |it| {
            // One that has gone may have been all that needed another, and a busy machine can spoil a trial.
            let mut accepted = None;
            while accepted.replace(it.accepted) != Some(it.accepted) {
                source::drop_declarations(it)?;
            }
            Ok(())
        })?;
        self.pass("dropped options", source::drop_options)?;
        if with_body {
            self.pass("reduced the source with C-Vise", body::reduce)?;
            self.pass("dropped options", source::drop_options)?;
            self.pass("trimmed memory", memory::trim)?;
            self.pass("zeroed memory", memory::zero)?;
        }
        Ok(())
    }

    /// Returns why it stopped, if not for having nothing left to try.
    pub fn run(&mut self, with_body: bool) -> Result<Option<Stop>> {
        let ended = self.passes(with_body);
        self.bar.finish_and_clear();
        ended.map_or_else(|error| error.downcast().map(Some), |()| Ok(None))
    }
}

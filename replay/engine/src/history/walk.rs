//! The course of a history: back through each launch and its commands, until all strands end.

use super::crossing::Crossing;
use super::naming;
use super::question::{Asked, Question};
use super::reading::Earlier;
use super::step::{Moment, Phase, Sighting, Writer};
use super::strand::{Found, Strand};
use super::trail::{End, Trail};
use crate::flow::Window;
use crate::launches::Launches;
use crate::places::Home;
use crate::values;
use clreplay_format::bundle::{Bundle, Error};
use clreplay_format::launch::{Launch, LaunchId, Value};
use clreplay_format::memory::AddressMap;
use std::sync::Arc;

/// Returns the history of each value of a question. One stops at the launch with which it gets
/// `most_steps`. `on_launch` is called for each earlier launch that is read.
pub fn trace(
    launches: &Launches,
    question: Question,
    most_steps: usize,
    mut on_launch: impl FnMut(),
) -> Result<Vec<Trail>, Error> {
    let bundle = &launches.input.bundle;
    let asked = question.launch.id();
    let mut walk = Walk::start(launches, &question, most_steps)?;
    walk.cross_commands(question.launch)?;

    let mut earliest = asked;
    let mut earlier = Earlier::than(asked, bundle);
    while walk.values.iter().any(Followed::is_open) {
        let Some(launch) = earlier.next().transpose()? else {
            walk.end_all(earliest.number, why_none_before(earliest, bundle));
            break;
        };
        on_launch();
        earliest = launch.id();
        walk.cross_kernel(&launch)?;
        walk.cross_commands(&launch)?;
    }

    let mut trails: Vec<Trail> = walk.values.into_iter().map(|it| it.trail).collect();
    for trail in &mut trails {
        trail.sort();
    }
    naming::name_spots(&mut trails, launches, asked)?;
    Ok(trails)
}

/// Returns why a bundle lacks the launch before this one.
fn why_none_before(id: LaunchId, bundle: &Bundle) -> End {
    if id.number == 0 {
        return End::FirstOfProcess;
    }
    let mut entries = bundle.manifest.entries().into_iter();
    if entries.any(|entry| entry.id.process == id.process && entry.id < id) {
        End::Hole(id.number)
    } else {
        End::FirstSaved(id.number)
    }
}

/// The values of a question, on their way back.
struct Walk<'a> {
    crossing: Crossing<'a>,
    values: Vec<Followed>,
    most_steps: usize,
}

impl<'a> Walk<'a> {
    /// Starts a walk, which stands before the kernel of the question's launch.
    fn start(
        launches: &'a Launches<'a>,
        question: &Question,
        most_steps: usize,
    ) -> Result<Walk<'a>, Error> {
        let mut walk = Walk {
            crossing: Crossing::new(launches),
            values: Vec::new(),
            most_steps,
        };
        let addresses = Arc::new(values::addresses(question.launch));
        let windows = Window::all_of(question.launch);
        for asked in &question.values {
            let mut followed = Followed::new(asked, &addresses);
            let strand =
                walk.first_strand(question.launch, asked, &windows, &mut followed.trail)?;
            let has_no_address = !strand.has_ended && strand.addresses().is_empty();
            followed.keep(strand);
            if has_no_address {
                let number = question.launch.number;
                followed.end(number, End::NoIdentity(number));
            }
            walk.values.push(followed);
        }
        Ok(walk)
    }

    /// Returns the strand of a whole value, and gives its trail the value.
    fn first_strand(
        &mut self,
        launch: &Launch,
        asked: &Asked,
        windows: &[Window],
        trail: &mut Trail,
    ) -> Result<Strand, Error> {
        let moment = Moment::of_kernel(launch);
        let mut strand = Strand::new(trail.size, moment);
        match asked.home {
            Home::Value(index) => {
                if let Value::Bytes { bytes } = &launch.arguments[index].value {
                    trail.value = Some(bytes[asked.bytes.start as usize..][..trail.size].to_vec());
                }
                strand.set_input(trail.value.clone(), moment);
                strand.add(strand.step(moment, Writer::Argument, None));
                strand.end();
            }
            Home::Allocation(allocation) => {
                let sighting = Sighting {
                    launch: launch.number,
                    allocation,
                    offset: asked.bytes.start,
                };
                strand.sight(sighting, windows);
                trail.value = (self.crossing).kernel_that_holds(&mut strand, launch, sighting)?;
            }
        }
        Ok(strand)
    }

    fn cross_kernel(&mut self, launch: &Launch) -> Result<(), Error> {
        let windows = Window::all_of(launch);
        for followed in &mut self.values {
            followed.advance(|strand| self.crossing.kernel(strand, launch, &windows))?;
        }
        Ok(())
    }

    fn cross_commands(&mut self, launch: &Launch) -> Result<(), Error> {
        let Some(commands) = &launch.commands else {
            self.end_all(launch.number, End::UnknownCommands(launch.number));
            return Ok(());
        };
        for followed in &mut self.values {
            for (index, command) in commands.iter().enumerate().rev() {
                if followed.is_in(command.target.object) {
                    let crossing = &mut self.crossing;
                    followed.advance(|it| crossing.command(it, launch.number, commands, index))?;
                }
            }
            if followed.trail.steps.len() >= self.most_steps && launch.number > 0 {
                followed.end(launch.number, End::Limit(launch.number));
            }
        }
        Ok(())
    }

    fn end_all(&mut self, launch: u64, end: End) {
        for followed in &mut self.values {
            followed.end(launch, end);
        }
    }
}

/// One value, with those of its strands that have not ended.
struct Followed {
    trail: Trail,
    strands: Vec<Strand>,
}

impl Followed {
    fn new(asked: &Asked, addresses: &Arc<AddressMap>) -> Followed {
        let trail = Trail {
            name: asked.name.clone(),
            of_type: asked.of_type,
            size: (asked.bytes.end - asked.bytes.start) as usize,
            value: None,
            steps: Vec::new(),
            end: None,
            addresses: addresses.clone(),
        };
        Followed {
            trail,
            strands: Vec::new(),
        }
    }

    fn is_open(&self) -> bool {
        !self.strands.is_empty()
    }

    /// Returns whether any of its bytes lies in an object.
    fn is_in(&self, object: u64) -> bool {
        let mut addresses = self.strands.iter().flat_map(Strand::addresses);
        addresses.any(|address| address.object == object)
    }

    /// Replaces each strand with those that `cross` makes of it.
    fn advance(
        &mut self,
        mut cross: impl FnMut(Strand) -> Result<Vec<Strand>, Error>,
    ) -> Result<(), Error> {
        for strand in std::mem::take(&mut self.strands) {
            for piece in cross(strand)? {
                self.keep(piece);
            }
        }
        Ok(())
    }

    /// Takes a strand's final steps, and keeps it unless it has ended.
    fn keep(&mut self, mut strand: Strand) {
        self.trail.steps.append(&mut strand.finished);
        if !strand.has_ended {
            self.strands.push(strand);
        }
    }

    /// Ends the strands that are left, before the commands of this launch.
    fn end(&mut self, launch: u64, end: End) {
        let phase = Phase::Start;
        let moment = Moment { launch, phase };
        for mut strand in std::mem::take(&mut self.strands) {
            strand.confirm(Found::Unknown, moment);
            strand.add(strand.step(moment, Writer::Earlier, None));
            strand.end();
            self.keep(strand);
            self.trail.end = Some(end);
        }
    }
}

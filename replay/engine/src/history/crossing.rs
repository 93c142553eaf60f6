//! Takes a strand back across one kernel or one command.

use super::reading::{Excerpts, has_same_chunks};
use super::step::{Moment, Phase, Sighting, Step, Writer};
use super::strand::{Found, Strand};
use crate::flow::{self, Address, Rows, Window};
use crate::launches::Launches;
use crate::ranges;
use clreplay_format::bundle::Error;
use clreplay_format::commands::{Change, Command};
use clreplay_format::launch::Launch;
use clreplay_format::memory::Access;
use std::collections::HashMap;
use std::ops::Range;

/// What it takes to cross kernels and commands.
pub(super) struct Crossing<'a> {
    launches: &'a Launches<'a>,
    excerpts: Excerpts<'a>,
    /// Whether each parameter is read-only, by the key of a program and the name of its kernel.
    read_only: HashMap<(String, String), Vec<bool>>,
}

impl<'a> Crossing<'a> {
    pub fn new(launches: &'a Launches<'a>) -> Crossing<'a> {
        Crossing {
            launches,
            excerpts: Excerpts::new(&launches.input.bundle),
            read_only: HashMap::new(),
        }
    }

    /// Crosses the kernel of a launch with these windows, and returns the pieces of the strand.
    pub fn kernel(
        &mut self,
        strand: Strand,
        launch: &Launch,
        windows: &[Window],
    ) -> Result<Vec<Strand>, Error> {
        let locate = |address| {
            let mut windows = windows.iter();
            windows.find_map(|it| Some([it.allocation as u64, it.find(address)?]))
        };
        let mut pieces = Vec::new();
        for (mut piece, place) in cut(strand, locate, |[index, offset]| [index, offset + 1]) {
            if let Some([allocation, offset]) = place {
                let sighting = Sighting {
                    launch: launch.number,
                    allocation: allocation as usize,
                    offset,
                };
                piece.sight(sighting, windows);
                self.kernel_that_holds(&mut piece, launch, sighting)?;
            } else if !launch.gaps.is_empty() {
                // The gap may stand for memory that the kernel could reach.
                piece.suspect(kernel_step(&piece, launch));
            }
            pieces.push(piece);
        }
        Ok(pieces)
    }

    /// Crosses a kernel whose memory holds the strand, and returns the bytes that it left there.
    pub fn kernel_that_holds(
        &mut self,
        strand: &mut Strand,
        launch: &Launch,
        sighting: Sighting,
    ) -> Result<Option<Vec<u8>>, Error> {
        let allocation = &launch.allocations[sighting.allocation];
        let bytes = sighting.offset..sighting.offset + strand.size();
        let outputs = allocation.after.as_ref();
        let left = outputs.map(|it| self.excerpts.read(it, allocation.size, &bytes));
        let left = left.transpose()?.flatten();
        strand.confirm(left.clone().into(), Moment::of_kernel(launch));
        if strand.has_ended {
            return Ok(left);
        }

        let mut step = kernel_step(strand, launch);
        let found = (self.excerpts).read(&allocation.before, allocation.size, &bytes)?;
        strand.set_input(found.clone(), step.moment);
        let is_changed = match (&found, &step.value, outputs) {
            (Some(found), Some(left), _) => Some(found != left),
            (.., Some(after)) if has_same_chunks([&allocation.before, after], &bytes) => {
                Some(false)
            }
            _ => None,
        };
        if is_changed == Some(true) {
            step.previous = found;
            strand.add(step);
        } else if !self.only_reads(launch, sighting.allocation, &bytes)? {
            step.is_certain = false;
            if is_changed == Some(false) {
                strand.add_unchanged(step);
            } else {
                step.previous = found;
                strand.add(step);
            }
        }
        Ok(left)
    }

    /// Returns whether the memory's flags or the kernel's source promise that it only reads some
    /// bytes. A change is believed before any promise.
    fn only_reads(
        &mut self,
        launch: &Launch,
        index: usize,
        bytes: &Range<u64>,
    ) -> Result<bool, Error> {
        let allocation = &launch.allocations[index];
        if allocation.access == Access::ReadOnly {
            return Ok(true);
        }
        // A pointer in any other memory may lead there.
        if allocation.storage.address().is_some() {
            return Ok(false);
        }
        let key = (launch.program.clone(), launch.kernel.clone());
        if !self.read_only.contains_key(&key) {
            let signature = self.launches.with_types(launch.clone())?.signature;
            let read_only = signature.iter().map(|it| it.is_read_only).collect();
            self.read_only.insert(key.clone(), read_only);
        }
        let read_only = &self.read_only[&key];
        let mut arguments = launch.arguments.iter().enumerate();
        Ok(arguments.all(|(position, argument)| {
            let memory = argument.value.memory_range(&launch.allocations);
            let sees = memory.is_some_and(|it| it.0 == index && ranges::overlap(&it.1, bytes));
            !sees || read_only.get(position) == Some(&true)
        }))
    }

    /// Crosses one of the commands before a launch, and returns the pieces of the strand.
    pub fn command(
        &mut self,
        strand: Strand,
        launch: u64,
        commands: &[Command],
        index: usize,
    ) -> Result<Vec<Strand>, Error> {
        let command = &commands[index];
        let (writer, source) = match &command.change {
            Change::Read => return Ok(vec![strand]),
            Change::Create => (Writer::Creation, None),
            Change::Write { .. } => (Writer::Write, None),
            Change::Map { .. } if flow::is_opened_to_host(commands, index) => {
                (Writer::Pointer, None)
            }
            Change::Map { .. } => (Writer::Map, None),
            Change::Fill { .. } => (Writer::Fill, None),
            Change::Copy { source } => (Writer::Copy, Some(source)),
            Change::Unexplained { .. } => (Writer::OtherCall, None),
        };
        let phase = Phase::Command(index);
        let moment = Moment { launch, phase };

        // Each byte has a position in the command, and for a copy an address in its source.
        let target = Rows::of(&command.target);
        let source = source.map(|extent| (extent.object, Rows::of(extent)));
        let locate = |address: Address| {
            let position = target.position_of(address.offset);
            let position = position.filter(|_| address.object == command.target.object)?;
            let origin = source.as_ref().map(|(object, rows)| Address {
                object: *object,
                offset: rows.offset_at(position),
            });
            Some((position, origin))
        };
        let next = |(position, origin): (u64, Option<Address>)| {
            (position + 1, origin.map(|it| it.plus(1)))
        };

        let mut pieces = Vec::new();
        for (mut piece, place) in cut(strand, locate, next) {
            if let Some((position, origin)) = place {
                let positions = position..position + piece.size();
                if let Some(found) = self.written_by(command, &positions)? {
                    piece.confirm(found, moment);
                }
                let step = Step {
                    is_unordered: command.is_unordered,
                    ..piece.step(moment, writer, command.call.as_deref())
                };
                add_command(&mut piece, step, origin);
            }
            pieces.push(piece);
        }
        Ok(pieces)
    }

    /// Returns what a command left at some of its positions, unless only an earlier step can tell.
    fn written_by(
        &mut self,
        command: &Command,
        positions: &Range<u64>,
    ) -> Result<Option<Found>, Error> {
        if let Some(data) = command.change.data()
            && let Some(bytes) = (self.excerpts).read(data, command.target.bytes(), positions)?
        {
            return Ok(Some(Found::Bytes(bytes)));
        }
        Ok(match &command.change {
            Change::Create => Some(Found::Unset),
            Change::Write { .. } => Some(Found::Unknown),
            Change::Fill { pattern } => {
                let byte_at = |position: u64| pattern[position as usize % pattern.len()];
                Some(Found::Bytes(positions.clone().map(byte_at).collect()))
            }
            _ => None,
        })
    }
}

/// Adds the step of a command to a strand. `origin` is where a copy took the bytes from.
fn add_command(strand: &mut Strand, step: Step, origin: Option<Address>) {
    match (step.writer, origin) {
        _ if strand.has_ended => {}
        (_, Some(origin)) => strand.follow_copy(step, origin),
        (Writer::Map | Writer::Pointer | Writer::OtherCall, _) => strand.suspect(step),
        _ => {
            strand.add(step);
            strand.end();
        }
    }
}

fn kernel_step(strand: &Strand, launch: &Launch) -> Step {
    let moment = Moment::of_kernel(launch);
    Step {
        is_unordered: flow::may_be_misplaced(launch),
        ..strand.step(moment, Writer::Launch, Some(&launch.kernel))
    }
}

/// Cuts a strand into the pieces that lie together in a launch or a command, and those that lie
/// outside it. `locate` says where one byte lies there, and `next` where the byte after it would.
/// Each piece comes with the place of its first byte.
fn cut<P: Copy + PartialEq>(
    strand: Strand,
    locate: impl Fn(Address) -> Option<P>,
    next: impl Fn(P) -> P,
) -> Vec<(Strand, Option<P>)> {
    let place_of = |byte| (strand.addresses().iter()).find_map(|it| locate(it.plus(byte)));
    let places: Vec<Option<P>> = (0..strand.size()).map(place_of).collect();
    let runs: Vec<_> = places
        .chunk_by(|one, other| one.map(&next) == *other)
        .collect();
    if let [whole] = runs[..] {
        return vec![(strand, whole[0])];
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for run in runs {
        pieces.push((strand.narrowed(&(start..start + run.len())), run[0]));
        start += run.len();
    }
    pieces
}

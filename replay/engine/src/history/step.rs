//! One entry of a history.

use crate::flow::Address;
use clreplay_format::launch::Launch;
use std::ops::Range;

/// A point in one process's run. Earlier ones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The number of the launch that it is, or that it comes before.
    pub launch: u64,
    /// Where it lies on the way to that launch.
    pub phase: Phase,
}

impl Moment {
    pub(super) fn of_kernel(launch: &Launch) -> Moment {
        Moment {
            launch: launch.number,
            phase: Phase::Kernel,
        }
    }
}

/// How far the way from one launch to the end of the next has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// No command has come yet.
    Start,
    /// The command with this index among the launch's own.
    Command(usize),
    /// The kernel.
    Kernel,
}

/// What gave some bytes their value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writer {
    /// A kernel.
    Launch,
    /// A copy, whose source the history goes on with.
    Copy,
    /// The host, in a call.
    Write,
    /// The host, while it had them mapped.
    Map,
    /// The host, at any time since it made the memory, which it reaches with no call.
    Pointer,
    /// A fill.
    Fill,
    /// The host, as a by-value argument.
    Argument,
    /// A call whose effect is not recorded, such as one that acquires memory from another API.
    OtherCall,
    /// Nothing: the memory was made, and has not been set since.
    Creation,
    /// Nobody that the record names. They changed after the step's moment.
    Unexplained {
        /// When they were first seen with their new value.
        seen: Moment,
    },
    /// Launches and calls that could reach them, and left them as they were. Any of those may have
    /// written the value that was already there. The step's moment is that of the latest.
    Unchanged {
        /// The moment of the earliest.
        since: Moment,
        /// How many launches there are.
        launches: u64,
        /// How many maps and other calls there are.
        calls: u64,
    },
    /// Something before the record starts.
    Earlier,
}

/// Where one launch holds a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// The launch's number.
    pub launch: u64,
    /// The index of the allocation.
    pub allocation: usize,
    /// The offset in it.
    pub offset: u64,
}

/// Where the bytes of a step start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spot {
    /// Their address, if the bundle has the identities of its memory.
    pub address: Option<Address>,
    /// A launch near the step that holds them, if there is one.
    pub sighting: Option<Sighting>,
    /// What that launch calls them, such as `bodies[17].mass`.
    pub name: Option<String>,
}

impl Spot {
    /// Returns the spot so many bytes further on, which has no name yet.
    pub(super) fn plus(&self, bytes: u64) -> Spot {
        Spot {
            address: self.address.map(|address| address.plus(bytes)),
            sighting: self.sighting.map(|sighting| Sighting {
                offset: sighting.offset + bytes,
                ..sighting
            }),
            name: None,
        }
    }
}

/// One write of a value, or of some of its bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// When it happened.
    pub moment: Moment,
    /// What kind of write it is.
    pub writer: Writer,
    /// The name of the kernel or of the OpenCL function, if it has just one.
    pub by: Option<String>,
    /// Which bytes of the value that was asked for it concerns.
    pub part: Range<usize>,
    /// Where those lay.
    pub target: Spot,
    /// Where a copy took them from.
    pub source: Option<Spot>,
    /// What they were afterwards, if that is known.
    pub value: Option<Vec<u8>>,
    /// What they were before, if that is known and is something else.
    pub previous: Option<Vec<u8>>,
    /// Whether it is known to have written them. Otherwise it only may have.
    pub is_certain: bool,
    /// Whether nothing fixed its place among the others.
    pub is_unordered: bool,
}

impl Step {
    /// Returns the step of some of its bytes, counted from its first.
    pub(super) fn narrowed(&self, bytes: &Range<usize>) -> Step {
        let slice = |all: &Vec<u8>| all[bytes.clone()].to_vec();
        let skipped = bytes.start as u64;
        Step {
            part: self.part.start + bytes.start..self.part.start + bytes.end,
            target: self.target.plus(skipped),
            source: self.source.as_ref().map(|source| source.plus(skipped)),
            value: self.value.as_ref().map(slice),
            previous: self.previous.as_ref().map(slice),
            by: self.by.clone(),
            ..*self
        }
    }

    /// Takes in a step that is the same write of the bytes after its own, and returns whether
    /// `next` is such a one.
    pub(super) fn absorb(&mut self, next: &Step) -> bool {
        let length = self.part.len() as u64;
        let goes_on = |own: &Spot, other: &Spot| own.plus(length).address == other.address;
        let mut sources = self.source.iter().zip(&next.source);
        let is_same_write = (self.moment, self.writer, self.is_certain)
            == (next.moment, next.writer, next.is_certain)
            && self.part.end == next.part.start
            && goes_on(&self.target, &next.target)
            && sources.all(|(own, other)| goes_on(own, other));
        if !is_same_write {
            return false;
        }
        let joined = |own: Option<Vec<u8>>, other: &Option<Vec<u8>>| {
            Some([&own?[..], other.as_ref()?].concat())
        };
        self.part.end = next.part.end;
        self.value = joined(self.value.take(), &next.value);
        self.previous = joined(self.previous.take(), &next.previous);
        true
    }
}

//! One read or write of some bytes by a command, and how sure it is that it happens.

use super::command::Command;
use super::kernels::Launch;
use super::memory::{Memory, covers, overlap};
use clreplay_format::commands::Extent;
use clreplay_source::accesses::{Direction, Touch};
use clreplay_wire::trace::step::Sharing;
use clreplay_wire::trace::{Action, Certainty, Party};
use std::ops::Range;
use std::sync::Arc;

/// A command's reads of some bytes, or its writes.
#[derive(Clone)]
pub struct Access {
    pub command: Arc<Command>,
    /// The memory by which the application has named the bytes.
    pub memory: Arc<Memory>,
    pub bytes: Extent,
    pub direction: Direction,
    pub reach: Reach,
}

/// How much of its bytes an access uses.
#[derive(Clone)]
pub enum Reach {
    All,
    /// Any of them, or none.
    Unknown,
    /// Those that a kernel's code chooses.
    Argument {
        launch: Arc<Launch>,
        index: usize,
        /// Where the argument points to, in the object that holds the bytes.
        base: u64,
    },
}

/// Bytes that an access surely uses.
pub enum Sure {
    All(Extent),
    /// Some of these, but it is not known which.
    SomeOf(Extent),
}

/// Bytes that two accesses share.
pub struct Shared {
    pub bytes: Range<u64>,
    /// Whether both surely use some of them.
    pub certainty: Certainty,
}

impl Access {
    pub fn writes(&self) -> bool {
        self.direction == Direction::Write
    }

    /// Returns whether its launch's other arguments rule it out.
    pub fn is_ruled_out(&self) -> bool {
        match &self.reach {
            Reach::Argument { launch, index, .. } => !launch.usage(*index).allows(self.direction),
            Reach::All | Reach::Unknown => false,
        }
    }

    /// Returns the reads or writes that its kernel surely makes through its argument.
    pub fn touches(&self) -> impl Iterator<Item = &Touch> {
        let (touches, index) = match &self.reach {
            Reach::Argument { launch, index, .. } => (launch.touches(), *index),
            Reach::All | Reach::Unknown => (&[][..], 0),
        };
        let is_own = move |it: &&Touch| it.parameter == index && it.direction == self.direction;
        touches.iter().filter(is_own)
    }

    /// Returns the bytes of one of those touches.
    pub fn bytes_of(&self, touch: &Touch) -> Option<Sure> {
        let (Reach::Argument { base, .. }, Some(bytes)) = (&self.reach, &touch.bytes) else {
            return Some(Sure::SomeOf(self.bytes.clone()));
        };
        let bytes = base.checked_add(bytes.start)?..base.checked_add(bytes.end)?;
        let bytes = Extent::run(self.bytes.object, bytes);
        covers(&self.bytes, &bytes).then_some(Sure::All(bytes))
    }

    /// Returns what it surely uses.
    pub fn sure_bytes(&self) -> Vec<Sure> {
        match self.reach {
            Reach::All => vec![Sure::All(self.bytes.clone())],
            _ => self.touches().filter_map(|it| self.bytes_of(it)).collect(),
        }
    }

    /// Returns the bytes that it shares with another access to the same object, if it shares any.
    pub fn shared_with(&self, other: &Access) -> Option<Shared> {
        let possible = Shared {
            bytes: overlap(&self.bytes, &other.bytes)?,
            certainty: Certainty::Possible,
        };
        if self.is_ruled_out() || other.is_ruled_out() {
            return None;
        }
        let is_atomic = |it: &Access| it.memory.made.sharing == Sharing::Atomic;
        if is_atomic(self) || is_atomic(other) {
            return Some(possible);
        }
        let (own, others) = (self.sure_bytes(), other.sure_bytes());
        let pairs = own
            .iter()
            .flat_map(|one| others.iter().map(move |other| (one, other)));
        let shared = pairs.filter_map(|(one, other)| surely_shared(one, other));
        let hull = shared.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        Some(hull.map_or(possible, |bytes| Shared {
            bytes,
            certainty: Certainty::Certain,
        }))
    }

    /// Returns it as a party to a hazard of this certainty.
    pub fn party(&self, certainty: Certainty) -> Party {
        let is_sure = certainty == Certainty::Certain || matches!(self.reach, Reach::All);
        self.party_that(match (self.direction, is_sure) {
            (Direction::Read, true) => Action::Reads,
            (Direction::Read, false) => Action::MayRead,
            (Direction::Write, true) => Action::Writes,
            (Direction::Write, false) => Action::MayWrite,
        })
    }

    pub fn party_that(&self, action: Action) -> Party {
        let mut party = self.command.party(action);
        if let Reach::Argument { launch, index, .. } = &self.reach {
            party.launch = Some(launch.function.describe(Some(launch.number), *index));
        }
        party
    }
}

fn surely_shared(one: &Sure, other: &Sure) -> Option<Range<u64>> {
    match (one, other) {
        (Sure::All(one), Sure::All(other)) => overlap(one, other),
        (Sure::All(all), Sure::SomeOf(some)) | (Sure::SomeOf(some), Sure::All(all)) => {
            covers(all, some).then(|| some.span())
        }
        (Sure::SomeOf(_), Sure::SomeOf(_)) => None,
    }
}

//! Finds commands that use the same bytes, at least one of them writing, with nothing to order them.

use super::access::{Access, Reach};
use super::command::Command;
use super::memory::covers;
use super::order::{Clock, Stamp};
use clreplay_wire::trace::{Certainty, Hazard, HazardKind};
use std::collections::VecDeque;
use std::sync::Arc;

/// How many accesses to one object are remembered.
const MAX_ACCESSES: usize = 256;
/// How many races may wait for user events.
const MAX_UNDECIDED: usize = 4096;

/// The accesses to one object by commands that the host has not seen end.
#[derive(Default)]
pub struct History {
    /// The oldest comes first.
    accesses: VecDeque<Access>,
    /// The commands of those that there was no room for.
    forgotten: Clock,
}

/// Two commands that nothing has ordered so far.
pub struct Race {
    pub hazard: Hazard,
    commands: [Arc<Command>; 2],
}

impl History {
    pub fn in_flight(&self) -> impl DoubleEndedIterator<Item = &Access> {
        self.accesses.iter().filter(|it| it.command.is_in_flight())
    }

    /// Returns whether it remembers every access that a command may race with.
    pub fn is_whole_for(&self, command: &Command) -> bool {
        command.waits_for.follows_all(&self.forgotten)
    }

    /// Returns the races of the accesses that one command makes to the object: for each other lane,
    /// the latest of the surest.
    pub fn races(&self, accesses: &[&Access]) -> Vec<Race> {
        let mut races: Vec<Race> = Vec::new();
        for earlier in self.in_flight().rev() {
            for later in accesses.iter().filter(|it| may_race(earlier, it)) {
                let in_lane = |it: &Race| {
                    it.commands[0]
                        .stamp
                        .shares_lane_with(&earlier.command.stamp)
                };
                let known = races.iter().position(in_lane);
                let to_beat = known.map(|at| races[at].hazard.certainty);
                if to_beat == Some(Certainty::Certain) {
                    continue;
                }
                let race = Race::between(earlier, later);
                match (known, race.filter(|it| Some(it.hazard.certainty) > to_beat)) {
                    (Some(at), Some(race)) => races[at] = race,
                    (None, Some(race)) => races.push(race),
                    (_, None) => {}
                }
            }
        }
        races
    }

    pub fn add(&mut self, access: Access) {
        let matters = |it: &Access| it.command.is_in_flight() && !stands_for(&access, it);
        self.accesses.retain(matters);
        if self.accesses.len() == MAX_ACCESSES
            && let Some(oldest) = self.accesses.pop_front()
        {
            self.forgotten.extend([&oldest.command.stamp]);
        }
        self.accesses.push_back(access);
    }
}

fn may_race(earlier: &Access, later: &Access) -> bool {
    let is_ordered = Arc::ptr_eq(&earlier.command, &later.command)
        || later.command.waits_for.includes(&earlier.command.stamp);
    !is_ordered && (earlier.writes() || later.writes())
}

/// Returns whether all that could race with an earlier access would race with a later one too, and
/// about as surely.
fn stands_for(later: &Access, earlier: &Access) -> bool {
    let is_alike = match (&later.reach, &earlier.reach) {
        (Reach::All, _) | (_, Reach::Unknown) => true,
        (
            Reach::Argument { launch, index, .. },
            Reach::Argument {
                launch: other,
                index: other_index,
                ..
            },
        ) => Arc::ptr_eq(&launch.function, &other.function) && index == other_index,
        _ => false,
    };
    is_alike
        && (later.writes() || !earlier.writes())
        && covers(&later.bytes, &earlier.bytes)
        && later.command.waits_for.includes(&earlier.command.stamp)
}

impl Race {
    fn between(earlier: &Access, later: &Access) -> Option<Race> {
        let shared = earlier.shared_with(later)?;
        let hazard = Hazard {
            kind: HazardKind::Race,
            certainty: shared.certainty,
            memory: Some(later.memory.describe(shared.bytes)),
            parties: vec![
                earlier.party(shared.certainty),
                later.party(shared.certainty),
            ],
        };
        let commands = [earlier.command.clone(), later.command.clone()];
        Some(Race { hazard, commands })
    }

    /// Returns whether a user event holds one of its commands back, and so may yet order them.
    pub fn is_undecided(&self) -> bool {
        self.commands.iter().any(|it| it.waits_for.is_gated())
    }

    /// Returns whether one of its commands waits for a gate that opens after the other has ended.
    fn is_ordered_by(&self, gate: &Stamp) -> bool {
        let [one, other] = &self.commands;
        let follows = |later: &Command, earlier: &Command| {
            later.waits_for.includes(gate) && earlier.stamp.is_seen()
        };
        follows(one, other) || follows(other, one)
    }
}

/// The races that a user event may yet prevent.
#[derive(Default)]
pub struct Undecided {
    races: Vec<Race>,
}

impl Undecided {
    /// Adds a race, and returns whether there was room.
    pub fn add(&mut self, race: Race) -> bool {
        let has_room = self.races.len() < MAX_UNDECIDED;
        if has_room {
            self.races.push(race);
        }
        has_room
    }

    /// Opens the gate of a user event, and returns the races that nothing can prevent any more.
    pub fn open(&mut self, gate: &Stamp) -> Vec<Hazard> {
        gate.see();
        let is_void = |race: &Race| race.commands.iter().any(|it| it.is_refused());
        self.races
            .retain(|race| !race.is_ordered_by(gate) && !is_void(race));
        let decided = self.races.extract_if(.., |race| !race.is_undecided());
        decided.map(|race| race.hazard).collect()
    }

    pub fn clear(&mut self) {
        self.races.clear();
    }
}

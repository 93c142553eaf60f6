//! Finds the commands that use the same bytes with nothing to order them.
//!
//! The log lists commands as they were enqueued. That is the order of their effects wherever the
//! later one follows the earlier: in a queue that is in order, behind a barrier, through events, or
//! because the host has seen the earlier one end. So this keeps the commands that may not have
//! ended, each with a bit, and for each queue and event the set of those that come before it.

use crate::api::{EventRef, Handle};
use clreplay_format::commands::Extent;
use std::collections::BTreeMap;
use std::ops::Range;

/// A set of the commands in flight, with a bit for each.
type Set = u128;

/// With more commands in flight than this, or more queues and events behind them, all are
/// forgotten.
const MOST_IN_FLIGHT: usize = Set::BITS as usize;
const MOST_FOLLOWERS: usize = 1024;

/// Something that the application has put in a queue.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub queue: Handle,
    pub in_order: bool,
    pub role: Role,
    pub wait_list: &'a [EventRef<'a>],
    /// Its event, if the application has asked for one.
    pub event: Option<Handle>,
    /// Whether it had ended when its call returned.
    pub blocks: bool,
}

/// What a step does to the order in a queue that is not in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It follows its wait list, and the last barrier.
    Work,
    /// Without a wait list, it follows all that is in the queue.
    Marker,
    /// It is a marker that all later steps follow.
    Barrier,
}

/// Some bytes that a step uses.
pub struct Access {
    pub bytes: Extent,
    pub writes: bool,
}

/// Where the commands of one step stand in the log.
#[derive(Clone)]
pub struct Places {
    /// The launch that they are filed before.
    pub launch: u64,
    pub indices: Range<usize>,
}

/// A step that uses memory, and that the host has not seen end.
struct InFlight {
    accesses: Vec<Access>,
    /// A launch has none.
    places: Option<Places>,
}

impl InFlight {
    /// Returns whether it matters which comes first: this, or a step with these accesses.
    fn conflicts_with(&self, accesses: &[Access]) -> bool {
        let conflict = |own: &Access, other: &Access| {
            (own.writes || other.writes) && own.bytes.overlaps(&other.bytes)
        };
        let mut own = self.accesses.iter();
        own.any(|own| accesses.iter().any(|other| conflict(own, other)))
    }
}

#[derive(Clone, Copy, Default)]
struct QueueOrder {
    /// What any further step in the queue follows.
    before_next: Set,
    /// What has ended once the queue is finished.
    before_end: Set,
}

/// The steps in flight, and what follows each.
#[derive(Default)]
pub struct Order {
    /// The steps, by the numbers of their bits.
    in_flight: BTreeMap<u32, InFlight>,
    /// The set of all of them.
    all: Set,
    queues: BTreeMap<Handle, QueueOrder>,
    /// What has ended once an event has.
    events: BTreeMap<Handle, Set>,
}

impl Order {
    /// Adds a step. Returns the places of the commands that it is not ordered with, and its own if
    /// there is any such step.
    pub fn add(
        &mut self,
        step: &Step,
        accesses: Vec<Access>,
        places: Option<Places>,
    ) -> Vec<Places> {
        let followers = self.queues.len() + self.events.len();
        if self.in_flight.len() == MOST_IN_FLIGHT || followers > MOST_FOLLOWERS {
            *self = Order::default();
        }
        let mut before_end = self.predecessors(step);
        let rivals = self.conflicting(!before_end, &accesses);
        let mut unordered = self.places_of(rivals);
        unordered.extend(places.clone().filter(|_| rivals != 0));

        if step.blocks {
            self.end(before_end);
            before_end = 0;
        } else if !accesses.is_empty() {
            let bit = self.all.trailing_ones();
            self.in_flight.insert(bit, InFlight { accesses, places });
            self.all |= 1 << bit;
            before_end |= 1 << bit;
        }
        self.note_followers(step, before_end);
        unordered
    }

    /// Notes that a step's queue and its event follow a set.
    fn note_followers(&mut self, step: &Step, set: Set) {
        if set == 0 {
            // An earlier event may have had this handle.
            self.events.remove(&step.event.unwrap_or(Handle::NULL));
            return;
        }
        self.events.extend(step.event.map(|event| (event, set)));
        let queue = self.queues.entry(step.queue).or_default();
        queue.before_end |= set;
        if step.in_order || step.role == Role::Barrier {
            queue.before_next |= set;
        }
    }

    fn predecessors(&self, step: &Step) -> Set {
        let queue = self.queues.get(&step.queue).copied().unwrap_or_default();
        if step.role != Role::Work && step.wait_list.is_empty() {
            return queue.before_end;
        }
        let events = step.wait_list.iter();
        let awaited = events.filter_map(|event| self.events.get(&event.handle()));
        awaited.fold(queue.before_next, |all, set| all | set)
    }

    /// Returns the places of the commands that a step would not be ordered with.
    pub fn rivals(&self, step: &Step, accesses: &[Access]) -> Vec<Places> {
        self.places_of(self.conflicting(!self.predecessors(step), accesses))
    }

    /// Returns the places of the commands on a launch's memory that are filed before later
    /// launches.
    pub fn filed_after(&self, launch: u64, accesses: &[Access]) -> Vec<Places> {
        let mut places = self.places_of(self.conflicting(self.all, accesses));
        places.retain(|places| places.launch > launch);
        places
    }

    /// Notes that the steps which conflict with these accesses have ended.
    pub fn end_rivals(&mut self, accesses: &[Access]) {
        self.end(self.conflicting(self.all, accesses));
    }

    pub fn note_ended(&mut self, event: Handle) {
        self.end(self.events.get(&event).copied().unwrap_or(0));
    }

    pub fn note_finished(&mut self, queue: Handle) {
        self.end(self.queues.get(&queue).map_or(0, |queue| queue.before_end));
    }

    fn members(&self, set: Set) -> impl Iterator<Item = (Set, &InFlight)> {
        // Nearly every set is empty, since nearly every step follows all the others.
        let steps = self
            .in_flight
            .iter()
            .take_while(move |_| set & self.all != 0);
        let steps = steps.map(|(bit, step)| (1 << bit, step));
        steps.filter(move |(member, _)| set & member != 0)
    }

    fn conflicting(&self, among: Set, accesses: &[Access]) -> Set {
        let members = self.members(among);
        let conflicting = members.filter(|(_, step)| step.conflicts_with(accesses));
        conflicting.fold(0, |all, (member, _)| all | member)
    }

    fn places_of(&self, set: Set) -> Vec<Places> {
        let members = self.members(set);
        members
            .filter_map(|(_, step)| step.places.clone())
            .collect()
    }

    /// Forgets steps that have ended, which frees their bits.
    fn end(&mut self, ended: Set) {
        if ended == 0 {
            return;
        }
        self.all &= !ended;
        self.in_flight.retain(|bit, _| ended & (1 << bit) == 0);
        self.events.retain(|_, set| {
            *set &= !ended;
            *set != 0
        });
        self.queues.retain(|_, queue| {
            queue.before_next &= !ended;
            queue.before_end &= !ended;
            queue.before_end != 0
        });
    }
}

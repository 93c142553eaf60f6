//! The order that OpenCL promises between commands, as vector clocks.
//!
//! A *lane* is a sequence of commands in which each waits for the one before: an in-order queue, or
//! a chain of events in an out-of-order one. A [`Stamp`] is a place in a lane, and a [`Clock`] has
//! the latest stamp of each lane that something waits for.
//!
//! What the host has seen end is ordered before all that it enqueues later. So such stamps are left
//! out of clocks, which keeps those small however long the run is. The locks between the host's
//! threads cannot be seen, and so what one thread has seen counts for all.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The counts are atomic only so that the collector's thread can hand them back.
#[derive(Default)]
struct Lane {
    /// The number of its last command.
    last: AtomicU64,
    /// The number up to which the host has seen its commands end.
    seen: AtomicU64,
    /// For a chain, the lane that stands for all the commands of its queue.
    queue: Option<Arc<Lane>>,
    /// Whether it stands for a user event.
    is_gate: bool,
}

/// A command's place in the order, or a user event's. The commands of a queue count from 1.
#[derive(Clone)]
pub struct Stamp {
    lane: Arc<Lane>,
    number: u64,
}

impl Stamp {
    /// Returns the stamp of a new user event, which holds commands back like a *gate*.
    pub fn of_gate() -> Stamp {
        let lane = Lane {
            is_gate: true,
            ..Lane::default()
        };
        Stamp {
            lane: Arc::new(lane),
            number: 1,
        }
    }

    /// Returns whether the host knows that it has ended.
    pub fn is_seen(&self) -> bool {
        let has_seen = |lane: &Arc<Lane>| lane.seen.load(Relaxed) >= self.number;
        has_seen(&self.lane) || self.lane.queue.as_ref().is_some_and(has_seen)
    }

    /// Notes that the host knows that it has ended.
    pub fn see(&self) {
        self.lane.seen.fetch_max(self.number, Relaxed);
    }

    pub fn shares_lane_with(&self, other: &Stamp) -> bool {
        Arc::ptr_eq(&self.lane, &other.lane)
    }

    fn key(&self) -> *const Lane {
        Arc::as_ptr(&self.lane)
    }
}

/// All that something waits for, directly or not, and that the host has not seen end.
#[derive(Clone, Default)]
pub struct Clock {
    /// They are sorted by their keys.
    stamps: Vec<Stamp>,
}

impl Clock {
    pub fn lanes(&self) -> usize {
        self.stamps.len()
    }

    /// Returns whether it waits for a stamp.
    pub fn includes(&self, stamp: &Stamp) -> bool {
        let has_reached = |lane: &Arc<Lane>| {
            let place = self
                .stamps
                .binary_search_by_key(&Arc::as_ptr(lane), Stamp::key);
            place.is_ok_and(|at| self.stamps[at].number >= stamp.number)
        };
        has_reached(&stamp.lane) || stamp.lane.queue.as_ref().is_some_and(has_reached)
    }

    /// Returns whether a stamp ends before anything that is enqueued from now on with this clock.
    pub fn follows(&self, stamp: &Stamp) -> bool {
        stamp.is_seen() || self.includes(stamp)
    }

    /// Returns whether it follows all that another clock waits for.
    pub fn follows_all(&self, other: &Clock) -> bool {
        other.stamps.iter().all(|stamp| self.follows(stamp))
    }

    /// Returns whether the host knows all that it waits for to have ended.
    pub fn is_seen(&self) -> bool {
        self.stamps.iter().all(Stamp::is_seen)
    }

    /// Returns whether it waits for a user event that has not been set.
    pub fn is_gated(&self) -> bool {
        let mut stamps = self.stamps.iter();
        stamps.any(|stamp| stamp.lane.is_gate && !stamp.is_seen())
    }

    /// Makes it wait for some stamps too.
    pub fn extend<'a>(&mut self, stamps: impl IntoIterator<Item = &'a Stamp>) {
        self.stamps.extend(stamps.into_iter().cloned());
        self.stamps.retain(|stamp| !stamp.is_seen());
        self.stamps
            .sort_by_key(|stamp| (stamp.key(), u64::MAX - stamp.number));
        self.stamps.dedup_by_key(|stamp| stamp.key());
    }

    pub fn stamps(&self) -> &[Stamp] {
        &self.stamps
    }

    /// Notes that the host knows all its commands to have ended. Only setting a gate opens it.
    pub fn see(&self) {
        for stamp in self.stamps.iter().filter(|stamp| !stamp.lane.is_gate) {
            stamp.see();
        }
    }
}

/// The order of one queue's commands.
pub struct Queue {
    pub is_in_order: bool,
    /// A stamp in this lane stands for all the commands up to its number.
    lane: Arc<Lane>,
    /// What any of its commands waits for outside the queue.
    outside: Clock,
    /// What each new command waits for, if the queue is out of order: the last barrier.
    barrier: Clock,
}

impl Queue {
    pub fn new(is_in_order: bool) -> Queue {
        Queue {
            is_in_order,
            lane: Arc::default(),
            outside: Clock::default(),
            barrier: Clock::default(),
        }
    }

    /// Returns a clock that waits for all its commands so far.
    pub fn all(&self) -> Clock {
        let mut clock = self.outside.clone();
        clock.extend([&Stamp {
            lane: self.lane.clone(),
            number: self.lane.last.load(Relaxed),
        }]);
        clock
    }

    /// Adds a command that waits for `clock`, and perhaps for all the earlier ones. Returns its
    /// stamp, and all that it waits for.
    pub fn add(&mut self, mut clock: Clock, waits_for_all: bool) -> (Stamp, Clock) {
        let lane = self.lane.clone();
        let is_own = |stamp: &Stamp| {
            let queue = stamp.lane.queue.as_ref().unwrap_or(&stamp.lane);
            Arc::ptr_eq(queue, &lane)
        };
        self.outside
            .extend(clock.stamps.iter().filter(|it| !is_own(it)));
        let own_lane = if self.is_in_order || waits_for_all {
            clock = self.all();
            self.lane.clone()
        } else {
            clock.extend(&self.barrier.stamps);
            self.chain_after(clock.stamps.iter().filter(|it| is_own(it)))
        };
        let number = self.lane.last.fetch_add(1, Relaxed) + 1;
        own_lane.last.store(number, Relaxed);
        let stamp = Stamp {
            lane: own_lane,
            number,
        };
        (stamp, clock)
    }

    /// Returns a chain that ends in one of these stamps of the queue's, or else a new one.
    fn chain_after<'a>(&self, mut stamps: impl Iterator<Item = &'a Stamp>) -> Arc<Lane> {
        let ends_chain =
            |it: &&Stamp| it.lane.queue.is_some() && it.lane.last.load(Relaxed) == it.number;
        match stamps.find(ends_chain) {
            Some(last) => last.lane.clone(),
            None => Arc::new(Lane {
                queue: Some(self.lane.clone()),
                ..Lane::default()
            }),
        }
    }

    /// Makes all later commands wait for one, which itself waits for `clock`.
    pub fn set_barrier(&mut self, stamp: &Stamp, clock: &Clock) {
        self.barrier = clock.clone();
        self.barrier.extend([stamp]);
    }
}

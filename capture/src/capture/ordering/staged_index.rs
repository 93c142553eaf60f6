//! Finds staged launches without visiting the others. An application may queue millions behind one
//! user event, and each of its calls must still cost little.
//!
//! The launches of an in-order queue stand in a *line*, where each waits for the one before it. A
//! launch that waits for no other in this way is at the *front*, and only such a one can advance.

use super::driver::{Driver, Event};
use super::memory_index::MemoryIndex;
use super::memory_set::MemorySet;
use super::staged_launch::StagedLaunch;
use crate::api::{EventRef, Handle};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, RangeInclusive};
use std::sync::Arc;

/// A launch's place in the order in which all were staged.
pub type Place = u64;

/// A staged launch, with its place.
pub struct Placed<D: Driver> {
    pub place: Place,
    pub launch: Arc<StagedLaunch<D>>,
}

/// Some of the launches that may be able to advance.
#[derive(Clone, Copy)]
pub enum Among {
    /// All that are at the front.
    Fronts,
    /// Those whose kernels do not wait for a gate, and so may have ended.
    Released,
}

pub struct StagedIndex<D: Driver> {
    launches: BTreeMap<Place, Arc<StagedLaunch<D>>>,
    /// They are found by their kernels' events.
    by_kernel: BTreeMap<Handle, Place>,
    /// Those that stand in line, by queue.
    lines: BTreeSet<(Handle, Place)>,
    fronts: BTreeSet<Place>,
    released: BTreeSet<Place>,
    /// Those that are not released, by queue.
    gated: BTreeSet<(Handle, Place)>,
    /// Those that no later command has disturbed, by their queue if that is in order.
    undisturbed: MemoryIndex<(Option<Handle>, Place)>,
    /// All before this place have been told of a user event that fails.
    first_unwarned: Place,
}

impl<D: Driver> StagedIndex<D> {
    pub const fn new() -> Self {
        StagedIndex {
            launches: BTreeMap::new(),
            by_kernel: BTreeMap::new(),
            lines: BTreeSet::new(),
            fronts: BTreeSet::new(),
            released: BTreeSet::new(),
            gated: BTreeSet::new(),
            undisturbed: MemoryIndex::new(),
            first_unwarned: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.launches.len()
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<StagedLaunch<D>>> {
        self.launches.values()
    }

    /// Adds a launch whose place is behind those of all the others.
    pub fn add(&mut self, Placed { place, launch }: Placed<D>) {
        let queue = launch.queue;
        let waits_in_line = launch.stands_in_line && self.first_in_line(queue).is_some();
        if launch.stands_in_line {
            self.lines.insert((queue, place));
        }
        if !waits_in_line || !launch.has_gate {
            self.fronts.insert(place);
        }
        if launch.has_gate {
            self.gated.insert((queue, place));
        } else {
            self.released.insert(place);
        }
        self.by_kernel.insert(kernel_of(&launch), place);
        let key = (launch.in_order_queue(), place);
        self.undisturbed.insert(key, launch.memory);
        self.launches.insert(place, launch);
    }

    /// Removes a launch, and brings the next in its line to the front.
    pub fn remove(&mut self, &Placed { place, ref launch }: &Placed<D>) {
        self.launches.remove(&place);
        self.by_kernel.remove(&kernel_of(launch));
        self.lines.remove(&(launch.queue, place));
        self.fronts.remove(&place);
        self.released.remove(&place);
        self.gated.remove(&(launch.queue, place));
        let key = (launch.in_order_queue(), place);
        self.undisturbed.remove(key, launch.memory);
        self.fronts.extend(self.first_in_line(launch.queue));
    }

    /// Notes that a launch's gate is about to open.
    pub fn release(&mut self, &Placed { place, ref launch }: &Placed<D>) {
        if self.gated.remove(&(launch.queue, place)) {
            self.released.insert(place);
        }
    }

    fn first_in_line(&self, queue: Handle) -> Option<Place> {
        let &(_, place) = self.lines.range(all_in(queue)).next()?;
        Some(place)
    }

    /// Returns the oldest of some launches, from the place `start` on.
    pub fn first_from(&self, start: Place, among: Among) -> Option<Placed<D>> {
        let places = match among {
            Among::Fronts => &self.fronts,
            Among::Released => &self.released,
        };
        let &place = places.range(start..).next()?;
        let launch = self.launches[&place].clone();
        Some(Placed { place, launch })
    }

    /// Returns the launch whose kernel has this event.
    pub fn of_kernel(&self, event: Handle) -> Option<Arc<StagedLaunch<D>>> {
        self.launches.get(self.by_kernel.get(&event)?).cloned()
    }

    /// Returns whether a kernel in the queue is waiting for its gate.
    pub fn has_gated_in(&self, queue: Handle) -> bool {
        self.gated.range(all_in(queue)).next().is_some()
    }

    /// Disturbs each launch whose memory overlaps what a new command `writes`, unless the command
    /// follows it: in an in-order queue, or by its wait list.
    pub fn disturb(&mut self, queue: Handle, wait_list: &[EventRef], writes: MemorySet) {
        let place_of = |event: &EventRef| self.by_kernel.get(&event.handle()).copied();
        let awaited: BTreeSet<Place> = wait_list.iter().filter_map(place_of).collect();

        let mut start = Bound::Unbounded;
        while let Some(key) = self.undisturbed.first_overlapping(writes, start) {
            let (in_order_queue, place) = key;
            if in_order_queue == Some(queue) {
                start = Bound::Excluded((in_order_queue, Place::MAX));
                continue;
            }
            start = Bound::Excluded(key);
            if !awaited.contains(&place) {
                let launch = &self.launches[&place];
                launch.disturb();
                self.undisturbed.remove(key, launch.memory);
            }
        }
    }

    /// Tells every launch that a user event is about to fail.
    pub fn warn_of_failing_user_event(&mut self) {
        for (&place, launch) in self.launches.range(self.first_unwarned..) {
            launch.note_failing_user_event();
            self.first_unwarned = place + 1;
        }
    }
}

fn kernel_of<D: Driver>(launch: &StagedLaunch<D>) -> Handle {
    launch.kernel().as_ref().handle()
}

/// Returns the range that holds all of a queue's launches, in a set that is sorted by queue.
fn all_in(queue: Handle) -> RangeInclusive<(Handle, Place)> {
    (queue, Place::MIN)..=(queue, Place::MAX)
}

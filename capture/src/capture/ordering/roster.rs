//! The queues that a capture must look at. The others cost it nothing, however many they are.
//!
//! A queue's first call *lists* it. A capture takes the queues without a call under way off that
//! list, and *files* each under the memory that it may write. So every queue is listed, or is filed
//! under no less than it may write. A queue's further calls only read one word of its activity.

use super::activity::{Activities, Activity};
use super::driver::Driver;
use super::memory_index::MemoryIndex;
use super::memory_set::MemorySet;
use crate::api::Handle;
use clreplay_wire::mutex::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Mutex;

pub struct Roster(Mutex<Queues>);

struct Queues {
    /// Those that may have had a call under way since they were last filed.
    listed: BTreeSet<Handle>,
    /// How each is filed, unless it was idle.
    filed: BTreeMap<Handle, Filed>,
    /// The same again by memory, as pairs of a context and a queue.
    writers: MemoryIndex<(Handle, Handle)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Filed {
    context: Handle,
    writes: MemorySet,
}

/// What a capture sees of the queues of its context.
pub struct Survey<'a, D> {
    pub roster: &'a Roster,
    pub activities: &'a Activities,
    pub driver: &'a D,
    pub context: Handle,
}

impl Roster {
    pub const fn new() -> Roster {
        Roster(Mutex::new(Queues {
            listed: BTreeSet::new(),
            filed: BTreeMap::new(),
            writers: MemoryIndex::new(),
        }))
    }

    /// Lists a queue in which a call has just been counted, unless it is listed.
    #[inline(always)]
    pub fn note_call(&self, queue: Handle, activity: &Activity) {
        if !activity.is_listed(queue) {
            self.list(queue, activity);
        }
    }

    #[cold]
    #[inline(never)]
    fn list(&self, queue: Handle, activity: &Activity) {
        let mut queues = lock(&self.0);
        queues.listed.insert(queue);
        activity.note_listed(queue);
    }
}

impl<D: Driver> Survey<'_, D> {
    /// Returns the queues in which a call is under way.
    pub fn with_calls(&self) -> Vec<Handle> {
        let mut queues = lock(&self.roster.0);
        self.file_listed(&mut queues);
        let is_in_context = |&queue: &Handle| self.driver.context_of(queue) == Some(self.context);
        queues
            .listed
            .iter()
            .copied()
            .filter(is_in_context)
            .collect()
    }

    /// Returns the queues whose unfinished commands may write to `memory`. Each is looked for only
    /// when it is asked for, and no lock is held in between.
    pub fn writers(self, memory: MemorySet) -> impl Iterator<Item = Handle> {
        self.file_listed(&mut lock(&self.roster.0));
        let first = self.next_writer(memory, Handle::NULL);
        std::iter::successors(first, move |&last| self.next_writer(memory, last))
    }

    fn next_writer(&self, memory: MemorySet, after: Handle) -> Option<Handle> {
        let mut queues = lock(&self.roster.0);
        let start = Bound::Excluded((self.context, after));
        loop {
            let (context, queue) = queues.writers.first_overlapping(memory, start)?;
            if context != self.context {
                return None;
            }
            // Its commands may have been seen to end since it was filed.
            let filed = self.file(&mut queues, queue);
            if filed.is_some_and(|it| it.context == context && it.writes.overlaps(memory)) {
                return Some(queue);
            }
        }
    }

    /// Files the listed queues, and leaves only those listed that have a call under way.
    fn file_listed(&self, queues: &mut Queues) {
        let mut listed = std::mem::take(&mut queues.listed);
        listed.retain(|&queue| {
            // A call is counted before it looks whether its queue is listed. So it either lists the
            // queue again, or is seen. One that has ended has added all its writes.
            let activity = self.activity(queue);
            activity.note_unlisted();
            let has_call = activity.mark(0).is_none();
            if has_call {
                activity.note_listed(queue);
            }
            self.file(queues, queue);
            has_call
        });
        queues.listed = listed;
    }

    /// Files a queue as it is at present, and returns how. An idle or released one is left out.
    fn file(&self, queues: &mut Queues, queue: Handle) -> Option<Filed> {
        let filed = self.driver.context_of(queue).and_then(|context| {
            let writes = self.activity(queue).writes();
            (writes != MemorySet::NONE).then_some(Filed { context, writes })
        });
        if let Some(earlier) = queues.filed.remove(&queue) {
            queues
                .writers
                .remove((earlier.context, queue), earlier.writes);
        }
        if let Some(filed) = filed {
            queues.filed.insert(queue, filed);
            queues.writers.insert((filed.context, queue), filed.writes);
        }
        filed
    }

    fn activity(&self, queue: Handle) -> &Activity {
        self.activities
            .of(queue, |other| self.driver.has_queue(other))
    }
}

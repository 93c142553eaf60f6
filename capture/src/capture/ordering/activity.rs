//! What is going on in each of the application's queues: the calls that are under way, and the
//! memory that its unfinished commands may write.
//!
//! A capture learns from this which queues it must wait for, and when it deserves a doubt. Every
//! command keeps it up, so that takes no lock, and each queue has a cache line of its own.

use super::memory_set::MemorySet;
use crate::api::Handle;
use clreplay_wire::mutex::lock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

/// How many slots the first table has. Each further one has twice as many as the one before it.
const SLOTS: usize = 1024;
/// In how many slots, from the one that it hashes to, a queue may be.
const NEIGHBOURS: usize = 8;
/// What stands in place of a queue's handle where there is none.
const NO_QUEUE: u64 = 0;

/// What the start of a call adds to [`Activity::calls`]: one to each half.
const CALL_BEGINS: u64 = 1 << 32 | 1;
/// What the end of a call takes away: one from the low half.
const CALL_ENDS: u64 = 1;

/// The activity of every queue.
pub struct Activities {
    slots: [Activity; SLOTS],
    overflow: OnceLock<Box<Overflow>>,
    /// It is held while a slot changes hands.
    assigning: Mutex<()>,
}

/// A further table, for the queues that have found no slot in those before it.
struct Overflow {
    slots: Box<[Activity]>,
    next: OnceLock<Box<Overflow>>,
}

/// The activity of one queue.
#[repr(align(128))]
pub struct Activity {
    queue: AtomicU64,
    /// The queue again, while the [roster](super::roster) lists it. It is not a mere flag, so that
    /// a late note about the slot's last owner says nothing of the next.
    listed_queue: AtomicU64,
    /// The low half counts the calls under way, and the high half all that have begun.
    calls: AtomicU64,
    /// The [`MemorySet`] that commands since the queue was last seen idle may write.
    writes: AtomicU64,
    /// It is held while `writes` is being cleared, which may have to be undone.
    clearing: Mutex<()>,
    /// `calls` when a capture last stopped waiting for them.
    lingering_calls: AtomicU64,
}

/// A point in a queue's history at which all of its calls so far had added their commands.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    begun_calls: u32,
}

/// A call that may add a command to a queue at any moment, until this is dropped.
pub struct CallUnderWay<'a>(pub(super) &'a Activity);

impl Drop for CallUnderWay<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.calls.fetch_sub(CALL_ENDS, SeqCst);
    }
}

impl Activities {
    pub const fn new() -> Activities {
        Activities {
            slots: [const { Activity::new() }; SLOTS],
            overflow: OnceLock::new(),
            assigning: Mutex::new(()),
        }
    }

    /// Returns a queue's activity. `is_alive` says whether the application still has some queue,
    /// whose slot could otherwise be taken.
    #[inline(always)]
    pub fn of(&self, queue: Handle, is_alive: impl Fn(Handle) -> bool) -> &Activity {
        let first = &self.slots[queue.slot(SLOTS)];
        if first.queue.load(SeqCst) == queue.word() {
            return first;
        }
        self.find_or_assign(queue, &is_alive)
    }

    #[cold]
    #[inline(never)]
    fn find_or_assign(&self, queue: Handle, is_alive: &dyn Fn(Handle) -> bool) -> &Activity {
        let is_its_slot = |slot: &&Activity| slot.queue.load(SeqCst) == queue.word();
        if let Some(found) = self.slots_for(queue).find(is_its_slot) {
            return found;
        }
        let _assigning = lock(&self.assigning);
        if let Some(found) = self.slots_for(queue).find(is_its_slot) {
            return found;
        }
        loop {
            let assign = |slot: &&Activity| slot.try_assign(queue, is_alive);
            if let Some(assigned) = self.slots_for(queue).find(assign) {
                return assigned;
            }
            self.add_table();
        }
    }

    /// Returns the slots in which a queue may be.
    fn slots_for(&self, queue: Handle) -> impl Iterator<Item = &Activity> {
        let further = self.overflows().map(|overflow| &overflow.slots[..]);
        let tables = std::iter::once(&self.slots[..]).chain(further);
        tables.flat_map(move |table| {
            let first = queue.slot(table.len());
            (first..first + NEIGHBOURS).map(|index| &table[index % table.len()])
        })
    }

    fn overflows(&self) -> impl Iterator<Item = &Overflow> {
        let boxes = std::iter::successors(self.overflow.get(), |overflow| overflow.next.get());
        boxes.map(Box::as_ref)
    }

    fn add_table(&self) {
        let (link, last_size) = match self.overflows().last() {
            Some(last) => (&last.next, last.slots.len()),
            None => (&self.overflow, SLOTS),
        };
        link.get_or_init(|| {
            Box::new(Overflow {
                slots: (0..2 * last_size).map(|_| Activity::new()).collect(),
                next: OnceLock::new(),
            })
        });
    }
}

impl Activity {
    const fn new() -> Activity {
        Activity {
            queue: AtomicU64::new(NO_QUEUE),
            listed_queue: AtomicU64::new(NO_QUEUE),
            calls: AtomicU64::new(0),
            writes: AtomicU64::new(0),
            clearing: Mutex::new(()),
            lingering_calls: AtomicU64::new(0),
        }
    }

    /// Gives the slot to `queue`, unless a live queue has it.
    fn try_assign(&self, queue: Handle, is_alive: &dyn Fn(Handle) -> bool) -> bool {
        // It is emptied before we ask, so that a new queue with the owner's handle cannot use it.
        let owner = self.queue.swap(NO_QUEUE, SeqCst);
        if owner != NO_QUEUE && is_alive(Handle::from_word(owner)) {
            self.queue.store(owner, SeqCst);
            return false;
        }
        self.writes.store(MemorySet::NONE.0, SeqCst);
        self.note_unlisted();
        self.queue.store(queue.word(), SeqCst);
        true
    }

    /// Returns whether the roster lists `queue`, whose activity this is.
    #[inline(always)]
    pub fn is_listed(&self, queue: Handle) -> bool {
        self.listed_queue.load(SeqCst) == queue.word()
    }

    pub fn note_listed(&self, queue: Handle) {
        self.listed_queue.store(queue.word(), SeqCst);
    }

    pub fn note_unlisted(&self) {
        self.listed_queue.store(NO_QUEUE, SeqCst);
    }

    /// Counts a call whose command may write to `writes`.
    #[inline(always)]
    pub fn begin_call(&self, writes: MemorySet) -> CallUnderWay<'_> {
        self.calls.fetch_add(CALL_BEGINS, SeqCst);
        self.add_writes(writes);
        CallUnderWay(self)
    }

    /// Adds to what the command of a call under way may write.
    #[inline(always)]
    pub fn add_writes(&self, writes: MemorySet) {
        // Looking first spares most calls an atomic operation.
        if self.writes.load(SeqCst) & writes.0 != writes.0 {
            self.writes.fetch_or(writes.0, SeqCst);
        }
    }

    /// Returns the memory that the queue's unfinished commands may write.
    pub fn writes(&self) -> MemorySet {
        let _clearing = lock(&self.clearing);
        MemorySet(self.writes.load(SeqCst))
    }

    /// Returns the present point, if no calls are under way but this many of the caller's own.
    ///
    /// Of any other call, there is no telling whether its command is in the queue yet. Its thread
    /// may be blocked inside the driver, or may have lost the processor on the way there.
    pub fn mark(&self, own_calls: u32) -> Option<Mark> {
        let calls = self.calls.load(SeqCst);
        let under_way = calls as u32;
        (under_way == own_calls).then_some(Mark::at(calls))
    }

    /// Notes that all the commands up to `mark` have ended. If none has come since, the queue is
    /// idle.
    pub fn note_ended(&self, mark: Mark) {
        if self.writes.load(SeqCst) == 0 {
            return;
        }
        let _clearing = lock(&self.clearing);
        // A call is counted before it adds its writes. So it either finds them cleared, or is seen.
        let cleared = self.writes.swap(0, SeqCst);
        if Mark::at(self.calls.load(SeqCst)) != mark {
            self.writes.fetch_or(cleared, SeqCst);
        }
    }

    /// Notes that a capture has stopped waiting for the calls under way.
    pub fn note_lingering(&self) {
        self.lingering_calls.store(self.calls.load(SeqCst), SeqCst);
    }

    /// Returns whether no call has begun or ended since a capture stopped waiting for some.
    pub fn is_lingering(&self) -> bool {
        let calls = self.calls.load(SeqCst);
        calls as u32 > 0 && calls == self.lingering_calls.load(SeqCst)
    }
}

impl Mark {
    fn at(calls: u64) -> Mark {
        Mark {
            begun_calls: (calls >> u32::BITS) as u32,
        }
    }
}

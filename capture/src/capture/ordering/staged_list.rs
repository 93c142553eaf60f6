//! The staged launches of the process, and whether a background thread is looking after them.
//!
//! A launch is [staged](super::staging) if its capture outlasts the application's call.

use super::driver::Driver;
use super::memory_set::MemorySet;
use super::staged_index::{Among, Place, Placed, StagedIndex};
use super::staged_launch::StagedLaunch;
use crate::api::{EventRef, Handle};
use clreplay_wire::mutex::lock;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

pub struct StagedList<D: Driver> {
    /// While `count` is 0, any launches that are here belong to the parent of a `fork`. The driver
    /// must not be called under the lock.
    launches: Mutex<StagedIndex<D>>,
    next_place: AtomicU64,
    /// How many launches are staged. Every enqueue reads it, without the lock.
    count: AtomicUsize,
    /// Whether the background thread is running. It starts and stops under the lock, so that no
    /// launch is added unnoticed just as it stops.
    has_thread: AtomicBool,
    /// Whether the process is exiting, so that the thread must stop for good.
    is_closed: AtomicBool,
}

/// Whether a newly added launch has a background thread to look after it.
#[derive(PartialEq)]
pub enum Thread {
    Running,
    /// The caller must start one.
    Needed,
}

impl<D: Driver> StagedList<D> {
    pub const fn new() -> Self {
        StagedList {
            launches: Mutex::new(StagedIndex::new()),
            next_place: AtomicU64::new(0),
            count: AtomicUsize::new(0),
            has_thread: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count.load(SeqCst) == 0
    }

    /// Locks the launches, unless this process has none.
    fn lock_any(&self) -> Option<MutexGuard<'_, StagedIndex<D>>> {
        (!self.is_empty()).then(|| lock(&self.launches))
    }

    /// Returns some of the launches from the place `start` on, the oldest first. Each is looked for
    /// only when it is asked for, so that one which has just come to the front is among them.
    pub fn iter_from(&self, mut start: Place, among: Among) -> impl Iterator<Item = Placed<D>> {
        std::iter::from_fn(move || {
            let next = self.lock_any()?.first_from(start, among)?;
            start = next.place + 1;
            Some(next)
        })
    }

    /// See [`StagedIndex::of_kernel`].
    pub fn of_kernel(&self, event: Handle) -> Option<Arc<StagedLaunch<D>>> {
        self.lock_any()?.of_kernel(event)
    }

    /// See [`StagedIndex::has_gated_in`].
    pub fn has_gated_in(&self, queue: Handle) -> bool {
        self.lock_any().is_some_and(|it| it.has_gated_in(queue))
    }

    /// See [`StagedIndex::disturb`].
    pub fn disturb(&self, queue: Handle, wait_list: &[EventRef], writes: MemorySet) {
        if let Some(mut launches) = self.lock_any() {
            launches.disturb(queue, wait_list, writes);
        }
    }

    /// See [`StagedIndex::warn_of_failing_user_event`].
    pub fn warn_of_failing_user_event(&self) {
        if let Some(mut launches) = self.lock_any() {
            launches.warn_of_failing_user_event();
        }
    }

    /// See [`StagedIndex::release`].
    pub fn release(&self, placed: &Placed<D>) {
        lock(&self.launches).release(placed);
    }

    pub fn add(&self, launch: Arc<StagedLaunch<D>>) -> Thread {
        let mut launches = lock(&self.launches);
        let was_empty = self.count.fetch_add(1, SeqCst) == 0;
        if was_empty {
            // The child of a `fork` must not release its parent's objects.
            mem::forget(mem::replace(&mut *launches, StagedIndex::new()));
        }
        let place = self.next_place.fetch_add(1, SeqCst);
        launches.add(Placed { place, launch });
        let had_thread = self.has_thread.swap(true, SeqCst);
        if had_thread {
            Thread::Running
        } else {
            Thread::Needed
        }
    }

    pub fn remove(&self, finished: &Placed<D>) {
        let mut launches = lock(&self.launches);
        launches.remove(finished);
        self.count.store(launches.len(), SeqCst);
    }

    /// Tells the background thread how many launches there are. `None` means that it must end, and
    /// counts it as ended.
    pub fn count_or_end_thread(&self) -> Option<usize> {
        let launches = lock(&self.launches);
        if launches.len() == 0 || self.is_closed() {
            self.has_thread.store(false, SeqCst);
            return None;
        }
        Some(launches.len())
    }

    pub fn has_thread(&self) -> bool {
        self.has_thread.load(SeqCst)
    }

    /// Makes the background thread end, for good.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }

    /// Lets every waiting kernel go, for when no thread is left to save its inputs.
    pub fn abandon_all(&self) {
        self.has_thread.store(false, SeqCst);
        // The child of a `fork` must leave its parent's launches, and their lock, alone.
        let Some(mut launches) = self.lock_any() else {
            return;
        };
        let abandoned = mem::replace(&mut *launches, StagedIndex::new());
        // Under the lock, or a launch that is being added would take these for a parent's.
        self.count.store(0, SeqCst);
        drop(launches);

        for launch in abandoned.all() {
            launch.abandon();
        }
        // Their reads are still in the queues, and will write to the staging buffers.
        mem::forget(abandoned);
    }

    /// Disowns the launches in the child of a `fork`. It takes no lock, since a thread that the
    /// child does not have may hold it.
    pub fn after_fork(&self) {
        self.count.store(0, SeqCst);
        self.has_thread.store(false, SeqCst);
    }
}

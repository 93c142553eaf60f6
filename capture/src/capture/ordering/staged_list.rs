//! The staged launches of the process, and whether a background thread is looking after them.
//!
//! A launch is [staged](super::staging) if its capture outlasts the application's call.

use super::driver::Driver;
use super::staged_launch::StagedLaunch;
use clreplay_wire::mutex::lock;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub struct StagedList<D: Driver> {
    /// The launches, the oldest first. While `count` is 0, any that are here belong to the parent
    /// of a `fork`.
    launches: Mutex<Vec<Arc<StagedLaunch<D>>>>,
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
            launches: Mutex::new(Vec::new()),
            count: AtomicUsize::new(0),
            has_thread: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count.load(SeqCst) == 0
    }

    /// Returns the launches, the oldest first. The caller can then use them without the lock.
    pub fn all(&self) -> Vec<Arc<StagedLaunch<D>>> {
        if self.is_empty() {
            return Vec::new();
        }
        lock(&self.launches).clone()
    }

    /// Shows `visit` every launch. It runs under the lock, so it must not call the driver.
    pub fn for_each(&self, visit: impl Fn(&StagedLaunch<D>)) {
        if self.is_empty() {
            return;
        }
        for launch in lock(&self.launches).iter() {
            visit(launch);
        }
    }

    /// Returns the newest launch of which `condition` holds.
    pub fn newest(
        &self,
        condition: impl Fn(&StagedLaunch<D>) -> bool,
    ) -> Option<Arc<StagedLaunch<D>>> {
        if self.is_empty() {
            return None;
        }
        let launches = lock(&self.launches);
        launches.iter().rfind(|launch| condition(launch)).cloned()
    }

    pub fn add(&self, launch: Arc<StagedLaunch<D>>) -> Thread {
        let mut launches = lock(&self.launches);
        let was_empty = self.count.fetch_add(1, SeqCst) == 0;
        if was_empty {
            // The child of a `fork` must not release its parent's objects.
            mem::forget(mem::take(&mut *launches));
        }
        launches.push(launch);
        let had_thread = self.has_thread.swap(true, SeqCst);
        if had_thread {
            Thread::Running
        } else {
            Thread::Needed
        }
    }

    pub fn remove(&self, finished: &Arc<StagedLaunch<D>>) {
        let mut launches = lock(&self.launches);
        launches.retain(|launch| !Arc::ptr_eq(launch, finished));
        self.count.store(launches.len(), SeqCst);
    }

    /// Tells the background thread how many launches there are. `None` means that it must end, and
    /// counts it as ended.
    pub fn count_or_end_thread(&self) -> Option<usize> {
        let launches = lock(&self.launches);
        if launches.is_empty() || self.is_closed() {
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
        if self.is_empty() {
            return;
        }
        let mut launches = lock(&self.launches);
        let abandoned = mem::take(&mut *launches);
        // Under the lock, or a launch that is being added would take these for a parent's.
        self.count.store(0, SeqCst);
        drop(launches);

        for launch in &abandoned {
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

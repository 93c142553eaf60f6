//! The enqueue barrier: while one thread captures a launch, other threads hold their commands back.
//!
//! A command that slipped in between the inputs, the kernel and the outputs would make the saved
//! outputs wrong. So the barrier works like a read-write lock. An ordinary call holds an
//! [`Admission`], which outside a capture costs two atomic additions on a counter that other queues
//! rarely share. A capture holds a [`Turn`].
//!
//! Unlike a lock, it gives way where waiting could deadlock: to calls that are blocked inside the
//! driver, and to callbacks.

use super::host::Host;
use crate::api::Handle;
use crate::os;
use clreplay_format::launch::Doubt;
use clreplay_wire::mutex::lock;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// How many counters the queues are spread over.
const SHARDS: usize = 64;
/// What the start of a call adds to [`Shard::calls`]: one to each half.
const CALL_BEGINS: u64 = 1 << 32 | 1;
/// What the end of a call takes away: one from the low half.
const CALL_ENDS: u64 = 1;
/// A call that has not returned after this long is taken to be blocked inside the driver.
const BLOCKED_AFTER: Duration = Duration::from_millis(100);
/// How often a capture looks whether the calls under way have returned.
const CALL_POLL: Duration = Duration::from_micros(20);
/// How long a callback waits for a capture, which may be waiting for this very callback to return.
const CALLBACK_TIMEOUT: Duration = Duration::from_millis(100);
/// The same while the capture is reading memory, which seldom waits for a callback.
const CALLBACK_TIMEOUT_WHILE_READING: Duration = Duration::from_secs(10);
/// How often a waiting callback looks at its timeout.
const TURN_POLL: Duration = Duration::from_millis(20);

thread_local! {
    /// Whether this thread has a turn. The driver may run a callback on the capturing thread, and
    /// the callback's commands must not wait for the capture around them.
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

pub struct Barrier {
    shards: [Shard; SHARDS],
    /// The tickets of the threads that want a turn, in order of arrival. The first has it.
    line: Mutex<VecDeque<u64>>,
    /// The length of `line`, for reading without the lock.
    line_length: AtomicUsize,
    line_moved: Condvar,
    next_ticket: AtomicU64,
    /// Whether the capture is inside [`Barrier::read_unless_overtaken`].
    is_reading: AtomicBool,
    /// Whether a callback has stopped waiting, and gone ahead of the capture.
    is_overtaken: AtomicBool,
}

/// The counters of the queues that hash to one place. Each shard has its own cache line.
#[repr(align(128))]
struct Shard {
    /// The low half counts the calls under way, and the high half all that have begun.
    calls: AtomicU64,
    /// `calls` when a capture last stopped waiting for them. While it stays the same, they are
    /// still blocked inside the driver, with their commands already in the queue.
    blocked_calls: AtomicU64,
    /// `calls` as the last successful `clFinish` began.
    finished_calls: AtomicU64,
}

impl Shard {
    const fn new() -> Shard {
        Shard {
            calls: AtomicU64::new(0),
            blocked_calls: AtomicU64::new(0),
            finished_calls: AtomicU64::new(0),
        }
    }

    /// Returns the value of `calls`, if a call is under way that is not known to be blocked.
    fn active_calls(&self) -> Option<u64> {
        let calls = self.calls.load(SeqCst);
        let under_way = calls as u32;
        (under_way != 0 && calls != self.blocked_calls.load(Relaxed)).then_some(calls)
    }
}

/// The right to make one call that is not captured. No capture begins until it is dropped.
pub struct Admission<'a>(&'a Shard);

impl Drop for Admission<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.calls.fetch_sub(CALL_ENDS, SeqCst);
    }
}

/// The sole right to enqueue commands, until it is dropped.
pub struct Turn<'a> {
    barrier: &'a Barrier,
    /// `None` if this thread already had a turn.
    ticket: Option<u64>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            HAS_TURN.set(false);
            self.barrier.leave_line(ticket);
        }
    }
}

impl Barrier {
    pub const fn new() -> Barrier {
        Barrier {
            shards: [const { Shard::new() }; SHARDS],
            line: Mutex::new(VecDeque::new()),
            line_length: AtomicUsize::new(0),
            line_moved: Condvar::new(),
            next_ticket: AtomicU64::new(0),
            is_reading: AtomicBool::new(false),
            is_overtaken: AtomicBool::new(false),
        }
    }

    #[inline(always)]
    fn shard(&self, queue: Handle) -> &Shard {
        &self.shards[queue.slot(SHARDS)]
    }

    /// Admits a call that uses `queue`, once the captures that came before it have ended.
    #[inline(always)]
    pub fn admit(&self, queue: Handle, host: &impl Host) -> Admission<'_> {
        let shard = self.shard(queue);
        // A call is counted before it looks at the line, and a capture joins the line before it
        // looks at the counts. So at least one of the two sees the other.
        shard.calls.fetch_add(CALL_BEGINS, SeqCst);
        if self.line_length.load(SeqCst) > 0 {
            self.admit_after_captures(shard, host);
        }
        Admission(shard)
    }

    #[cold]
    #[inline(never)]
    fn admit_after_captures(&self, shard: &Shard, host: &impl Host) {
        let _uncancelled = os::Uncancelled::new();
        shard.calls.fetch_sub(CALL_ENDS, SeqCst);
        let _turn = self.wait_in_line(host);
        shard.calls.fetch_add(CALL_BEGINS, SeqCst);
    }

    /// Holds back new calls for a capture, and waits for those that were admitted.
    pub fn close(&self, host: &impl Host) -> Turn<'_> {
        let turn = self.wait_in_line(host);
        // A capture inside a callback may be the very one that has overtaken another.
        if !host.is_in_callback() {
            self.is_overtaken.store(false, SeqCst);
        }
        let start = host.now();
        for shard in &self.shards {
            while let Some(calls) = shard.active_calls() {
                if host.now() - start > BLOCKED_AFTER {
                    shard.blocked_calls.store(calls, Relaxed);
                }
                host.sleep(CALL_POLL);
            }
        }
        turn
    }

    /// Waits until this thread is first in line. A callback waits only so long, and then overtakes.
    #[cold]
    fn wait_in_line(&self, host: &impl Host) -> Turn<'_> {
        if HAS_TURN.get() {
            return Turn {
                barrier: self,
                ticket: None,
            };
        }
        HAS_TURN.set(true);
        let ticket = self.next_ticket.fetch_add(1, Relaxed);
        let mut line = lock(&self.line);
        line.push_back(ticket);
        self.line_length.store(line.len(), SeqCst);

        let start = host.now();
        while line.front() != Some(&ticket) {
            if host.is_in_callback() && host.now() - start > self.callback_timeout() {
                self.is_overtaken.store(true, SeqCst);
                break;
            }
            let woken = self.line_moved.wait_timeout(line, TURN_POLL);
            (line, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        Turn {
            barrier: self,
            ticket: Some(ticket),
        }
    }

    fn callback_timeout(&self) -> Duration {
        if self.is_reading.load(SeqCst) {
            CALLBACK_TIMEOUT_WHILE_READING
        } else {
            CALLBACK_TIMEOUT
        }
    }

    fn leave_line(&self, ticket: u64) {
        let mut line = lock(&self.line);
        line.retain(|&waiting| waiting != ticket);
        self.line_length.store(line.len(), SeqCst);
        if !line.is_empty() {
            self.line_moved.notify_all();
        }
    }

    /// Runs reads that wait without limit, unless a callback has overtaken the capture. Its command
    /// is then ahead of them in the queue, and may be waiting for this thread.
    pub fn read_unless_overtaken<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        // A callback decides under this lock, so either it sees that we read, or we see it.
        let line = lock(&self.line);
        self.is_reading.store(true, SeqCst);
        let is_clear = !self.is_overtaken.load(SeqCst);
        drop(line);

        let result = is_clear.then(read);
        self.is_reading.store(false, SeqCst);
        result
    }

    /// Returns the doubt that the capture deserves if a callback has overtaken it.
    pub fn doubt(&self) -> Option<Doubt> {
        let is_overtaken = self.is_overtaken.load(SeqCst);
        is_overtaken.then_some(Doubt::OvertakenByCallback)
    }

    /// Runs the application's `clFinish`, which returns whether it succeeded.
    pub fn finish(&self, queue: Handle, finish: impl FnOnce() -> bool) {
        let shard = self.shard(queue);
        let calls = shard.calls.load(Relaxed);
        if finish() {
            shard.finished_calls.store(calls, Relaxed);
        }
    }

    /// Returns whether no call has been admitted for the queue since it was last finished. Queues
    /// that share a shard blur the answer.
    pub fn is_finished(&self, queue: Handle) -> bool {
        let shard = self.shard(queue);
        shard.calls.load(Relaxed) == shard.finished_calls.load(Relaxed)
    }

    #[cfg(test)]
    pub fn line_length(&self) -> usize {
        self.line_length.load(SeqCst)
    }

    /// Empties the line in the child of a `fork`, which has none of the threads that stood in it.
    pub fn after_fork(&self) {
        self.line_length.store(0, SeqCst);
        if let Ok(mut line) = self.line.try_lock() {
            line.clear();
        }
    }
}

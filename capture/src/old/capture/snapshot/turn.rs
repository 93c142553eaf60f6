//! While one thread captures a launch, the others hold their commands back. A command that slipped in between the
//! inputs, the kernel and the outputs would make the reference wrong.
//!
//! Outside a capture, passing costs two operations on a counter that other queues rarely share.

use super::patience;
use crate::lock;
use crate::old::entry::Handle;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// One cache line. The low half of `calls` counts the calls under way, and the high half all that have begun.
#[repr(align(128))]
struct Lane {
    calls: AtomicU64,
    /// `calls` when a capture last gave up on them: they are blocked in the driver, with their commands queued.
    blocked: AtomicU64,
    /// `calls` as the last `clFinish` began.
    drained: AtomicU64,
}

const BEGIN: u64 = 1 << 32 | 1;
static LANES: [Lane; 64] = [const {
    Lane {
        calls: AtomicU64::new(0),
        blocked: AtomicU64::new(0),
        drained: AtomicU64::new(0),
    }
}; 64];
/// The length of the line.
static WAITING: AtomicU64 = AtomicU64::new(0);
/// Tickets in order of arrival; the first has the turn.
static LINE: Mutex<VecDeque<u64>> = Mutex::new(VecDeque::new());
static MOVED: Condvar = Condvar::new();
/// Whether the capture is streaming memory, and whether a callback has gone ahead of it.
static READING: AtomicBool = AtomicBool::new(false);
static OVERTAKEN: AtomicBool = AtomicBool::new(false);

thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

pub struct Pass(&'static Lane);

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
    }
}

/// To be held around a call that uses `queue` and is not captured.
#[inline(always)]
pub fn pass(queue: Handle) -> Pass {
    let lane = &LANES[queue.slot(LANES.len())];
    lane.calls.fetch_add(BEGIN, SeqCst);
    if WAITING.load(SeqCst) > 0 {
        stand_back(lane);
    }
    Pass(lane)
}

#[cold]
#[inline(never)]
fn stand_back(lane: &Lane) {
    let _uncancelled = crate::old::os::Uncancelled::new();
    lane.calls.fetch_sub(1, SeqCst);
    let _turn = line_up();
    lane.calls.fetch_add(BEGIN, SeqCst);
}

/// To be run around a `clFinish`, which says whether it succeeded.
pub fn draining(queue: Handle, finish: impl FnOnce() -> bool) {
    let lane = &LANES[queue.slot(LANES.len())];
    let calls = lane.calls.load(Relaxed);
    if finish() {
        lane.drained.store(calls, Relaxed);
    }
}

/// Whether the queue has had no command since it was last finished. Queues that share a lane blur the answer.
pub fn is_drained(queue: Handle) -> bool {
    let lane = &LANES[queue.slot(LANES.len())];
    lane.calls.load(Relaxed) == lane.drained.load(Relaxed)
}

pub struct Turn(Option<u64>);

#[cold]
fn line_up() -> Turn {
    static TICKETS: AtomicU64 = AtomicU64::new(0);
    if HAS_TURN.replace(true) {
        return Turn(None);
    }
    let (ticket, mut line) = (TICKETS.fetch_add(1, Relaxed), lock(&LINE));
    line.push_back(ticket);
    WAITING.store(line.len() as u64, SeqCst);
    // The capture may be waiting for this very callback to return. Its reads seldom do, so those get longer.
    let start = Instant::now();
    let is_impatient =
        || start.elapsed() > Duration::from_millis(if READING.load(SeqCst) { 10_000 } else { 100 });
    while line.front() != Some(&ticket) {
        if patience::is_in_callback() && is_impatient() {
            OVERTAKEN.store(true, SeqCst);
            break;
        }
        line = MOVED
            .wait_timeout(line, Duration::from_millis(20))
            .unwrap_or_else(PoisonError::into_inner)
            .0;
    }
    Turn(Some(ticket))
}

/// To be held around a capture.
pub fn take() -> Turn {
    let turn = line_up();
    if !patience::is_in_callback() {
        OVERTAKEN.store(false, SeqCst);
    }
    let start = Instant::now();
    for lane in &LANES {
        while let calls = lane.calls.load(SeqCst)
            && calls as u32 != 0
            && calls != lane.blocked.load(Relaxed)
        {
            if start.elapsed() > Duration::from_millis(100) {
                lane.blocked.store(calls, Relaxed);
            }
            std::thread::sleep(Duration::from_micros(20));
        }
    }
    turn
}

/// Runs reads that wait without limit. It does not if a callback has overtaken the capture: the callback's command
/// is ahead of them in the queue, and may be waiting for this thread.
pub fn reading<T>(read: impl FnOnce() -> T) -> Option<T> {
    let line = lock(&LINE);
    READING.store(true, SeqCst);
    let is_clear = !OVERTAKEN.load(SeqCst);
    drop(line);
    let result = is_clear.then(read);
    READING.store(false, SeqCst);
    result
}

pub fn doubt() -> Option<String> {
    OVERTAKEN
        .load(SeqCst)
        .then(|| "a callback enqueued a command while it was being captured".into())
}

impl Drop for Turn {
    fn drop(&mut self) {
        let Some(ticket) = self.0 else { return };
        HAS_TURN.set(false);
        let mut line = lock(&LINE);
        line.retain(|&waiting| waiting != ticket);
        WAITING.store(line.len() as u64, SeqCst);
        if !line.is_empty() {
            MOVED.notify_all();
        }
    }
}

pub fn after_fork() {
    WAITING.store(0, SeqCst);
    if let Ok(mut line) = LINE.try_lock() {
        line.clear();
    }
}

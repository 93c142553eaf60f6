//! The thread on which [diverted](super::diversion) callbacks run, one after another.
//!
//! It starts with the first of them, and ends when none has come for a while. A callback may wait
//! for a later one, which works on a driver with several threads. So while jobs are waiting, a
//! further thread stands by, and takes over from one that seems to be blocked.

use crate::api::guarded;
use crate::os;
use clreplay_wire::mutex::lock;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

/// What the thread is to do, which is mostly to call one of the application's callbacks.
pub(super) type Job = Box<dyn FnOnce() + Send>;

/// How long the thread waits for another job before it ends.
const IDLE_TIMEOUT: Duration = Duration::from_millis(100);
/// How long a job may run before the next one starts beside it.
const TAKE_OVER_AFTER: Duration = Duration::from_millis(500);
/// The bounds on how long [`wait_for_jobs`] waits. A callback that is blocked by the waiting thread
/// makes the timeout shrink by a factor, so that an application that always does so loses little.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
const BACK_OFF_FACTOR: u32 = 4;
const RECOVERY_FACTOR: u32 = 2;
/// How long the process's exit waits for jobs that [`wait_for_jobs`] has given up on.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

static STATE: Mutex<State> = Mutex::new(State {
    jobs: VecDeque::new(),
    ended_jobs: 0,
    due_jobs: 0,
    threads: 0,
    running_jobs: 0,
    last_start: None,
    timeout: LONGEST_WAIT,
});
/// It is notified when a job arrives or ends.
static CHANGED: Condvar = Condvar::new();
/// How many jobs are waiting or running. It changes under the lock, and is also read without it.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);
/// Whether this process takes no jobs: it is exiting, or it is the child of a `fork` that may have
/// inherited the lock.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) };
}

struct State {
    jobs: VecDeque<Job>,
    ended_jobs: usize,
    /// How many jobs the application may believe to have ended, since it has waited for them.
    due_jobs: usize,
    threads: usize,
    running_jobs: usize,
    /// When the latest job started, unless it has ended.
    last_start: Option<Instant>,
    /// How long [`wait_for_jobs`] waits at present.
    timeout: Duration,
}

impl State {
    /// Starts a thread unless there is one without a job. Returns whether there is any at all.
    fn ensure_idle_thread(&mut self) -> bool {
        if self.threads == self.running_jobs && start_thread() {
            self.threads += 1;
        }
        self.threads > 0
    }

    /// Takes the next job, unless the latest is still running and does not seem to be blocked.
    fn take_job(&mut self) -> Option<Job> {
        if self
            .last_start
            .is_some_and(|start| start.elapsed() < TAKE_OVER_AFTER)
        {
            return None;
        }
        let job = self.jobs.pop_front()?;
        self.running_jobs += 1;
        self.last_start = Some(Instant::now());
        if !self.jobs.is_empty() {
            self.ensure_idle_thread();
        }
        Some(job)
    }
}

/// Returns whether a job is waiting or running.
pub(super) fn has_jobs() -> bool {
    UNFINISHED.load(SeqCst) > 0
}

/// Has the thread run a job. It gives the job back if there can be no thread.
pub(super) fn hand_over(job: Job) -> Result<(), Job> {
    if IS_CLOSED.load(SeqCst) {
        return Err(job);
    }
    let mut state = lock(&STATE);
    if !state.ensure_idle_thread() {
        return Err(job);
    }
    state.jobs.push_back(job);
    UNFINISHED.fetch_add(1, SeqCst);
    CHANGED.notify_all();
    Ok(())
}

/// Has the thread run a job of our own. It is leaked if there can be no thread.
pub fn run_later(job: impl FnOnce() + Send + 'static) {
    let job = || {
        guarded(job);
    };
    if let Err(job) = hand_over(Box::new(job)) {
        std::mem::forget(job);
    }
}

/// Returns whether the thread could be started.
fn start_thread() -> bool {
    // Exit handlers run in reverse order. This one is registered late, so that it runs before the
    // driver's own.
    static EXIT_HANDLER: Once = Once::new();
    EXIT_HANDLER.call_once(|| os::at_exit(before_exit));

    // It gets the system's usual stack, as the application's code can expect of a driver's thread.
    os::spawn_detached(c"clreplay-events", run_jobs).is_ok()
}

fn run_jobs() {
    IS_CALLBACK_THREAD.set(true);
    let mut state = lock(&STATE);
    let mut last_job = Instant::now();
    while !state.jobs.is_empty() || last_job.elapsed() < IDLE_TIMEOUT {
        let Some(job) = state.take_job() else {
            let woken = CHANGED.wait_timeout(state, IDLE_TIMEOUT);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
            continue;
        };
        let start = state.last_start;
        drop(state);
        job();
        last_job = Instant::now();

        state = lock(&STATE);
        state.last_start.take_if(|latest| Some(*latest) == start);
        state.running_jobs -= 1;
        state.ended_jobs += 1;
        UNFINISHED.fetch_sub(1, SeqCst);
        CHANGED.notify_all();
    }
    state.threads -= 1;
}

/// Gives the jobs that have been handed over a moment to end.
#[inline]
pub(super) fn wait_for_jobs() {
    if has_jobs() && !IS_CALLBACK_THREAD.get() {
        wait_for_unfinished_jobs();
    }
}

#[cold]
fn wait_for_unfinished_jobs() {
    let mut state = lock(&STATE);
    let goal = state.ended_jobs + UNFINISHED.load(SeqCst);
    state.due_jobs = goal;
    let timeout = state.timeout;
    let woken = CHANGED.wait_timeout_while(state, timeout, |state| state.ended_jobs < goal);
    let (mut state, result) = woken.unwrap_or_else(PoisonError::into_inner);
    state.timeout = if result.timed_out() {
        (timeout / BACK_OFF_FACTOR).max(SHORTEST_WAIT)
    } else {
        (timeout * RECOVERY_FACTOR).min(LONGEST_WAIT)
    };
}

/// Lets the jobs end before the driver is torn down. Later callbacks are not diverted.
extern "C" fn before_exit() {
    let was_closed = IS_CLOSED.swap(true, SeqCst);
    if was_closed || IS_CALLBACK_THREAD.get() {
        return;
    }
    let is_overdue = |state: &mut State| state.ended_jobs < state.due_jobs;
    let woken = CHANGED.wait_timeout_while(lock(&STATE), EXIT_TIMEOUT, is_overdue);
    let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
    state.timeout = LONGEST_WAIT;
    drop(state);
    wait_for_jobs();
}

/// Forgets the thread and its jobs in the child of a `fork`. It waits for no lock.
pub(super) fn after_fork() {
    UNFINISHED.store(0, SeqCst);
    match STATE.try_lock() {
        Ok(mut state) => {
            std::mem::forget(std::mem::take(&mut state.jobs));
            state.due_jobs = 0;
            state.threads = 0;
            state.running_jobs = 0;
            state.last_start = None;
        }
        Err(_) => IS_CLOSED.store(true, SeqCst),
    }
}

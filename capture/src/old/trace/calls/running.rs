//! The commands that have not been seen to end.
//!
//! We hold each one's event, and look at the oldest whenever the application waits, and now and then when it enqueues.
//! Callbacks would cost more, and can come after the application has exited. Where the application may never look
//! again, and our events would keep its objects alive or pile up, a thread of ours looks.

use crate::lock;
use crate::old::capture::snapshot::patience::is_in_callback;
use crate::old::entry::Handle;
use crate::old::entry::call::{guarded, out};
use crate::old::entry::driver::About;
use crate::old::entry::table::cl;
use crate::old::os;
use crate::old::trace::{self, Tracer};
use clreplay_wire::old_trace::Record;
use opencl_sys::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Mutex, Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(1);
/// How many pauses an exit waits for our thread, which may be inside a destructor of the application's.
const PAUSES_AT_EXIT: usize = 1000;

#[derive(Default)]
pub struct State {
    /// For each queue, the enqueue number and event of its commands, oldest first.
    queues: Mutex<BTreeMap<Handle, VecDeque<(u64, Handle)>>>,
    /// It includes those that a thread has taken out to look at.
    count: AtomicU64,
    /// How many callbacks of each event have not returned. Asking about the event could wait for them.
    callbacks: Mutex<BTreeMap<Handle, i64>>,
    has_destructors: AtomicBool,
    watcher: OnceLock<Option<Thread>>,
    is_watcher_looking: AtomicBool,
    is_exiting: AtomicBool,
}

/// Takes over a reference to the event.
pub fn add(tracer: &Tracer, queue: Handle, enqueue: u64, event: Handle) {
    let state = &tracer.state.running;
    // An earlier event with this handle may have been released with a callback that was never called.
    lock(&state.callbacks).remove(&event);
    state.count.fetch_add(1, Relaxed);
    lock(&state.queues)
        .entry(queue)
        .or_default()
        .push_back((enqueue, event));
    // Only now, so that the handler runs before any of the driver's.
    static AT_EXIT: Once = Once::new();
    AT_EXIT.call_once(|| os::at_exit(at_exit));
}

pub fn holds(tracer: &Tracer, event: Handle) -> bool {
    lock(&tracer.state.running.queues)
        .values()
        .flatten()
        .any(|command| command.1 == event)
}

pub fn count_callback(tracer: &Tracer, event: Handle, change: i64) {
    let mut callbacks = lock(&tracer.state.running.callbacks);
    let count = callbacks.remove(&event).unwrap_or(0) + change;
    callbacks.extend((count > 0).then_some((event, count)));
}

pub fn expect_destructor(tracer: &Tracer) {
    tracer.state.running.has_destructors.store(true, Relaxed);
}

/// Follows the release of something that our events may keep alive.
pub fn released(tracer: &'static Tracer) {
    if tracer.state.running.has_destructors.load(Relaxed) {
        wake_watcher(tracer);
    }
}

/// Reports the commands of each queue that come before the first that has not ended.
pub fn collect(tracer: &'static Tracer) {
    if is_in_callback() {
        wake_watcher(tracer)
    } else {
        look(tracer, false)
    }
}

fn wake_watcher(tracer: &'static Tracer) {
    let state = &tracer.state.running;
    if state.count.load(Relaxed) == 0 {
        return;
    }
    let spawn = || {
        thread::Builder::new()
            .name("clreplay".into())
            .spawn(move || guarded(|| watch(tracer)))
    };
    let watcher = state
        .watcher
        .get_or_init(|| Some(os::without_signals(spawn).ok()?.thread().clone()));
    watcher.iter().for_each(Thread::unpark);
}

fn watch(tracer: &Tracer) {
    let state = &tracer.state.running;
    loop {
        let start = Instant::now();
        state.is_watcher_looking.store(true, SeqCst);
        if state.is_exiting.load(SeqCst) {
            return state.is_watcher_looking.store(false, SeqCst);
        }
        look(tracer, true);
        state.is_watcher_looking.store(false, SeqCst);
        // However many commands there are, looking takes a small part of a core.
        thread::sleep((10 * start.elapsed()).clamp(PAUSE, 200 * PAUSE));
        if state.count.load(Relaxed) == 0 {
            thread::park();
        }
    }
}

extern "C" fn at_exit() {
    guarded(|| {
        let Some(tracer) = trace::running() else {
            return;
        };
        let state = &tracer.state.running;
        // Our thread must be out of the driver before that is taken down.
        state.is_exiting.store(true, SeqCst);
        (0..PAUSES_AT_EXIT)
            .take_while(|_| state.is_watcher_looking.load(SeqCst))
            .for_each(|_| thread::sleep(PAUSE));
        if !is_in_callback() {
            // An application may exit as soon as its last callback has told it to.
            lock(&state.callbacks).clear();
            look(tracer, true);
        }
    });
}

/// With `all`, it also looks behind a command that has not ended.
fn look(tracer: &Tracer, all: bool) {
    let queues = &tracer.state.running.queues;
    // Taken out, so that no lock is held while the driver is asked.
    let mut taken = std::mem::take(&mut *lock(queues));
    for commands in taken.values_mut() {
        while commands
            .front()
            .is_some_and(|&command| report_if_ended(tracer, command))
        {
            commands.pop_front();
        }
        if all {
            commands.retain(|&command| !report_if_ended(tracer, command));
        }
    }
    for (queue, mut older) in taken
        .into_iter()
        .filter(|(_, commands)| !commands.is_empty())
    {
        let mut queues = lock(queues);
        older.extend(queues.remove(&queue).unwrap_or_default());
        queues.insert(queue, older);
    }
}

fn report_if_ended(tracer: &Tracer, (enqueue, event): (u64, Handle)) -> bool {
    let has_callback = lock(&tracer.state.running.callbacks).contains_key(&event);
    let is_running = |state| state as i32 > CL_COMPLETE;
    if has_callback
        || About::Event(event)
            .uint(CL_EVENT_COMMAND_EXECUTION_STATUS)
            .is_ok_and(is_running)
    {
        return false;
    }
    let [queued, start, end] = [
        CL_PROFILING_COMMAND_QUEUED,
        CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END,
    ]
    .map(|name| {
        let mut time = 0u64;
        // SAFETY: we hold the event, and there is room for a `cl_ulong`.
        unsafe { cl::clGetEventProfilingInfo(event, name, size_of::<u64>(), out(&mut time), 0) };
        time
    });
    tracer.emit(&Record::Ended {
        enqueue,
        queued,
        start,
        end,
    });
    tracer.state.running.count.fetch_sub(1, Relaxed);
    // SAFETY: this is our own reference.
    unsafe { cl::clReleaseEvent(event) };
    true
}

//! Diverts the application's event callbacks to a thread of ours, while we wait for the driver.
//!
//! A callback may block, on a lock that the enqueueing thread holds for example. That is harmless
//! until we wait inside that thread's call. Then the callback has taken a thread that the driver
//! needs for our reads, or the driver runs it on the waiting thread itself. Our waiting also makes
//! commands end early, and drivers run the callback of an ended command inside
//! `clSetEventCallback`, under whatever locks its caller holds.
//!
//! OpenCL lets a callback run on any thread, at any time after its event's change. So in these
//! cases the driver gets its thread back at once, and the [callback thread](super::callback_thread)
//! makes the call.

use super::callback_thread;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// How many [`Diversion`]s exist.
static DIVERSIONS: AtomicUsize = AtomicUsize::new(0);
/// Whether there has been one, so that an event may have ended because we waited for it.
static HAS_WAITED: AtomicBool = AtomicBool::new(false);
/// Whether the application has waited for commands itself since the last one began.
static APPLICATION_HAS_WAITED: AtomicBool = AtomicBool::new(false);
/// How many callbacks are running that were not diverted.
static UNDIVERTED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether this thread is inside a callback that was not diverted.
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    /// Whether this thread is inside `clSetEventCallback`.
    static IS_REGISTERING: Cell<bool> = const { Cell::new(false) };
    /// Whether the driver has called back on this thread, and the call was diverted.
    static HAS_DIVERTED: Cell<bool> = const { Cell::new(false) };
}

/// While one of these exists, event callbacks are diverted.
pub struct Diversion(());

impl Diversion {
    pub fn begin() -> Diversion {
        DIVERSIONS.fetch_add(1, SeqCst);
        HAS_WAITED.store(true, SeqCst);
        APPLICATION_HAS_WAITED.store(false, SeqCst);
        Diversion(())
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        DIVERSIONS.fetch_sub(1, SeqCst);
    }
}

/// Marks this thread as lent by the driver to a callback, until it is dropped.
pub(super) struct InCallback {
    was_in_callback: bool,
}

impl InCallback {
    /// Enters a callback that cannot be diverted.
    pub(super) fn enter() -> InCallback {
        UNDIVERTED.fetch_add(1, SeqCst);
        InCallback {
            was_in_callback: IN_CALLBACK.replace(true),
        }
    }

    /// Enters an event's callback, or returns `None` if it is to be diverted.
    pub(super) fn enter_unless_diverted() -> Option<InCallback> {
        // A callback is counted before it looks for a diversion, and a diversion begins before its
        // owner looks for callbacks. So at least one of the two sees the other.
        let entered = InCallback::enter();
        let is_early_by_our_doing = IS_REGISTERING.get() && HAS_WAITED.load(SeqCst);
        // It must not pass callbacks that were diverted before it.
        if DIVERSIONS.load(SeqCst) == 0 && !is_early_by_our_doing && !callback_thread::has_jobs() {
            return Some(entered);
        }
        HAS_DIVERTED.set(true);
        None
    }
}

impl Drop for InCallback {
    fn drop(&mut self) {
        IN_CALLBACK.set(self.was_in_callback);
        UNDIVERTED.fetch_sub(1, SeqCst);
    }
}

/// Returns whether the driver has lent this thread to a callback of the application's.
///
/// It may have an event locked meanwhile, or need the thread to end commands. So we must neither
/// wait for events nor ask about them.
pub fn is_in_callback() -> bool {
    IN_CALLBACK.get()
}

/// Returns whether that is so of any thread. The driver may then be stuck until the application
/// lets the callback return.
pub fn is_callback_running() -> bool {
    UNDIVERTED.load(SeqCst) > 0
}

/// Runs `register`, which forwards a call of `clSetEventCallback`.
pub(super) fn register_callback(register: impl FnOnce()) {
    let was_registering = IS_REGISTERING.replace(true);
    // Only an application that has waited can know that the event has ended, and so expect the
    // callback to have run when the call returns.
    if APPLICATION_HAS_WAITED.load(SeqCst) {
        with_its_callbacks(register);
    } else {
        register();
    }
    IS_REGISTERING.set(was_registering);
}

/// Runs `forward`, which forwards a call of the application's. Callbacks that the driver meant to
/// run inside that call get a moment to do so.
pub fn with_its_callbacks(forward: impl FnOnce()) {
    let had_diverted = HAS_DIVERTED.replace(false);
    forward();
    if HAS_DIVERTED.replace(had_diverted) && !is_in_callback() {
        callback_thread::wait_for_jobs();
    }
}

/// Must be called once the application has waited for commands. Some drivers have run those
/// commands' callbacks by then, so the diverted ones get a moment too.
#[inline]
pub fn after_application_waited() {
    if HAS_WAITED.load(SeqCst) && !is_in_callback() {
        APPLICATION_HAS_WAITED.store(true, SeqCst);
        callback_thread::wait_for_jobs();
    }
}

/// Forgets the parent's threads in the child of a `fork`.
pub(super) fn after_fork() {
    DIVERSIONS.store(0, SeqCst);
    HAS_WAITED.store(false, SeqCst);
    UNDIVERTED.store(usize::from(is_in_callback()), SeqCst);
    callback_thread::after_fork();
}

//! Threads of ours inside an application. None receives its signals, except in its callbacks.
//!
//! `std::thread` would not do. Its threads take the dynamic linker's lock as they start, and the
//! application's thread holds that if it calls OpenCL from a library's constructor.

use super::limits::has_memory_limit;
use crate::mutex::lock;
use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::{io, mem, ptr};

/// Starts a thread that nobody waits for. `work` must not panic.
pub fn spawn_detached(name: &'static CStr, work: fn()) -> io::Result<()> {
    extern "C" fn thread_main(work: *mut c_void) -> *mut c_void {
        // SAFETY: the argument was made from such a function.
        let work = unsafe { mem::transmute::<*mut c_void, fn()>(work) };
        work();
        ptr::null_mut()
    }
    // SAFETY: the argument is what `thread_main` expects. The thread's handle is valid until it is
    // detached.
    unsafe {
        let thread = start(thread_main, work as *mut c_void)?;
        libc::pthread_setname_np(thread, name.as_ptr());
        libc::pthread_detach(thread);
    }
    Ok(())
}

/// Runs `work` on this thread and on up to `helpers` others at once, and returns all the results.
pub fn run_with_helpers<T: Send>(helpers: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    let outcomes = Mutex::new(Vec::new());
    let task = || {
        let outcome = catch_unwind(AssertUnwindSafe(&work));
        lock(&outcomes).push(outcome);
    };
    run_on_new_threads(helpers, &task, |_| task());
    let outcomes = mem::take(&mut *lock(&outcomes));
    let result = |outcome: Result<T, _>| outcome.unwrap_or_else(|panic| resume_unwind(panic));
    outcomes.into_iter().map(result).collect()
}

/// Runs `aside` on another thread while `work` runs on this one, and returns both results. Where no
/// thread can be had, they run one after the other.
pub fn run_beside<A: Send, T>(
    aside: impl FnOnce() -> A + Send,
    work: impl FnOnce() -> T,
) -> (A, T) {
    let aside = Mutex::new(Some(aside));
    let outcome = Mutex::new(None);
    let run_once = || {
        if let Some(aside) = lock(&aside).take() {
            *lock(&outcome) = Some(catch_unwind(AssertUnwindSafe(aside)));
        }
    };
    let result = run_on_new_threads(1, &run_once, |_| work());
    run_once();

    let outcome = lock(&outcome).take().expect("it has run");
    (outcome.unwrap_or_else(|panic| resume_unwind(panic)), result)
}

/// The work of a thread that is waited for. It does not panic.
pub(super) type Task<'a> = &'a (dyn Fn() + Sync);

/// Runs a task on up to `count` new threads while `meanwhile` runs on this one, and waits for them.
/// `meanwhile` is told how many there are.
pub(super) fn run_on_new_threads<T>(
    count: usize,
    task: Task,
    meanwhile: impl FnOnce(usize) -> T,
) -> T {
    extern "C" fn thread_main(task: *mut c_void) -> *mut c_void {
        // SAFETY: the argument points to a task, which outlives the thread.
        let task = unsafe { *task.cast::<Task>() };
        task();
        ptr::null_mut()
    }
    let count = if count > 0 && has_memory_limit() {
        0
    } else {
        count
    };
    let argument = ptr::from_ref(&task).cast_mut().cast();
    // SAFETY: the argument is what `thread_main` expects, and each thread is joined before we return.
    let start_one = |_| unsafe { start(thread_main, argument) }.ok().map(Joined);
    let threads: Vec<Joined> = (0..count).map_while(start_one).collect();
    let result = meanwhile(threads.len());
    drop(threads);
    result
}

/// A thread that is waited for when this is dropped.
struct Joined(libc::pthread_t);

impl Drop for Joined {
    fn drop(&mut self) {
        // SAFETY: the thread has been started, and is joined once.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// # Safety
/// `main` may be called with `argument` on another thread.
unsafe fn start(
    main: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
) -> io::Result<libc::pthread_t> {
    let mut thread = 0;
    // SAFETY: as the caller promises.
    let create = || unsafe { libc::pthread_create(&mut thread, ptr::null(), main, argument) };
    match without_signals(create) {
        0 => Ok(thread),
        errno => Err(io::Error::from_raw_os_error(errno)),
    }
}

/// The signals that a thread brings on itself. They would kill the process if they were blocked, and
/// an application's callback may fault on purpose, as code under a garbage collector does.
const FAULTS: [libc::c_int; 6] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
];

/// The signals that a thread blocks.
#[derive(Clone, Copy)]
pub struct SignalMask(libc::sigset_t);

impl SignalMask {
    pub fn of_this_thread() -> SignalMask {
        // SAFETY: the set is plain data that outlives the call, and the mask is not changed.
        unsafe {
            let mut mask = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
            SignalMask(mask)
        }
    }

    /// Runs `work` on this thread with these signals blocked, and no others.
    pub fn apply_during(&self, work: impl FnOnce()) {
        let previous = SignalMask::of_this_thread();
        self.apply();
        work();
        previous.apply();
    }

    fn apply(&self) {
        // SAFETY: the set outlives the call.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

/// Runs `work` with every signal blocked that is no fault. So are the threads that it starts.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data that outlive the calls.
    let previous = unsafe {
        let mut all = mem::zeroed();
        let mut previous = mem::zeroed();
        libc::sigfillset(&mut all);
        for fault in FAULTS {
            libc::sigdelset(&mut all, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut previous);
        previous
    };
    // A new thread inherits the mask of the one that starts it.
    let result = work();
    // SAFETY: this is the mask that the thread had.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &previous, ptr::null_mut()) };
    result
}

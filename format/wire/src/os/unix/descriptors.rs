//! Using files from inside an application, without a descriptor that it could see.
//!
//! The application may close, replace or use up any descriptor, on any thread and at any moment.
//! So we keep none, and open files on a short-lived thread that has a table of its own.

use super::limits::has_memory_limit;
use std::ffi::{c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{mem, ptr};

/// The work of a thread, which does not panic.
type Task<'a> = &'a mut (dyn FnMut() + Send);

/// Runs `work`, which opens files and closes them again, and waits for its result.
///
/// No open file may pass into the work or out of it, and it must not call OpenCL. Mappings may.
/// Where no thread can be had, or the system gives it no table, the files are among the
/// application's for as long as the work takes.
pub fn with_own_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let mut work = Some(work);
    let mut outcome = None;
    let mut task = || outcome = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    if has_memory_limit() || !run_on_new_thread(&mut task) {
        task();
    }
    let outcome = outcome.expect("the task has run once");
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Runs a task to its end on a new thread. Returns false if that cannot be started.
///
/// `std::thread` would not do. Its threads take the dynamic linker's lock as they start, and the
/// waiting thread holds that if the application calls OpenCL from a library's constructor.
fn run_on_new_thread(mut task: Task) -> bool {
    let argument = ptr::from_mut(&mut task).cast();
    let mut thread = mem::MaybeUninit::uninit();
    // SAFETY: the argument is what `thread_main` expects, and outlives the thread.
    let status = without_signals(|| unsafe {
        libc::pthread_create(thread.as_mut_ptr(), ptr::null(), thread_main, argument)
    });
    if status != 0 {
        return false;
    }
    // SAFETY: the thread has been started, and is joined once.
    unsafe { libc::pthread_join(thread.assume_init(), ptr::null_mut()) };
    true
}

extern "C" fn thread_main(task: *mut c_void) -> *mut c_void {
    // This gives the thread a copy of the process's table, and empties the copy.
    // SAFETY: no other thread is affected, and the task brings no descriptor.
    unsafe {
        libc::syscall(
            libc::SYS_close_range,
            0,
            c_uint::MAX,
            libc::CLOSE_RANGE_UNSHARE,
        )
    };
    // SAFETY: `run_on_new_thread` passes a task, and leaves it alone until we have ended.
    let task = unsafe { &mut *task.cast::<Task>() };
    task();
    ptr::null_mut()
}

/// Runs `spawn` so that the threads that it starts never receive the application's signals.
pub fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data that outlive the calls.
    let previous = unsafe {
        let mut all = mem::zeroed();
        let mut previous = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut previous);
        previous
    };
    // A new thread inherits the mask of the one that starts it.
    let spawned = spawn();
    // SAFETY: this is the mask that the thread had.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &previous, ptr::null_mut()) };
    spawned
}

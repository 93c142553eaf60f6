//! Using files from inside an application, without a descriptor that it could see.
//!
//! The application may close, replace or use up any descriptor, on any thread and at any moment.
//! So we keep none, and open files on a short-lived thread that has a table of its own.

use super::threads::{run_beside, run_on_new_threads};
use crate::mutex::lock;
use std::ffi::c_uint;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

/// Runs `work`, which opens files and closes them again, and waits for its result.
///
/// No open file may pass into the work or out of it, and it must not call OpenCL. Mappings may.
/// Where no thread can be had, or the system gives it no table, the files are among the
/// application's for as long as the work takes.
pub fn with_own_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let caller = current_thread();
    let privately = || {
        if current_thread() != caller {
            leave_the_process_descriptors();
        }
        work()
    };
    run_beside(privately, || ()).0
}

fn current_thread() -> libc::pthread_t {
    // SAFETY: the call has no precondition.
    unsafe { libc::pthread_self() }
}

/// Whose table of descriptors the thread has that holds this.
#[derive(Clone, Copy)]
pub struct Descriptors {
    are_own: bool,
    /// It tells of one thread, and so must stay there.
    thread: PhantomData<*const ()>,
}

impl Descriptors {
    /// Those of any thread that may call OpenCL.
    pub const APPLICATIONS: Descriptors = Descriptors {
        are_own: false,
        thread: PhantomData,
    };

    /// Does what [`with_own_descriptors`] does, without another thread if this one will do.
    pub fn with_own<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        if self.are_own {
            work()
        } else {
            with_own_descriptors(work)
        }
    }
}

/// Runs `work` on up to `count` new threads with descriptors of their own, while this thread runs
/// `lead`, which is told how many there are. `work` must not call OpenCL, and must end once `lead`
/// has returned or panicked.
pub fn lead_file_threads<T>(
    count: usize,
    work: impl Fn(Descriptors) + Sync,
    lead: impl FnOnce(usize) -> T,
) -> T {
    let first_panic = Mutex::new(None);
    let task = || {
        leave_the_process_descriptors();
        let descriptors = Descriptors {
            are_own: true,
            thread: PhantomData,
        };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(descriptors))) {
            lock(&first_panic).get_or_insert(panic);
        }
    };
    let result = run_on_new_threads(count, &task, lead);
    match lock(&first_panic).take() {
        Some(panic) => resume_unwind(panic),
        None => result,
    }
}

/// Gives this thread a copy of the process's table of descriptors, and empties the copy.
fn leave_the_process_descriptors() {
    let flags = libc::CLOSE_RANGE_UNSHARE;
    // SAFETY: no other thread is affected, and this one has no use for those descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, 0, c_uint::MAX, flags) };
}

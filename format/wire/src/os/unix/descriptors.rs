//! Using files from inside an application, without a descriptor that it could see.
//!
//! The application may close, replace or use up any descriptor, on any thread and at any moment.
//! So we keep none, and open files on a short-lived thread that has a table of its own.

use super::threads::run_on_new_threads;
use crate::mutex::lock;
use std::ffi::c_uint;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

/// Runs `work`, which opens files and closes them again, and waits for its result.
///
/// No open file may pass into the work or out of it, and it must not call OpenCL. Mappings may.
/// Where no thread can be had, or the system gives it no table, the files are among the
/// application's for as long as the work takes.
pub fn with_own_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let work = Mutex::new(Some(work));
    let outcome = Mutex::new(None);
    let run_once = || {
        if let Some(work) = lock(&work).take() {
            *lock(&outcome) = Some(catch_unwind(AssertUnwindSafe(work)));
        }
    };
    let run_privately = || {
        leave_the_process_descriptors();
        run_once();
    };
    run_on_new_threads(1, &run_privately, || {});
    run_once();

    let outcome = lock(&outcome).take().expect("the work has run");
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Gives this thread a copy of the process's table of descriptors, and empties the copy.
fn leave_the_process_descriptors() {
    let flags = libc::CLOSE_RANGE_UNSHARE;
    // SAFETY: no other thread is affected, and this one has no use for those descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, 0, c_uint::MAX, flags) };
}

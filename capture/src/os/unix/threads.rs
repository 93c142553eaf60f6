//! Running our code on the application's threads, and beside them, without its noticing.

use std::ffi::c_int;
use std::{mem, ptr};

const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
}

/// Returns the number by which the system and its debuggers know this thread.
pub fn thread_id() -> u32 {
    // SAFETY: the call has no precondition.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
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

/// A guard that keeps this thread from being cancelled until it is dropped.
///
/// Our waits and writes would act on a `pthread_cancel`, and Rust's frames cannot be unwound by it.
pub struct Uncancelled {
    previous_state: c_int,
}

impl Uncancelled {
    pub fn new() -> Uncancelled {
        let mut previous_state = 0;
        // SAFETY: the place for the state outlives the call.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut previous_state) };
        Uncancelled { previous_state }
    }
}

impl Drop for Uncancelled {
    fn drop(&mut self) {
        // SAFETY: this is the state that the thread had.
        unsafe { pthread_setcancelstate(self.previous_state, &mut 0) };
    }
}

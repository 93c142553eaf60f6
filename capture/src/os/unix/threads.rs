//! Running our code on the application's threads, and beside them, without its noticing.

use std::ffi::c_int;

const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
}

/// Returns the number by which the system and its debuggers know this thread.
pub fn thread_id() -> u32 {
    // SAFETY: the call has no precondition.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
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

/// A guard that gives `errno` its present value again when it is dropped.
pub struct KeptErrno(c_int);

impl KeptErrno {
    #[inline]
    pub fn new() -> KeptErrno {
        // SAFETY: each thread has its own `errno`.
        KeptErrno(unsafe { *libc::__errno_location() })
    }
}

impl Drop for KeptErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: each thread has its own `errno`.
        unsafe { *libc::__errno_location() = self.0 };
    }
}

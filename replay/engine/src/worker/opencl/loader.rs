//! The loader's own functions, and turning what any call returns into a [`ClError`].

use crate::worker::failure::{Call, ClError};
use opencl3::error_codes::{CL_INVALID_OPERATION, CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use std::ffi::{CString, c_int, c_void};

/// The error code that stands for a function which the loader or the platform does not have.
pub(super) const MISSING_FUNCTION: i32 = CL_INVALID_OPERATION;

/// Returns whether this machine has an OpenCL loader.
pub(super) fn is_installed() -> bool {
    cl3::load_library().is_ok()
}

/// Returns the loader's functions. Each returns `None` if the loader is too old to have it.
///
/// # Safety
///
/// `cl3` declares these functions as safe, though they take raw pointers. The caller must keep
/// OpenCL's rules for each one that it calls.
pub(super) unsafe fn functions() -> &'static cl3::OpenClRuntime {
    let loaded = cl3::load_library().as_ref();
    loaded.expect("a device was found through the loader")
}

/// Checks the status that a function has returned, which is `None` if there is no such function.
pub(super) fn check(call: Call, status: Option<i32>) -> Result<(), ClError> {
    match status.unwrap_or(MISSING_FUNCTION) {
        CL_SUCCESS => Ok(()),
        code => Err(call.failed_with(code)),
    }
}

/// Returns a function that adds the call to an error of `opencl3`, for use with `map_err`.
pub(super) fn error_of<E: Into<opencl3::error_codes::ClError>>(
    call: Call,
) -> impl Fn(E) -> ClError {
    move |error| match error.into().0 {
        DLOPEN_FUNCTION_NOT_AVAILABLE => call.failed_with(MISSING_FUNCTION),
        code => call.failed_with(code),
    }
}

/// Returns the text as C would read it: up to its first NUL.
pub(super) fn c_string(text: &str) -> CString {
    let before_nul = text.split('\0').next().unwrap_or_default();
    CString::new(before_nul).unwrap_or_default()
}

/// Writes out what kernels have printed. Drivers print through the C library's buffers.
pub(in crate::worker) fn flush_printf() {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: NULL stands for every open stream.
    unsafe { fflush(std::ptr::null_mut()) };
}

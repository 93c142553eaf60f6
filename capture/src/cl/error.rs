//! The failure of a call of ours.

use crate::api::names;
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS};

/// How often a call is made before a shortage is believed.
const ATTEMPTS: usize = 3;

/// What we were doing, usually a function's name, and the status with which it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {}", names::status(*status))]
pub struct Error {
    pub call: &'static str,
    pub status: i32,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Turns a call's status into a `Result`.
pub fn check(call: &'static str, status: i32) -> Result<()> {
    if status == CL_SUCCESS {
        Ok(())
    } else {
        Err(Error { call, status })
    }
}

/// Returns whether a status tells of a shortage, which may pass, and not of a wrong argument.
pub(super) fn is_shortage(status: i32) -> bool {
    matches!(status, CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY)
}

/// Makes a call, and repeats it after a shortage. It is for calls whose failure the application
/// would feel.
pub(super) fn retrying(mut call: impl FnMut() -> i32) -> i32 {
    for _ in 0..ATTEMPTS {
        let status = call();
        if !is_shortage(status) {
            return status;
        }
    }
    CL_OUT_OF_RESOURCES
}

//! Questions about a program and its builds.

use super::error::{Result, check};
use super::info::{BuildOf, Info};
use crate::api::{DeviceRef, Handle, ProgramRef, Ref};
use opencl_sys::*;

impl<'a> ProgramRef<'a> {
    pub fn devices(self) -> Result<Vec<DeviceRef<'a>>> {
        let handles: Vec<Handle> = self.list(CL_PROGRAM_DEVICES)?;
        // SAFETY: a program keeps its context alive, and that its devices.
        let alive = |handle| unsafe { Ref::assume_alive(handle) };
        Ok(handles.into_iter().map(alive).collect())
    }

    /// Returns the binary for each of the program's devices, which is empty where it has none.
    pub fn binaries(self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.words(CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.iter().map(|&size| vec![0; size as usize]).collect();
        let place_of = |binary: &mut Vec<u8>| match binary.len() {
            0 => 0,
            _ => binary.as_mut_ptr() as usize,
        };
        let mut places: Vec<usize> = binaries.iter_mut().map(place_of).collect();
        let size = size_of_val(places.as_slice());
        let value = places.as_mut_ptr() as usize;
        // SAFETY: each place is NULL, or has room for the size that the driver gave.
        let status = unsafe { self.ask(CL_PROGRAM_BINARIES, size, value, 0) };
        check(Self::FUNCTION, status)?;
        Ok(binaries)
    }
}

impl BuildOf<'_> {
    /// Returns the `cl_build_status`.
    pub fn status(self) -> Result<i32> {
        self.value(CL_PROGRAM_BUILD_STATUS)
    }

    /// Returns the compiler's log, unless that is blank or cannot be had.
    pub fn log(self) -> Option<String> {
        let log = self.text(CL_PROGRAM_BUILD_LOG).ok()?;
        (!log.trim().is_empty()).then_some(log)
    }
}

/// Returns whether the status of a build, a compilation or a link shows that the compiler ran, so
/// that the program is valid and has a log.
pub fn compiler_ran(status: i32) -> bool {
    matches!(
        status,
        CL_SUCCESS
            | CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE
            | CL_INVALID_BUILD_OPTIONS
            | CL_INVALID_COMPILER_OPTIONS
            | CL_INVALID_LINKER_OPTIONS
    )
}

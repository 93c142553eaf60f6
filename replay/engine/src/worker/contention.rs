//! The failures that other workers on the same machine could have caused.

use super::failure::{Cause, ProcessEnd, Stage};
use super::placement::may_be_lack_of_room;
use crate::os;
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};

/// Returns whether a failure may come from a want of time, of memory or of the device itself.
///
/// A kernel's own crash does not. A second attempt would only give a race a chance to pass.
pub(super) fn may_be_contention(cause: &Cause) -> bool {
    match cause {
        // A device may take one process at a time, and a disk may be full of others' outputs.
        Cause::TimedOut { .. }
        | Cause::DeviceUnopened(_)
        | Cause::WorkerUnavailable(_)
        | Cause::DeviceGone
        | Cause::Unreadable(_) => true,
        // NVIDIA's driver reports a kernel's bad address as a want of resources.
        Cause::KernelFailed(code) => {
            matches!(
                *code,
                CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY
            )
        }
        Cause::Compiler { code, .. } => matches!(
            *code,
            CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES
        ),
        Cause::WorkerEnded { how, during } => {
            // A compiler aborts when it gets no memory.
            let is_before_kernel = matches!(during, Stage::Checking | Stage::Building);
            is_before_kernel || *how == ProcessEnd::Killed(os::OUT_OF_MEMORY_SIGNAL.into())
        }
        _ => may_be_lack_of_room(cause),
    }
}

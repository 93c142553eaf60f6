//! What it means when memory cannot be copied to a device or back.

use crate::worker::failure::{Cause, ClError, Refusal};
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY};

/// Returns the cause for a failed copy. Many drivers allocate memory only when it is first used, so
/// this is where they run out. Any other error is a fault, often one that the kernel has caused.
pub(super) fn explain_copy(error: ClError) -> Cause {
    match error.code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            Cause::refused(Refusal::FirstUse, error)
        }
        _ => Cause::CopyFailed(error),
    }
}

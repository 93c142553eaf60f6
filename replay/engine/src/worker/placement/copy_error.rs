//! What it means when memory cannot be had, or be copied to a device or back.

use crate::worker::failure::{Cause, ClError, Feature, Refusal};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};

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

/// Returns whether a run that failed before its kernel started might succeed with more free memory.
pub(in crate::worker) fn may_be_lack_of_room(cause: &Cause) -> bool {
    match cause {
        Cause::Refused {
            request: Refusal::Allocation(_),
            ..
        }
        | Cause::Lacks {
            feature: Feature::FreeMemory,
            ..
        } => true,
        Cause::Refused { error, .. } | Cause::CopyFailed(error) | Cause::NotCreated(error) => {
            matches!(
                error.code,
                CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES
            )
        }
        _ => false,
    }
}

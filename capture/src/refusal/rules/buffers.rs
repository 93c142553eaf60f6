//! The size of a new buffer or allocation, and the place of a sub-buffer.

use crate::refusal::reason::{NO_STATUS, Reason};
use opencl_sys::*;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BufferReason {
    #[error("the size is 0")]
    Empty,
    #[error("{size} bytes, where the device allows {most} (CL_DEVICE_MAX_MEM_ALLOC_SIZE)")]
    TooLarge { size: u64, most: u64 },
    #[error("`buffer_create_type` is {0:#x}, and must be CL_BUFFER_CREATE_TYPE_REGION")]
    CreateType(u32),
    #[error("`buffer_create_info` is NULL")]
    NoRegion,
    #[error("{size} bytes at origin {origin} end past the {parent} bytes of the buffer")]
    PastParent { origin: u64, size: u64, parent: u64 },
    #[error(
        "the origin {origin} is not a multiple of {alignment} bytes (CL_DEVICE_MEM_BASE_ADDR_ALIGN \
         is {} bits)", alignment * u64::from(u8::BITS)
    )]
    Misaligned { origin: u64, alignment: u64 },
}

impl Reason for BufferReason {
    fn statuses(&self) -> &'static [i32] {
        use BufferReason::*;
        match self {
            Empty => &[CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, NO_STATUS],
            TooLarge { .. } => &[
                CL_INVALID_BUFFER_SIZE,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                CL_OUT_OF_HOST_MEMORY,
                CL_OUT_OF_RESOURCES,
                NO_STATUS,
            ],
            CreateType(_) | NoRegion => &[CL_INVALID_VALUE],
            PastParent { .. } => &[CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE],
            Misaligned { .. } => &[CL_MISALIGNED_SUB_BUFFER_OFFSET],
        }
    }
}

/// Checks the size of new memory against the `most` that may be allocated.
pub fn check_size(size: u64, most: Option<u64>) -> Option<BufferReason> {
    match (size, most) {
        (0, _) => Some(BufferReason::Empty),
        (_, Some(most)) if size > most => Some(BufferReason::TooLarge { size, most }),
        _ => None,
    }
}

/// Checks the origin and the size of a sub-buffer, whose parent has `parent` bytes.
pub fn check_region(
    create_type: u32,
    region: Option<[u64; 2]>,
    parent: u64,
) -> Option<BufferReason> {
    if create_type != CL_BUFFER_CREATE_TYPE_REGION {
        return Some(BufferReason::CreateType(create_type));
    }
    let Some([origin, size]) = region else {
        return Some(BufferReason::NoRegion);
    };
    if origin.saturating_add(size) > parent {
        return Some(BufferReason::PastParent {
            origin,
            size,
            parent,
        });
    }
    check_size(size, None)
}

/// Checks where a sub-buffer starts against a device's alignment, in bytes.
pub fn check_alignment(origin: u64, alignment: u64) -> Option<BufferReason> {
    let is_misaligned = alignment > 0 && !origin.is_multiple_of(alignment);
    is_misaligned.then_some(BufferReason::Misaligned { origin, alignment })
}

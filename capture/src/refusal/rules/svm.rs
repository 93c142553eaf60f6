//! Allocating SVM and USM, and the commands that use it.

use super::flags;
use crate::refusal::reason::{NO_STATUS, Reason};
use opencl_sys::*;
use std::ops::Range;

/// Each flag of `clSVMAlloc` that needs a capability of the device, with that capability.
const CAPABILITY_OF_FLAG: [(u64, u64); 2] = [
    (
        CL_MEM_SVM_FINE_GRAIN_BUFFER,
        CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    ),
    (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS),
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SvmReason {
    #[error("the device has no SVM (CL_DEVICE_SVM_CAPABILITIES)")]
    Unsupported,
    #[error("the device does not offer {} (CL_DEVICE_SVM_CAPABILITIES)", flags::words(*.0))]
    NotOffered(u64),
    #[error("CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER")]
    AtomicsWithoutFineGrain,
    #[error("the alignment {0} is not a power of two")]
    Alignment(u32),
    #[error(
        "{size} bytes at offset {offset} end past the {capacity} bytes of the allocation that \
         `{parameter}` points into"
    )]
    PastEnd {
        parameter: &'static str,
        offset: u64,
        size: u64,
        capacity: u64,
    },
}

impl Reason for SvmReason {
    fn statuses(&self) -> &'static [i32] {
        use SvmReason::*;
        match self {
            Unsupported => &[CL_INVALID_OPERATION, NO_STATUS],
            NotOffered(_) | AtomicsWithoutFineGrain => &[NO_STATUS],
            Alignment(_) => &[CL_INVALID_VALUE, NO_STATUS],
            PastEnd { .. } => &[CL_INVALID_VALUE, CL_INVALID_OPERATION],
        }
    }
}

/// Checks the flags of `clSVMAlloc` against the `cl_device_svm_capabilities` that are offered. The
/// other calls of SVM have no flags.
pub fn check_capabilities(flags: u64, offered: u64) -> Option<SvmReason> {
    if offered == 0 {
        return Some(SvmReason::Unsupported);
    }
    if flags & CL_MEM_SVM_ATOMICS != 0 && flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0 {
        return Some(SvmReason::AtomicsWithoutFineGrain);
    }
    let mut needs = CAPABILITY_OF_FLAG.into_iter();
    let (flag, _) = needs.find(|(flag, needed)| flags & flag != 0 && offered & needed == 0)?;
    Some(SvmReason::NotOffered(flag))
}

/// Checks an alignment, of which 0 leaves the choice to the driver.
pub fn check_alignment(alignment: u32) -> Option<SvmReason> {
    let is_valid = alignment == 0 || alignment.is_power_of_two();
    (!is_valid).then_some(SvmReason::Alignment(alignment))
}

/// Checks that `size` bytes at an address lie in the allocation that it points into.
pub fn check_range(
    parameter: &'static str,
    address: u64,
    size: u64,
    allocation: Range<u64>,
) -> Option<SvmReason> {
    let is_past_end = address.saturating_add(size) > allocation.end;
    is_past_end.then_some(SvmReason::PastEnd {
        parameter,
        offset: address - allocation.start,
        size,
        capacity: allocation.end - allocation.start,
    })
}

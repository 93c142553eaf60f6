//! The flags of new memory, and the host pointer that goes with them.

use crate::api::names::{self, MEM_FLAGS};
use crate::refusal::reason::{NO_STATUS, Reason};
use opencl_sys::*;

/// Of each of these sets, at most one flag may be given.
const EXCLUSIVE: [u64; 4] = [
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
];
/// The flags that need a host pointer.
const WITH_HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
/// The flags that say where memory lies, which a view has from its parent.
const PLACING: u64 = WITH_HOST_POINTER | CL_MEM_ALLOC_HOST_PTR;
/// Each flag of a parent, with those that a view of it may not have.
const FORBIDDEN_BY_PARENT: [(u64, u64); 5] = [
    (CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY),
    (CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY),
    (CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY),
    (CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY),
    (
        CL_MEM_HOST_NO_ACCESS,
        CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
    ),
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FlagReason {
    #[error("the flags {} exclude each other", words(*.0))]
    Contradiction(u64),
    #[error("`host_ptr` is NULL, and {} needs one", words(*.0))]
    NoHostPointer(u64),
    #[error("`host_ptr` is given without CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR")]
    UnusedHostPointer,
    #[error("{} is not for a view of another memory object", words(*.0))]
    PlacesView(u64),
    #[error("{} for a view of memory that was made with {}", words(*.view), words(*.parent))]
    BeyondParent { view: u64, parent: u64 },
}

/// Words flags of memory.
pub fn words(flags: u64) -> String {
    names::flags(MEM_FLAGS, flags)
}

impl Reason for FlagReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            FlagReason::Contradiction(_) => &[CL_INVALID_VALUE, NO_STATUS],
            FlagReason::NoHostPointer(_) | FlagReason::UnusedHostPointer => &[CL_INVALID_HOST_PTR],
            FlagReason::PlacesView(_) | FlagReason::BeyondParent { .. } => &[CL_INVALID_VALUE],
        }
    }
}

/// Checks that flags agree with each other.
pub fn check(flags: u64) -> Option<FlagReason> {
    let mut sets = EXCLUSIVE.iter().map(|set| flags & set);
    let given = sets.find(|given| given.count_ones() > 1)?;
    Some(FlagReason::Contradiction(given))
}

/// Checks that there is a host pointer just if the flags need one.
pub fn check_host_pointer(flags: u64, has_host_pointer: bool) -> Option<FlagReason> {
    match (flags & WITH_HOST_POINTER, has_host_pointer) {
        (0, true) => Some(FlagReason::UnusedHostPointer),
        (needing @ 1.., false) => Some(FlagReason::NoHostPointer(needing)),
        _ => None,
    }
}

/// Checks the flags of a sub-buffer, or of an image that is made of other memory.
pub fn check_view(flags: u64, of_parent: u64) -> Option<FlagReason> {
    if flags & PLACING != 0 {
        return Some(FlagReason::PlacesView(flags & PLACING));
    }
    FORBIDDEN_BY_PARENT.iter().find_map(|&(parent, forbidden)| {
        let view = flags & forbidden;
        (of_parent & parent != 0 && view != 0).then_some(FlagReason::BeyondParent { view, parent })
    })
}

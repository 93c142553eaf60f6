//! Making kernels of a program, which must be built and must have them.

use crate::refusal::reason::Reason;
use clreplay_format::text::{count, join_truncated};
use opencl_sys::*;
use std::cmp::Reverse;

/// How many of a program's kernels are named.
const MOST_NAMED: usize = 12;

/// How far a program's build for one device has come. The furthest is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Build {
    NotBegun,
    Failed,
    Running,
    /// It is a compiled object or a library.
    Unlinked,
    Executable,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ProgramReason {
    #[error("the program has not been built")]
    NotBuilt,
    #[error("the program's build has failed")]
    BuildFailed,
    #[error("the program's build has not ended")]
    StillBuilding,
    #[error("the program has been compiled, and not linked into an executable")]
    NotLinked,
    #[error("the kernel's program has no executable for the queue's device")]
    NotBuiltForDevice,
    #[error("`kernel_name` is NULL")]
    NoName,
    #[error("the program has no kernel at all")]
    NoKernels,
    #[error(
        "the program has no kernel {wanted:?}; it has {}", join_truncated(.names, MOST_NAMED)
    )]
    NoSuchKernel { wanted: String, names: Vec<String> },
    #[error("room for {}, where the program has {needed}", count(*.room, "kernel"))]
    NoRoom { room: usize, needed: usize },
}

impl Reason for ProgramReason {
    fn statuses(&self) -> &'static [i32] {
        use ProgramReason::*;
        match self {
            NotBuilt | BuildFailed | StillBuilding | NotLinked | NotBuiltForDevice => {
                &[CL_INVALID_PROGRAM_EXECUTABLE]
            }
            NoName | NoRoom { .. } => &[CL_INVALID_VALUE],
            NoKernels | NoSuchKernel { .. } => {
                &[CL_INVALID_KERNEL_NAME, CL_INVALID_PROGRAM_EXECUTABLE]
            }
        }
    }
}

/// Checks that a program has an executable for one of its devices.
pub fn check_builds(builds: &[Build]) -> Option<ProgramReason> {
    match builds.iter().max()? {
        Build::NotBegun => Some(ProgramReason::NotBuilt),
        Build::Failed => Some(ProgramReason::BuildFailed),
        Build::Running => Some(ProgramReason::StillBuilding),
        Build::Unlinked => Some(ProgramReason::NotLinked),
        Build::Executable => None,
    }
}

/// Checks a kernel's name against those of its program. The likeliest to be meant are named first.
pub fn check_name(wanted: &str, mut names: Vec<String>) -> Option<ProgramReason> {
    if names.is_empty() {
        return Some(ProgramReason::NoKernels);
    }
    if names.iter().any(|name| name == wanted) {
        return None;
    }
    names.sort_by_key(|name| Reverse(common_start(name, wanted)));
    let wanted = wanted.into();
    Some(ProgramReason::NoSuchKernel { wanted, names })
}

/// Returns how many first letters two names share, in either case.
fn common_start(name: &str, other: &str) -> usize {
    let letters = name.bytes().zip(other.bytes());
    letters
        .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
        .count()
}

/// Checks the room that `clCreateKernelsInProgram` is given.
pub fn check_room(room: usize, needed: usize) -> Option<ProgramReason> {
    (room < needed).then_some(ProgramReason::NoRoom { room, needed })
}

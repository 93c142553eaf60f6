//! `--reject-binaries`: refuses program binaries, so that the application builds from source.
//!
//! An application must cope with a cached binary that its driver no longer takes, and does so by
//! compiling again.

use crate::api::{Args, Call, Code};
use crate::objects::programs;
use opencl_sys::CL_INVALID_BINARY;

/// Which binaries are refused.
#[derive(Clone, Copy)]
pub enum Policy {
    /// Those that were not taken from a program of this process. A capture needs no more, since it
    /// knows the source behind any other.
    Foreign,
    /// All of them. A trace needs that, since options and edits reach only a build from source.
    All,
}

/// Refuses a call that creates a program from binaries, if the policy covers any of them. Returns
/// whether it has.
pub fn reject(call: &Call, policy: Policy) -> bool {
    let Args::clCreateProgramWithBinary(args) = call.args() else {
        return false;
    };
    let is_covered = match policy {
        Policy::All => true,
        Policy::Foreign => has_foreign_binary(call),
    };
    if is_covered {
        let statuses = vec![CL_INVALID_BINARY; args.binary_status.capacity()];
        args.binary_status.write(&statuses);
        call.refuse(CL_INVALID_BINARY);
    }
    is_covered
}

fn has_foreign_binary(call: &Call) -> bool {
    let Some(Code::Binaries(binaries)) = call.code() else {
        return false;
    };
    !binaries
        .iter()
        .all(|(_device, binary)| programs::is_own_binary(binary))
}

//! Whether a call was refused, and why.

use super::facts;
use super::rules::queries::QueryReason;
use crate::api::{Call, Effect, kind};
use crate::objects::kernels;
use opencl_sys::CL_PROFILING_INFO_NOT_AVAILABLE;

/// Forwards a call, and returns whether it is refused.
pub fn is_refused(call: &Call) -> bool {
    // `clSVMAlloc` has no status, and only returns NULL.
    let allocates = call.entry.has(Effect::AllocatesSvm) || call.entry.has(Effect::AllocatesUsm);
    !call.forward_succeeds() || (allocates && call.forward_for_handle().is_none())
}

/// Forwards a call, and returns why the driver has refused it, if it has and that can be told.
pub fn explain(call: &Call) -> Option<String> {
    if !is_refused(call) {
        return None;
    }
    let status = call.forward_for_status();
    facts::broken_rules(call, status).explain(status)
}

/// Does the same for a call that a patch has answered. The driver's facts say nothing of that, since
/// the patch is there to hide them.
pub fn explain_patched(call: &Call) -> Option<String> {
    let hides_profiling = call.forward_for_status() == CL_PROFILING_INFO_NOT_AVAILABLE;
    hides_profiling.then(|| QueryReason::NoProfiling.to_string())
}

/// Returns the name of the kernel that a call takes, if that is alive.
pub fn kernel_name(call: &Call) -> Option<String> {
    let kernel = kernels::get(call.get::<kind::Kernel>()?.handle())?;
    Some(kernel.name().into())
}

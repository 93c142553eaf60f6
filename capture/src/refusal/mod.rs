//! Says which limit or rule a refused call has broken, with the values.
//!
//! Nothing here runs before the driver has refused a call. Then:
//!
//! 1. `facts` asks the registry and the driver about the objects that the call names;
//! 2. `rules` turns those facts into *reasons*, which are the rules that are broken;
//! 3. `reason` keeps those that fit the status, and words them.
//!
//! A broken rule that does not fit the status is not why the call was refused, and is left out.
//! Where no rule fits, nothing is said. A trace explains every refusal, and a capture only those
//! that [`notices`] picks.

mod facts;
pub mod notices;
mod reason;
mod rules;

use crate::api::{Call, Effect};
use opencl_sys::CL_PROFILING_INFO_NOT_AVAILABLE;
use rules::queries::QueryReason;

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

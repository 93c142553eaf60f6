//! Queries, and the making of the queues whose properties decide what an event can be asked.

use super::inquiry::Inquiry;
use crate::api::{Handle, Value, args, kind};
use crate::cl::{self, Info};
use crate::objects::queues as registry;
use crate::peek;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::queries::{self, Profiled};
use crate::refusal::rules::queues::{self, Offer};
use opencl_sys::*;

/// How many properties of a queue are looked at.
const MOST_PROPERTIES: usize = 16;

/// Checks that a query has room for its answer.
pub fn check_room(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    // With any other status the driver may be objecting to the object, so it is not asked again.
    let query = inquiry.call.query()?;
    if inquiry.status != CL_INVALID_VALUE || query.value.is_null() {
        return None;
    }
    let needed = inquiry.call.size_of_answer().ok()?;
    reasons.add(queries::check_room(query.value.capacity(), needed));
    Some(())
}

pub fn profile(
    inquiry: Inquiry,
    args: args::clGetEventProfilingInfo,
    reasons: &mut Reasons,
) -> Option<()> {
    // The registry does not keep events. This status shows that the driver knows this one.
    if inquiry.status != CL_PROFILING_INFO_NOT_AVAILABLE || cl::is_in_callback() {
        return check_room(inquiry, reasons);
    }
    let queue = args.event.queue().ok()?;
    let properties =
        registry::get(queue.handle()).and_then(|_| queue.word(CL_QUEUE_PROPERTIES).ok());
    reasons.add(queries::check_profiling(&Profiled {
        is_user_event: queue.handle() == Handle::NULL,
        has_profiling: properties.map(|bits| bits & CL_QUEUE_PROFILING_ENABLE != 0),
        state: args.event.state(),
    }));
    Some(())
}

pub fn create_queue(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let given = inquiry.call.get::<kind::Device>()?;
    let devices = inquiry.context()?.devices().ok()?;
    let offer = match devices.into_iter().find(|&device| device == given) {
        Some(device) => Some(Offer {
            on_host: device.word(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES).ok()?,
            has_device_queues: matches!(device.uint(CL_DEVICE_MAX_ON_DEVICE_QUEUES), Ok(1..)),
        }),
        None => None,
    };
    reasons.add(queues::check(properties_of(inquiry)?, offer.as_ref()));
    Some(())
}

/// Returns the `cl_command_queue_properties` that a call asks for.
fn properties_of(inquiry: Inquiry) -> Option<u64> {
    let Some(list) = inquiry.call.get::<kind::Properties>() else {
        return inquiry.call.get::<kind::QueueFlags>();
    };
    if list.is_null() {
        return Some(0);
    }
    let pairs = peek::properties(list.to_raw(), MOST_PROPERTIES)?;
    let listed = pairs
        .iter()
        .find(|(name, _)| *name == u64::from(CL_QUEUE_PROPERTIES));
    Some(listed.map_or(0, |&(_, bits)| bits))
}

//! User events, and events that are disguised.

use crate::api::{Call, args};
use crate::objects::events;
use opencl_sys::CL_EVENT_COMMAND_TYPE;

pub fn create_user_event(call: &Call) {
    if let Some(event) = call.created() {
        events::add_user_event(event);
    }
}

pub fn set_user_event(call: &Call, args: args::clSetUserEventStatus) {
    events::set_user_event(args.event.handle(), || call.succeeds());
}

/// Notes the user events for which a command waits.
#[inline]
pub fn note_wait_list(call: &Call) {
    if events::user_events_pending() {
        events::note_awaited(call.wait_list().unwrap_or_default());
    }
}

/// Corrects the driver's answer about the type of a disguised event's command.
pub fn keep_disguise(call: &Call, args: args::clGetEventInfo) {
    if args.name == CL_EVENT_COMMAND_TYPE
        && call.succeeds()
        && let Some(command_type) = events::disguise_of(args.event.handle())
    {
        args.value.write(&command_type.to_ne_bytes());
    }
}

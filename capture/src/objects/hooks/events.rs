//! User events, and events that are disguised.

use crate::api::{Call, args};
use crate::objects::events::{self, USER_EVENTS};
use opencl_sys::CL_EVENT_COMMAND_TYPE;

/// Counts a new user event as open.
pub fn create_user_event(call: &Call) {
    if let Some(event) = call.forward_for_handle() {
        USER_EVENTS.add(event);
    }
}

/// Stops counting a user event as open, once the driver has set it.
pub fn set_user_event(call: &Call, args: args::clSetUserEventStatus) {
    USER_EVENTS.set(args.event.handle(), || call.forward_succeeds());
}

/// Notes the user events for which a command waits.
///
/// A stage that enqueues commands in the place of a call must do this itself, since the call then
/// never reaches the registry.
#[inline]
pub fn note_wait_list(call: &Call) {
    if !USER_EVENTS.are_pending() {
        return;
    }
    for event in call.wait_list().unwrap_or_default() {
        USER_EVENTS.note_awaited(event.handle());
    }
}

/// Corrects the driver's answer about the type of a disguised event's command.
pub fn keep_disguise(call: &Call, args: args::clGetEventInfo) {
    if args.name == CL_EVENT_COMMAND_TYPE
        && call.forward_succeeds()
        && let Some(command_type) = events::disguise_of(args.event.handle())
    {
        args.value.write(&command_type.to_ne_bytes());
    }
}

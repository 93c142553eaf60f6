//! Decides whether it is safe to wait for a queue inside the application's call.
//!
//! The application did not ask to wait, so it may be about to do the very thing that the queue is
//! waiting for.

use crate::api::Call;
use crate::cl::{self, EventRelay};
use crate::objects::events;
use clreplay_wire::trace::Obstacle;

/// Wraps the callback of `clSetEventCallback`, so that [`check_safe`] knows when it is running.
/// The registry wraps every other sort of callback.
pub fn wrap_event_callback(call: &Call) {
    cl::relay_event_callback(call, EventRelay::default());
}

/// Fails if a wait on this thread might never end.
pub fn check_safe() -> Result<(), Obstacle> {
    if cl::is_in_callback() {
        return Err(Obstacle::InCallback);
    }
    if events::user_events_pending() {
        return Err(Obstacle::UserEventPending);
    }
    Ok(())
}

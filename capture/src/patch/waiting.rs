//! Decides whether it is safe to wait for a queue inside the application's call.
//!
//! The application did not ask to wait, so it may be about to do the very thing that the queue is
//! waiting for.

use crate::api::Call;
use crate::cl::{self, Diversion, EventRelay};
use crate::objects::events;
use clreplay_wire::trace::Obstacle;
use std::time::{Duration, Instant};

/// How long the callbacks that are running get to return.
const CALLBACK_TIMEOUT: Duration = Duration::from_millis(100);

/// Wraps the callback of `clSetEventCallback`, so that it can be diverted while we wait.
/// The registry wraps every other sort of callback.
pub fn wrap_event_callback(call: &Call) {
    cl::relay_event_callback(call, EventRelay::default());
}

/// Fails if a wait on this thread might never end. Otherwise the result must be kept until the
/// waiting is over, so that no callback can block the driver meanwhile.
pub fn make_safe() -> Result<Diversion, Obstacle> {
    if cl::is_in_callback() {
        return Err(Obstacle::InCallback);
    }
    let diversion = Diversion::begin();
    let start = Instant::now();
    while cl::is_callback_running() {
        if start.elapsed() > CALLBACK_TIMEOUT {
            return Err(Obstacle::CallbackRunning);
        }
        cl::pause(start.elapsed());
    }
    if events::user_events_pending() {
        return Err(Obstacle::UserEventPending);
    }
    Ok(diversion)
}

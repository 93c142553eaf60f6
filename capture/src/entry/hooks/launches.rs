//! Launches of one kernel: deciding whether each is selected, and capturing it if so.

use super::commands::forward_uncaptured;
use crate::api::{Call, EventRef, kind};
use crate::capture::{Choice, Request, Session};
use crate::cl::Event;
use crate::objects::{Launch, work};

/// Forwards a call that launches a kernel, and captures the launch if it is selected.
pub fn enqueue(
    call: &Call,
    session: &'static Session,
    launch: &Launch,
    is_admitted: &dyn Fn() -> bool,
) {
    let choice = session.choose(&launch.kernel, launch.number, is_admitted);
    if choice.is_selected() {
        capture(call, session, launch);
    } else {
        forward_uncaptured(call);
    }
    report_outcome(call, session, launch, &choice);
}

/// Captures the selected launch that a call makes.
pub fn capture(call: &Call, session: &'static Session, launch: &Launch) {
    // The sizes are this call's, since a patch may have changed the application's.
    if let Some(work) = work::of_call(call)
        && let Some(queue) = call.get::<kind::Queue>()
    {
        let request = Request {
            queue,
            launch,
            work,
        };
        capture_around(call, session, request);
    } else {
        forward_uncaptured(call);
    }
}

/// Captures a launch that is all that the call's command does.
pub fn capture_around(call: &Call, session: &'static Session, request: Request) {
    let Some(wait_list) = call.wait_list() else {
        return;
    };
    let mut enqueue = |after: &[EventRef]| call.with_wait_list(after, Event::of_call);
    session.capture(request, wait_list, &mut enqueue);
}

/// Tells the session whether the driver has accepted the call that makes a launch.
pub fn report_outcome(call: &Call, session: &Session, launch: &Launch, choice: &Choice) {
    if call.forward_succeeds() {
        session.launched(choice);
    } else {
        session.refused(&launch.kernel, choice);
    }
}

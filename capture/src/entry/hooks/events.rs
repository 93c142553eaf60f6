//! The ways in which the application learns that a kernel has ended.
//!
//! Once it knows, it may overwrite the outputs, or exit. So they must have been saved by then.

use crate::api::{Args, Call, EventRef, Handle, args, kind};
use crate::capture::{self, Session};
use crate::cl::{self, EventRelay};
use crate::objects::events;
use crate::objects::queues::{self, Queue};
use opencl_sys::{CL_COMPLETE, CL_DEVICE_NOT_AVAILABLE, CL_EVENT_COMMAND_EXECUTION_STATUS};

/// Forwards a call that waits for events or asks about one, and saves what has ended by then.
pub fn wait(call: &Call, session: &Session) {
    if call.forward_succeeds() {
        match call.args() {
            Args::clWaitForEvents(args) => session.note_ended(args.event_list.items()),
            Args::clGetEventProfilingInfo(args) => session.note_ended(&[args.event]),
            Args::clGetEventInfo(args) if tells_of_end(args) => session.note_ended(&[args.event]),
            _ => {}
        }
    }
    capture::catch_up();
}

fn tells_of_end(args: args::clGetEventInfo) -> bool {
    let complete = CL_COMPLETE.to_ne_bytes();
    args.name == CL_EVENT_COMMAND_EXECUTION_STATUS && args.value.read(complete.len()) == complete
}

/// Forwards `clFinish`, and saves what has ended by then.
pub fn finish(call: &Call, queue: Handle, session: &Session) {
    capture::finish_queue(queue, || call.forward_succeeds());
    if call.forward_succeeds() {
        session.note_finished(queue);
    }
}

/// Forwards `clSetUserEventStatus`, inside which drivers run the event's callbacks.
pub fn set_status(call: &Call, args: args::clSetUserEventStatus) {
    if args.execution_status < 0 {
        capture::user_event_will_fail();
    }
    cl::with_its_callbacks(|| {
        call.forward();
    });
}

/// Fails a user event ahead of a release in which the driver would. Intel's does so while it holds
/// a lock that it needs again for our reads.
pub fn before_release(event: Handle) {
    if !events::release_would_abandon_commands(event) {
        return;
    }
    // SAFETY: the application's reference has not been released yet.
    let event = unsafe { EventRef::assume_alive(event) };
    let Ok(context) = event.context() else {
        return;
    };
    if queues::any_in(context.handle(), Queue::fails_abandoned_events) {
        capture::user_event_will_fail();
        event.fail(CL_DEVICE_NOT_AVAILABLE);
    }
}

/// Has the outputs of the kernels that have ended saved before the application's callback runs.
pub fn set_callback(call: &Call, args: args::clSetEventCallback, session: &Session) {
    if !call.has_callback() {
        return;
    }
    let mut relay = EventRelay {
        before: Some(Box::new(capture::before_outside_access)),
        ..EventRelay::default()
    };
    let is_for_the_end = args.command_exec_callback_type == CL_COMPLETE;
    if is_for_the_end {
        session.note_ended(&[args.event]);
    }
    let Some(staged) = capture::staged_launch(args.event.handle()).filter(|_| is_for_the_end)
    else {
        cl::relay_event_callback(call, relay);
        return;
    };
    // It is registered on our reads of the kernel's outputs, so that it need not wait for them.
    relay.reported_event = Some(staged.kernel().share());
    // SAFETY: a callback can be registered on any event.
    unsafe {
        call.with::<kind::Event, _>(staged.outputs_read().as_ref(), |call| {
            cl::relay_event_callback(call, relay);
        });
    }
}

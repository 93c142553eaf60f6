//! What capture does around each call: the hooks that connect the API to the module `capture`.
//!
//! Most calls need no hook of their own, since their rows say whether they enqueue a command, wait
//! for one, free memory, or may change it.
//!
//! The first of a call's `forward` methods that is used calls the driver, even in the guard of a
//! `match`. Later ones repeat its answer. If a hook uses none, the driver is called after it.

mod builds;
mod command_buffers;
mod commands;
mod events;
pub mod launches;
mod unknown_calls;

pub use builds::BuildRecorder;
pub use unknown_calls::intercept_unknown;

use crate::api::{Args, Call, Effect, Kind};
use crate::capture::{self, Session};
use crate::objects::{Launch, contexts};
use crate::patch::binaries::{self, Policy};
use opencl_sys::CL_CONTEXT_REFERENCE_COUNT;

/// Does capture's part in a call. `is_admitted` says whether tracing lets its launches be taken.
pub fn intercept(
    call: &Call,
    session: &'static Session,
    launches: &[Launch],
    is_admitted: &dyn Fn() -> bool,
) {
    if call.entry.has(Effect::Enqueues) {
        commands::behind_our_reads(call, |call| enqueue(call, session, launches, is_admitted));
    } else if !call.entry.has(Effect::Inert) {
        capture::note_side_effect();
        intercept_other(call, session);
    } else if capture::has_staged()
        && let Args::clReleaseEvent(args) = call.args()
    {
        events::before_release(args.event);
    }
}

/// Forwards a command, and captures the launches that it makes if they are selected.
fn enqueue(
    call: &Call,
    session: &'static Session,
    launches: &[Launch],
    is_admitted: &dyn Fn() -> bool,
) {
    // A process that could not join the spool captures nothing.
    let can_capture = !launches.is_empty() && session.launch_counter().is_some();
    let launches = if can_capture { launches } else { &[] };
    match (call.args(), launches) {
        (Args::clEnqueueCommandBufferKHR(args), _) => {
            command_buffers::enqueue(call, args, session, launches, is_admitted);
        }
        (Args::clEnqueueSVMFree(_), _) => {
            capture::before_free();
            commands::forward_recorded(call, session);
        }
        (_, [launch]) => launches::enqueue(call, session, launch, is_admitted),
        _ if call.entry.has(Effect::Launches) => commands::forward_uncaptured(call),
        _ => commands::forward_recorded(call, session),
    }
}

/// Acts on a call that enqueues nothing, and is not inert.
fn intercept_other(call: &Call, session: &Session) {
    match call.args() {
        Args::clFinish(args) => events::finish(call, args.queue.handle(), session),
        Args::clGetEventInfo(_) | Args::clGetEventProfilingInfo(_) => events::wait(call, session),
        Args::clSetEventCallback(args) => events::set_callback(call, args, session),
        Args::clSetUserEventStatus(args) => events::set_status(call, args),
        Args::clReleaseCommandQueue(args) => commands::release_queue(call, args.queue),
        Args::clReleaseContext(args) if !contexts::is_held_again(args.context) => {
            capture::release_context_resources(args.context);
        }
        Args::clGetContextInfo(args) if args.name == CL_CONTEXT_REFERENCE_COUNT => {
            capture::release_context_resources(args.context.handle());
        }
        Args::clCreateProgramWithBinary(_) if session.settings().reject_binaries => {
            binaries::reject(call, Policy::Foreign);
        }
        _ if call.entry.has(Effect::Waits) => events::wait(call, session),
        _ if call.entry.takes(Kind::Freed) => capture::before_free(),
        _ if makes_memory(call) => session.record_creation(call),
        _ => {}
    }
}

fn makes_memory(call: &Call) -> bool {
    let entry = call.entry;
    entry.result == Kind::Mem || entry.has(Effect::AllocatesSvm) || entry.has(Effect::AllocatesUsm)
}

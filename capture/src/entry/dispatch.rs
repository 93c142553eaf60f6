//! Passes a call through the stages that are at work in this process, and on to the driver.
//!
//! Their order is: tracing with its patches, capture, the registry. So capture and the registry see
//! the call as it was patched, which is what the driver gets but for the padding of `--hazards`.

use super::extensions::{self, Bind};
use super::hooks::{self, BuildRecorder};
use super::process::{self, Users};
use super::{loaders, probe};
use crate::api::{Call, EntryPoint, Id, Stage, guarded};
use crate::objects::{self, Numbers, launches};
use crate::os;
use crate::refusal::notices;

/// Handles a call that has reached the wrapper of a route, and returns its result.
///
/// # Safety
/// `words` are the application's arguments for `entry`, and `route` has been claimed.
#[inline]
pub unsafe fn dispatch(entry: &'static EntryPoint, route: usize, words: &[u64], bind: Bind) -> u64 {
    let _uncancelled = os::Uncancelled::new();
    let _errno = os::KeptErrno::new();
    let intercept = |call: &Call| {
        let is_our_probe = entry.id() == Id::clGetPlatformIDs && probe::note_arrival();
        if !is_our_probe {
            guarded(|| pass_through_stages(call, process::users(), bind));
        }
    };
    // SAFETY: as the caller promises.
    unsafe { Call::make(entry, entry.routes.function(route), words, intercept) }
}

fn pass_through_stages(call: &Call, users: &'static Users, bind: Bind) {
    let Users { session, tracer } = *users;
    if session.is_none() && tracer.is_none() {
        return;
    }
    loaders::before_call(call.entry);
    let enqueue = tracer.map_or(0, |_| launches::count_command(call));
    let numbers = Numbers::take(call, enqueue, || session?.launch_counter());

    let registry = |call: &Call| {
        objects::update(call, &BuildRecorder(session));
        extensions::wrap_looked_up_function(call, bind);
    };
    let capture = |call: &Call| {
        if let Some(session) = session {
            let is_admitted = || tracer.is_none_or(|tracer| tracer.admits_capture(enqueue));
            hooks::intercept(call, session, numbers.launches(), &is_admitted);
            if !tracer.is_some_and(|tracer| tracer.explains_refusals()) {
                notices::tell_if_refused(call);
            }
        }
    };
    let padding = |call: &Call| {
        if let Some(tracer) = tracer {
            tracer.pad(call);
        }
    };
    let stages: &[Stage] = match (session, tracer) {
        (Some(_), None) => &[&capture, &registry],
        (Some(_), Some(_)) => &[&capture, &registry, &padding],
        (None, _) => &[&registry, &padding],
    };
    match tracer {
        Some(tracer) => call.with_stages(stages, |call| {
            tracer.intercept(call, &numbers);
            call.forward()
        }),
        None => call.forward_through(stages),
    };

    if !numbers.launches().is_empty() && !call.forward_succeeds() {
        numbers.give_back();
    }
}

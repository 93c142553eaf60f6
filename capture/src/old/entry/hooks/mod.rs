//! What capture does around the application's calls. Hooks read the arguments, and leave the rest to safe code.
//!
//! A hook reads through a pointer only what the API requires to be there, and where it can, only after the driver
//! has accepted the call.

pub mod command_buffers;
pub mod events;
pub mod extensions;
pub mod kernels;
pub mod launches;
pub mod memory;
pub mod programs;
pub mod queues;
#[cfg(test)]
mod tests;

use super::call::{Call, waiting_for};
use super::kind::Kind;
use crate::old::capture::session;
use crate::old::capture::snapshot::{carry, deferred, turn};

/// Whether `intercept` has no more to do than to run the hook of a row that is inert or enqueues.
#[inline(always)]
pub fn is_direct(enqueues: bool) -> bool {
    session::running().is_some() && !(enqueues && deferred::any())
}

#[inline]
pub fn intercept(call: &Call) {
    if session::current().is_none() {
        return;
    }
    let entry = call.entry;
    if entry.enqueues {
        return enqueue(call);
    }
    if !entry.inert {
        carry::forget();
    }
    if let Some(hook) = entry.hook {
        hook(call);
    }
}

#[inline(never)]
fn enqueue(call: &Call) {
    let run = |call: &Call| call.entry.hook.unwrap_or(plain_enqueue)(call);
    if !deferred::any() {
        return run(call);
    }
    // A command that waits for a kernel must also wait until we have read that kernel's outputs.
    match call
        .wait_list()
        .and_then(|(at, events)| Some((at, deferred::extend(events)?)))
    {
        // SAFETY: the list outlives the call, and its events are held.
        Some((at, (events, _held))) => unsafe { call.with(&waiting_for(at, &events), run) },
        None => run(call),
    }
    if call
        .entry
        .position(Kind::Blocking)
        .is_some_and(|at| call.words[at] != 0)
    {
        deferred::catch_up();
    }
}

/// Forwards a command that is not to be captured.
#[inline(always)]
fn plain_enqueue(call: &Call) {
    let _pass = turn::pass(call.handle(0));
    carry::forget();
    call.forward();
}

//! The patches of calls that enqueue a command.

use super::waiting;
use crate::api::{Args, Call, List, QueueRef, args, kind, names};
use crate::cl::Event;
use clreplay_wire::trace::{Config, Problem, Sender};

/// The stage for `--null-local-size`, which lets the driver choose a launch's local size.
pub fn drop_local_size(config: &Config, call: &Call) {
    if !config.null_local_size {
        return;
    }
    if let Args::clEnqueueNDRangeKernel(given) = call.args() {
        let patched = args::clEnqueueNDRangeKernel {
            local_work_size: List::NULL,
            ..given
        };
        // SAFETY: a local size may be NULL.
        unsafe { call.with_args(patched, |call| call.forward()) };
    }
}

/// The stage that waits for a command or flushes it, if the configuration asks for either.
pub fn finish_or_flush(sender: &Sender, call: &Call, enqueue: u64) {
    let config = &sender.config;
    if !config.finish_each && !config.flush_each {
        return;
    }
    let push_on = |queue: QueueRef| {
        if config.finish_each
            && let Ok(_diversion) = waiting::make_safe()
        {
            finish(sender, queue, call, enqueue);
        } else {
            queue.flush();
        }
    };
    if let Some(queue) = call.get::<kind::Queue>() {
        if call.forward_succeeds() {
            push_on(queue);
        }
        return;
    }
    // The call for a command buffer need not name its queue, but its event knows it.
    if let Some(event) = Event::of_call(call)
        && let Ok(queue) = event.as_ref().queue()
    {
        push_on(queue);
    }
}

fn finish(sender: &Sender, queue: QueueRef, call: &Call, enqueue: u64) {
    if let Err(error) = queue.finish() {
        sender.report(Problem::FinishFailed {
            function: call.entry.name.into(),
            enqueue,
            cause: names::status(error.status),
        });
    }
}

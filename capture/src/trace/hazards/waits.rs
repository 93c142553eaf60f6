//! Tells of the ways in which the host learns that commands have ended, and of user events.
//!
//! Host memory is looked at before each of those, since afterwards the application may change it.

use super::reporter::Reporter;
use crate::api::{Call, EventRef, QueueRef, args};
use crate::cl::{self, EventRelay};
use clreplay_wire::trace::step::{Progress, Step};
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;

/// What stands for the call at which a change is found, if it is found before a callback.
const CALLBACK: &str = "the callback of clSetEventCallback";

impl Reporter {
    pub(super) fn look_at_host_memory(&self, call: &Call) {
        self.host_memory.look(&|| self.site_of(call));
    }

    pub(super) fn finish(&self, call: &Call, queue: QueueRef) {
        self.look_at_host_memory(call);
        call.forward();
        // Even if it fails, the application goes on as if the commands had ended.
        self.send(Step::Finished {
            queue: queue.handle().word(),
        });
        self.host_memory.forget_queue(queue.handle());
    }

    pub(super) fn wait_for_events(&self, call: &Call, events: &[EventRef]) {
        self.look_at_host_memory(call);
        let status = call.forward_for_status();
        if matches!(
            status,
            CL_SUCCESS | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        ) {
            for &event in events {
                self.see(event, Progress::Ended);
            }
        }
    }

    pub(super) fn ask_about_event(&self, call: &Call, args: args::clGetEventInfo) {
        self.ask_for_object(call, args.name, args.value);
        if args.name == CL_EVENT_COMMAND_EXECUTION_STATUS
            && call.forward_succeeds()
            && let Ok(status) = args.value.read(size_of::<i32>()).try_into()
            && let Some(progress) = progress_at(i32::from_ne_bytes(status))
        {
            // A loop may poll a running command many times, and each look has its cost.
            if progress == Progress::Ended {
                self.look_at_host_memory(call);
            }
            self.see(args.event, progress);
        }
    }

    /// A driver gives the time of a command's end only once that has ended.
    pub(super) fn ask_for_times(&self, call: &Call, args: args::clGetEventProfilingInfo) {
        let is_of_end = matches!(
            args.name,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE
        );
        if is_of_end && call.forward_succeeds() {
            self.look_at_host_memory(call);
            self.see(args.event, Progress::Ended);
        }
    }

    fn see(&self, event: EventRef, progress: Progress) {
        self.send(Step::Seen {
            event: event.handle().word(),
            progress,
        });
        if progress == Progress::Ended {
            self.host_memory.forget_event(event.handle());
        }
    }

    pub(super) fn set_callback(&'static self, call: &Call, args: args::clSetEventCallback) {
        let progress = progress_at(args.command_exec_callback_type);
        let Some(progress) = progress.filter(|_| call.has_callback()) else {
            return;
        };
        let callback = self.callbacks.fetch_add(1, Relaxed);
        let event = args.event.handle().word();
        self.send(Step::CallbackSet { callback, event });
        let before = move || {
            self.host_memory
                .look(&|| self.sites.without_place(self.sender, CALLBACK));
            self.send(Step::CallbackRuns { callback, progress });
        };
        let relay = EventRelay {
            before: Some(Box::new(before)),
            ..EventRelay::default()
        };
        cl::relay_event_callback(call, relay);
    }

    pub(super) fn set_user_event(&self, call: &Call, args: args::clSetUserEventStatus) {
        // The driver refuses any other status.
        if args.execution_status <= CL_COMPLETE {
            self.look_at_host_memory(call);
            self.send(Step::UserEventSet {
                event: args.event.handle().word(),
                fails: args.execution_status != CL_COMPLETE,
            });
        }
    }
}

/// Returns what an execution status tells the host. An error ends a command too.
fn progress_at(status: i32) -> Option<Progress> {
    match status {
        ..=CL_COMPLETE => Some(Progress::Ended),
        CL_RUNNING => Some(Progress::Started),
        _ => None,
    }
}

//! Takes each call to the module that tells of it.

use super::reporter::Reporter;
use crate::api::{Args, Call, Effect, Id, Kind};
use crate::objects::{Numbers, extensions};
use clreplay_wire::trace::step::Step;
use opencl_sys::CL_EVENT_REFERENCE_COUNT;
use std::sync::atomic::Ordering::Relaxed;

impl Reporter {
    /// The stage that tells of a call, as the application makes it.
    pub fn observe(&'static self, call: &Call, numbers: &Numbers) {
        if let Some(name) = extensions::first_to_act()
            && !self.has_told_of_unknown_call.swap(true, Relaxed)
        {
            self.send(Step::UnknownCall(name.into()));
        }
        if could_notice_our_events(call) {
            self.host_memory.release_events();
        }
        if call.entry.has(Effect::Enqueues) {
            return self.enqueue(call, numbers);
        }
        match call.args() {
            Args::clFinish(args) => self.finish(call, args.queue),
            Args::clWaitForEvents(args) => self.wait_for_events(call, args.event_list.items()),
            Args::clGetEventInfo(args) => self.ask_about_event(call, args),
            Args::clGetEventProfilingInfo(args) => self.ask_for_times(call, args),
            Args::clSetEventCallback(args) => self.set_callback(call, args),
            Args::clSetUserEventStatus(args) => self.set_user_event(call, args),
            Args::clSetCommandQueueProperty(args) => self.change_queue(call, args),
            Args::clGetMemObjectInfo(args) => self.ask_for_object(call, args.name, args.value),
            Args::clGetImageInfo(args) => self.ask_for_object(call, args.name, args.value),
            Args::clSetMemObjectDestructorCallback(args) => self.send(Step::DestructorSet {
                handle: args.memobj.handle().word(),
            }),
            _ if call.entry.takes(Kind::Retained) => self.retain(call),
            _ if call.entry.takes(Kind::Released) => self.release(call),
            _ if call.entry.takes(Kind::Freed) => self.free(call),
            _ => {
                self.set_argument(call);
                self.make(call);
            }
        }
    }
}

/// Returns whether a reference of ours to an event could change what a call answers or sets off.
/// An event keeps its queue, its context and its memory alive, and may be locked during a callback.
fn could_notice_our_events(call: &Call) -> bool {
    match call.args() {
        Args::clGetEventInfo(args) => args.name == CL_EVENT_REFERENCE_COUNT,
        _ => matches!(
            call.entry.id(),
            Id::clGetCommandQueueInfo
                | Id::clGetContextInfo
                | Id::clGetMemObjectInfo
                | Id::clReleaseCommandQueue
                | Id::clReleaseContext
                | Id::clReleaseMemObject
                | Id::clSetEventCallback
        ),
    }
}

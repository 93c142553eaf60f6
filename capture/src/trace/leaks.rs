//! Reports each reference that the application gets or gives up, for `--leaks`.
//!
//! The collector keeps the counts, so they survive a crash.

use super::describe;
use crate::api::{Call, Effect, Handle, Kind, OutList, kind};
use crate::cl::{self, Info};
use crate::os;
use clreplay_wire::trace::{CallText, Object, ObjectKind, Record, Sender};
use opencl_sys::CL_MEM_SIZE;

/// The stage that reports what a call does to the application's references.
pub fn report_references(sender: &'static Sender, call: &Call) {
    if !sender.config.leaks {
        return;
    }
    // A release is reported first, since the driver may give the handle to another thread at once.
    for handle in call.released() {
        sender.send(&Record::Released {
            handle: handle.word(),
        });
    }

    if call.entry.has(Effect::Links) {
        // The link's callback may release the new program before the call returns.
        let origin = Origin::of(sender, call);
        cl::forward_link(call, move |program| {
            origin.report(program, ObjectKind::Program, 0)
        });
    } else if let Some(kernels) = call.get::<kind::KernelsOut>() {
        report_list(sender, call, kernels, ObjectKind::Kernel);
    } else if let Some(devices) = call.get::<kind::DevicesOut>() {
        report_list(sender, call, devices, ObjectKind::SubDevice);
    } else if call.forward_succeeds() {
        report_success(sender, call);
    }
}

/// Reports the one reference that a successful call has given, if any.
fn report_success(sender: &'static Sender, call: &Call) {
    if let Some(handle) = call.retained() {
        sender.send(&Record::Retained {
            handle: handle.word(),
        });
    } else if let Some(event) = call.forward_for_event() {
        Origin::of(sender, call).report(event, ObjectKind::Event, 0);
    } else if let Some(kind) = kind_of_result(call)
        && let Some(handle) = call.forward_for_handle()
    {
        let bytes = match kind {
            ObjectKind::Memory => size_of_new_memory(call),
            _ => call.get::<kind::ByteCount>().map(|size| size as u64),
        };
        Origin::of(sender, call).report(handle, kind, bytes.unwrap_or(0));
    }
}

fn size_of_new_memory(call: &Call) -> Option<u64> {
    let mem = call.forward_for_object::<kind::Mem>()?;
    // The driver's answer for a buffer may include padding.
    let asked = call.get::<kind::ByteCount>().filter(|&size| size > 0);
    asked
        .map(|size| size as u64)
        .or_else(|| mem.word(CL_MEM_SIZE).ok())
}

/// Returns the kind of object that a call returns, if it creates one.
fn kind_of_result(call: &Call) -> Option<ObjectKind> {
    Some(match call.entry.result {
        Kind::Context => ObjectKind::Context,
        Kind::Queue => ObjectKind::Queue,
        Kind::Mem => ObjectKind::Memory,
        Kind::Sampler => ObjectKind::Sampler,
        Kind::Program => ObjectKind::Program,
        Kind::Kernel => ObjectKind::Kernel,
        Kind::Event => ObjectKind::Event,
        Kind::CommandBuffer => ObjectKind::CommandBuffer,
        _ if call.entry.has(Effect::AllocatesSvm) => ObjectKind::SvmAllocation,
        _ if call.entry.has(Effect::AllocatesUsm) => ObjectKind::UsmAllocation,
        _ => return None,
    })
}

/// Forwards a call that fills a list with new objects, and reports them.
fn report_list(sender: &'static Sender, call: &Call, list: OutList<Handle>, kind: ObjectKind) {
    let handles = forward_for_list(call, list);
    if handles.is_empty() {
        return;
    }
    let origin = Origin::of(sender, call);
    for handle in handles {
        origin.report(handle, kind, 0);
    }
}

/// Forwards a call that fills a list with new objects, and returns those.
pub fn forward_for_list(call: &Call, list: OutList<Handle>) -> Vec<Handle> {
    // Without a list, the call only counts what it would make.
    if list.is_null() {
        return Vec::new();
    }
    // The application need not have asked for the count.
    let mut own_count = 0;
    let given = call
        .get::<kind::CountOut>()
        .filter(|place| !place.is_null());
    let count = given.unwrap_or((&mut own_count).into());
    // SAFETY: a call that takes NULL there also takes a place.
    if !unsafe { call.with::<kind::CountOut, _>(count, |call| call.forward_succeeds()) } {
        return Vec::new();
    }
    list.read(count.get().unwrap_or(0) as usize)
}

/// A call that makes objects, and its place in the application. Any thread can report by it.
struct Origin {
    sender: &'static Sender,
    call: CallText,
    caller: String,
}

impl Origin {
    fn of(sender: &'static Sender, call: &Call) -> Origin {
        Origin {
            sender,
            call: describe::call(call),
            caller: os::caller(),
        }
    }

    fn report(&self, handle: Handle, kind: ObjectKind, bytes: u64) {
        let object = Object {
            kind,
            bytes,
            call: self.call.clone(),
            caller: self.caller.clone(),
        };
        self.sender.send(&Record::Made {
            handle: handle.word(),
            object,
        });
    }
}

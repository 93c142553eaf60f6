//! The application's references, for finding leaks. The launcher keeps the counts.

use super::row::{Ownership, Role};
use super::{Traced, describe};
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, out, slice};
use crate::old::entry::driver::About;
use crate::old::entry::kind::{Kind, Register};
use crate::old::trace::os::caller;
use clreplay_wire::old_trace::Record;
use opencl_sys::*;

/// The objects that a successful call made, and their kinds.
pub fn made(call: &Call) -> Vec<(Handle, &'static str)> {
    let kind = match call.entry.result {
        Kind::Context => "context",
        Kind::Queue => "queue",
        Kind::Mem => "memory object",
        Kind::Sampler => "sampler",
        Kind::Program => "program",
        Kind::Kernel => "kernel",
        Kind::Event => "event",
        Kind::CommandBuffer => "command buffer",
        _ if call.entry.name == "clCreateKernelsInProgram" => {
            let count = About::Program(call.handle(0))
                .word(CL_PROGRAM_NUM_KERNELS)
                .unwrap_or(0);
            return listed(call, count, "kernel");
        }
        _ if call.entry.name.starts_with("clCreateSubDevices") => {
            // The application need not have asked for the count.
            let mut count = 0u32;
            // SAFETY: without a list, the call makes nothing and only writes the count.
            unsafe { call.ask_again(&[(2, 0), (3, 0), (4, out(&mut count) as u64)]) };
            return listed(call, count.into(), "sub-device");
        }
        _ => {
            return call
                .event()
                .map(|event| (event, "event"))
                .into_iter()
                .collect();
        }
    };
    call.creates()
        .map(|object| (object, kind))
        .into_iter()
        .collect()
}

/// For calls that end with room, a list and a place for the count.
fn listed(call: &Call, count: u64, kind: &'static str) -> Vec<(Handle, &'static str)> {
    let [.., room, list, _] = *call.words else {
        return Vec::new();
    };
    // SAFETY: the list is NULL or has that much room.
    unsafe { slice::<Handle>(list, count.min(room)) }
        .iter()
        .map(|&object| (object, kind))
        .collect()
}

/// The handles and addresses that a call is about to release.
pub fn released<'a>(traced: &Traced, call: &Call<'a>) -> &'a [u64] {
    match traced.row.ownership {
        Ownership::Releases(at) => &call.words[at..=at],
        // SAFETY: the API requires that many pointers. A callback that frees them is seen doing so.
        _ if call.entry.name == "clEnqueueSVMFree" && call.words[3] == 0 => unsafe {
            slice(call.words[2], call.words[1])
        },
        _ => &[],
    }
}

/// A release is reported first, since the driver may give the handle to another thread at once.
pub fn before(traced: &Traced, call: &Call) {
    released(traced, call)
        .iter()
        .for_each(|&handle| traced.tracer.emit(&Record::Released { handle }));
}

pub fn after(traced: &Traced, call: &Call) {
    let objects = match traced.row.ownership {
        Ownership::Retains => {
            return traced.tracer.emit(&Record::Retained {
                handle: call.words[0],
            });
        }
        Ownership::Releases(_) => return,
        Ownership::Allocates => {
            let kind = if call.entry.name.contains("SVM") {
                "SVM allocation"
            } else {
                "USM allocation"
            };
            vec![(Handle::from_word(call.forward()), kind)]
        }
        // It was reported before its callback could release it.
        Ownership::Unchanged if traced.row.role == Role::Link => return,
        Ownership::Unchanged => made(call),
    };
    for (object, kind) in objects {
        let bytes = match call.entry.result {
            Kind::Mem => About::Mem(object).word(CL_MEM_SIZE).ok(),
            _ => call
                .named("size")
                .filter(|_| traced.row.ownership == Ownership::Allocates),
        };
        maker(traced, call)(object, kind, bytes.unwrap_or(0));
    }
}

/// What reports an object, its kind and its size as made by this call, from any thread.
pub fn maker(traced: &Traced, call: &Call) -> impl FnOnce(Handle, &str, u64) + use<> {
    let (tracer, call, caller) = (traced.tracer, describe::call(call, traced), caller());
    move |object, kind, bytes| {
        tracer.emit(&Record::Made {
            handle: object.word(),
            kind: kind.into(),
            bytes,
            call,
            caller,
        });
    }
}

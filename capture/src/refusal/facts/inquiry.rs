//! The objects of a refused call, as far as the driver may be asked about them.
//!
//! That is so only of an object that the registry knows to be alive, and only if the status does
//! not call an object of its type invalid. A driver that has caught a stale handle once may well
//! crash on it the next time.

use crate::api::{Call, ContextRef, DeviceRef, Handle, KernelRef, ProgramRef, QueueRef, kind};
use crate::cl::Info;
use crate::objects::kernels::{self, Kernel};
use crate::objects::memory::{self, Making, Mem};
use crate::objects::{Form, allocations, contexts, extensions, programs, queues, samplers};
use crate::refusal::rules::handles::{Found, Type};
use clreplay_format::image::ImageShape;
use clreplay_format::memory::View;
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

/// A call, and the status with which the driver has refused it.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub call: &'a Call<'a>,
    pub status: i32,
}

/// A buffer or a sub-buffer.
pub struct Buffer {
    pub size: u64,
    pub view: View,
}

/// Returns what the registry knows of a handle, without asking the driver.
pub fn find(handle: Handle) -> Found {
    if handle == Handle::NULL {
        return Found::Null;
    }
    match type_of(handle) {
        Some(found) => Found::Live(found),
        None if extensions::first_to_act().is_some() => Found::Unknown,
        None => Found::Nothing,
    }
}

fn type_of(handle: Handle) -> Option<Type> {
    if let Some(mem) = memory::get(handle) {
        return Some(match mem.making {
            Making::Buffer { .. } => Type::WholeBuffer,
            Making::SubBuffer => Type::SubBuffer,
            Making::Image => Type::Image,
            Making::Other => Type::Memory,
        });
    }
    let others = [
        (Type::Queue, queues::get(handle).is_some()),
        (Type::Kernel, kernels::get(handle).is_some()),
        (Type::Program, programs::is_alive(handle)),
        (Type::Sampler, samplers::get(handle).is_some()),
        (Type::Context, contexts::is_held(handle)),
    ];
    let (found, _) = others.into_iter().find(|&(_, is_one)| is_one)?;
    Some(found)
}

impl<'a> Inquiry<'a> {
    /// Returns whether the driver may be asked about a handle as an object of this type.
    fn may_ask(self, handle: Handle, wanted: Type) -> bool {
        let is_live = matches!(find(handle), Found::Live(found) if wanted.admits(found));
        is_live && !wanted.statuses().contains(&self.status)
    }

    pub fn context(self) -> Option<ContextRef<'a>> {
        let context = self.call.get::<kind::Context>()?;
        self.may_ask(context.handle(), Type::Context)
            .then_some(context)
    }

    pub fn queue(self) -> Option<QueueRef<'a>> {
        let queue = self.call.get::<kind::Queue>()?;
        self.may_ask(queue.handle(), Type::Queue).then_some(queue)
    }

    pub fn program(self) -> Option<ProgramRef<'a>> {
        let program = self.call.get::<kind::Program>()?;
        self.may_ask(program.handle(), Type::Program)
            .then_some(program)
    }

    /// Returns the call's kernel with its entry in the registry.
    pub fn kernel(self) -> Option<(KernelRef<'a>, Arc<Kernel>)> {
        let kernel = self.call.get::<kind::Kernel>()?;
        let entry = kernels::get(kernel.handle()).filter(|it| it.is_described())?;
        self.may_ask(kernel.handle(), Type::Kernel)
            .then_some((kernel, entry))
    }

    /// Returns the device of the call's queue.
    pub fn device(self) -> Option<DeviceRef<'a>> {
        self.queue()?.device().ok()
    }

    /// Returns the handle of the context of the call's queue.
    pub fn context_of_queue(self) -> Option<Handle> {
        let queue = queues::get(self.call.get::<kind::Queue>()?.handle())?;
        Some(queue.context)
    }

    /// Returns the handle of the context of the call's kernel.
    pub fn context_of_kernel(self) -> Option<Handle> {
        let (kernel, _) = self.kernel()?;
        kernel.value(CL_KERNEL_CONTEXT).ok()
    }

    /// Returns what each device of the call's context answers to a query for a number.
    pub fn answers_of_devices(self, query: u32) -> Option<Vec<u64>> {
        let devices = self.context()?.devices().ok()?;
        devices.into_iter().map(|it| it.word(query).ok()).collect()
    }

    pub fn memory(self, handle: Handle) -> Option<Arc<Mem>> {
        memory::get(handle).filter(|_| self.may_ask(handle, Type::Memory))
    }

    pub fn buffer(self, handle: Handle) -> Option<Buffer> {
        let mem = self.memory(handle)?;
        let Form::Buffer { size, .. } = mem.layout().ok()?.form else {
            return None;
        };
        let view = mem.view()?;
        Some(Buffer { size, view })
    }

    pub fn image(self, handle: Handle) -> Option<ImageShape> {
        let mem = self.memory(handle)?;
        let Form::Image { shape, .. } = &mem.layout().ok()?.form else {
            return None;
        };
        Some(shape.clone())
    }

    /// Returns the addresses of the allocation that a pointer leads into, in the queue's context.
    pub fn allocation(self, address: u64) -> Option<Range<u64>> {
        allocations::range_around(self.context_of_queue()?, address)
    }
}

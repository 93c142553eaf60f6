//! Tells of the objects that commands can use: their making, their references, and their becoming
//! a kernel's arguments.

use super::reporter::Reporter;
use crate::api::{Args, Call, Effect, Handle, Id, KernelRef, Kind, OutList, args, kind};
use crate::cl::Info;
use crate::objects::memory::{self, Mem};
use crate::objects::{Form, allocations, kernels, samplers};
use crate::trace::leaks;
use clreplay_format::commands::Extent;
use clreplay_format::memory::{Access, AddressApi};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::{Made, MadeMemory, Sharing, Step};
use clreplay_wire::trace::{MemoryKind, Record, Unwatched};
use opencl_sys::*;

/// The queries whose answer is an object that the application may have released.
const QUERIES_FOR_OBJECTS: [u32; 3] = [
    CL_EVENT_COMMAND_QUEUE,
    CL_IMAGE_BUFFER,
    CL_MEM_ASSOCIATED_MEMOBJECT,
];

impl Reporter {
    /// Tells of what a call makes, if a command can use that.
    pub(super) fn make(&self, call: &Call) {
        if let Some(kernels) = call.get::<kind::KernelsOut>() {
            for kernel in leaks::forward_for_list(call, kernels) {
                self.send_made(call, kernel, Made::Other);
            }
        } else if let Some((handle, made)) = self.forward_for_made(call) {
            self.send_made(call, handle, made);
        }
    }

    fn send_made(&self, call: &Call, handle: Handle, made: Made) {
        self.send(Step::Made {
            handle: handle.word(),
            site: self.site_of(call),
            made,
        });
    }

    fn forward_for_made(&self, call: &Call) -> Option<(Handle, Made)> {
        let describe: fn(&Reporter, &Call, Handle) -> Option<Made> = match call.entry.result {
            Kind::Queue => Reporter::new_queue,
            Kind::Mem => Reporter::new_memory_object,
            Kind::CommandBuffer => Reporter::new_command_buffer,
            Kind::Sampler => |_, _, _| Some(Made::Sampler),
            Kind::Event if call.entry.id() == Id::clCreateUserEvent => {
                |_, _, _| Some(Made::UserEvent)
            }
            Kind::Event | Kind::Kernel => |_, _, _| Some(Made::Other),
            _ if call.entry.has(Effect::AllocatesSvm) || call.entry.has(Effect::AllocatesUsm) => {
                |_, call, address| new_allocation(call, address.word())
            }
            _ => return None,
        };
        let handle = call.forward_for_handle()?;
        Some((handle, describe(self, call, handle)?))
    }

    /// Describes a queue as the application has asked for it, whatever a patch has made of that.
    fn new_queue(&self, call: &Call, queue: Handle) -> Option<Made> {
        lock(&self.contexts).insert(queue, call.get::<kind::Context>()?.handle());
        let pairs = call.get::<kind::Properties>().map(|list| list.pairs());
        let is_flags = |pair: &(u64, u64)| pair.0 == u64::from(CL_QUEUE_PROPERTIES);
        let in_list = pairs.unwrap_or_default().into_iter().find(is_flags);
        let flags = call
            .get::<kind::QueueFlags>()
            .or(in_list.map(|pair| pair.1));
        Some(Made::Queue {
            in_order: flags.unwrap_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
        })
    }

    fn new_command_buffer(&self, call: &Call, _buffer: Handle) -> Option<Made> {
        for queue in call.get::<kind::Queues>()?.items() {
            let handle = queue.handle().word();
            self.send(Step::HandedOut { handle });
        }
        Some(Made::Other)
    }

    fn new_memory_object(&self, call: &Call, handle: Handle) -> Option<Made> {
        let described = memory::get(handle).and_then(|mem| describe_memory(call, &mem));
        if described.is_none() {
            self.sender.send(&Record::Unwatched(Unwatched::MemoryForm));
        }
        Some(described.map_or(Made::Other, Made::Memory))
    }

    pub(super) fn change_queue(&self, call: &Call, args: args::clSetCommandQueueProperty) {
        if args.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 && call.forward_succeeds()
        {
            self.send(Step::QueueChanged {
                queue: args.queue.handle().word(),
                in_order: args.enable == CL_FALSE,
            });
        }
    }

    pub(super) fn retain(&self, call: &Call) {
        if let Some(handle) = call.retained().filter(|_| counts_followed_object(call))
            && call.forward_succeeds()
        {
            let handle = handle.word();
            self.send(Step::Retained { handle });
        }
    }

    pub(super) fn release(&self, call: &Call) {
        let Some(handle) = call
            .get::<kind::Released>()
            .filter(|_| counts_followed_object(call))
        else {
            return;
        };
        if call.entry.id() == Id::clReleaseMemObject {
            self.note_release(handle);
        }
        self.send(Step::Released {
            handle: handle.word(),
            site: self.site_of(call),
        });
    }

    pub(super) fn free(&self, call: &Call) {
        for address in call.released() {
            self.send(Step::Freed {
                address: address.word(),
                site: self.site_of(call),
                waits: call.entry.id() == Id::clMemBlockingFreeINTEL,
            });
        }
    }

    /// Tells of the object that a query answers with, if it is one of those.
    pub(super) fn ask_for_object(&self, call: &Call, name: u32, answer: OutList<u8>) {
        if QUERIES_FOR_OBJECTS.contains(&name)
            && call.forward_succeeds()
            && let Ok(bytes) = answer.read(size_of::<Handle>()).try_into()
        {
            let handle = u64::from_ne_bytes(bytes);
            self.send(Step::HandedOut { handle });
        }
    }

    /// Tells of the object or the address that a call makes a kernel's argument, if it does.
    pub fn set_argument(&self, call: &Call) {
        let (kernel, index, word) = match call.args() {
            Args::clSetKernelArg(args) => {
                let Ok(bytes) = args.arg_value.items().try_into() else {
                    return;
                };
                let handle = Handle::from_word(u64::from_ne_bytes(bytes));
                if memory::get(handle).is_none() && samplers::get(handle).is_none() {
                    self.tell_if_stale(call, args.kernel, args.arg_index, handle);
                    return;
                }
                (args.kernel, args.arg_index, handle.word())
            }
            Args::clSetKernelArgSVMPointer(it) => (it.kernel, it.arg_index, it.arg_value as u64),
            Args::clSetKernelArgMemPointerINTEL(it) => {
                (it.kernel, it.arg_index, it.arg_value as u64)
            }
            _ => return,
        };
        self.send(Step::ArgumentSet {
            kernel: kernel.handle().word(),
            index,
            word,
        });
    }

    /// Tells of an argument that is no live object, if it was one.
    fn tell_if_stale(&self, call: &Call, kernel: KernelRef, index: u32, handle: Handle) {
        if handle != Handle::NULL
            && self.was_released(handle)
            && let Some(known) = kernels::get(kernel.handle())
        {
            let function = self
                .functions
                .number_of(self.sender, &known, Some(kernel), None);
            self.send(Step::StaleArgument {
                site: self.site_of(call),
                function,
                index,
                word: handle.word(),
            });
        }
    }
}

/// Returns whether a call that retains or releases does so to an object that commands can use.
fn counts_followed_object(call: &Call) -> bool {
    !matches!(
        call.entry.id(),
        Id::clRetainContext
            | Id::clReleaseContext
            | Id::clRetainDevice
            | Id::clReleaseDevice
            | Id::clRetainDeviceEXT
            | Id::clReleaseDeviceEXT
            | Id::clRetainProgram
            | Id::clReleaseProgram
    )
}

fn describe_memory(call: &Call, mem: &Mem) -> Option<MadeMemory> {
    let layout = mem.layout().ok()?;
    let flags = call.get::<kind::MemFlags>().unwrap_or(0);
    let has_properties = call
        .get::<kind::Properties>()
        .is_some_and(|list| !list.pairs().is_empty());
    let has_contents = flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0;
    let context: Handle = call
        .forward_for_object::<kind::Mem>()?
        .value(CL_MEM_CONTEXT)
        .ok()?;
    Some(MadeMemory {
        kind: match layout.form {
            Form::Buffer { .. } => MemoryKind::Buffer,
            Form::Image { .. } => MemoryKind::Image,
        },
        whole: mem.whole(context)?,
        // A view counts only if it is the first of its memory that is known. A property may give a
        // buffer an address, through which any kernel can write.
        is_set: has_contents || mem.is_exposed() || layout.parent.is_some() || has_properties,
        is_read_only: layout.access == Access::ReadOnly,
        sharing: Sharing::ByMapping,
        host_address: layout.host_address,
    })
}

fn new_allocation(call: &Call, address: u64) -> Option<Made> {
    let allocation = allocations::containing(call.get::<kind::Context>()?.handle(), address)?;
    let identity = allocation.identity?;
    let (kind, sharing) = match allocation.api {
        // Its type, which is not looked into, may let the host use it at any time.
        _ if call.entry.id() == Id::clSVMAllocWithPropertiesKHR => {
            (MemoryKind::Svm, Sharing::Direct)
        }
        AddressApi::Svm | AddressApi::DeviceAddress => (MemoryKind::Svm, Sharing::ByMapping),
        AddressApi::SvmFine => (MemoryKind::Svm, Sharing::Direct),
        AddressApi::SvmAtomics => (MemoryKind::Svm, Sharing::Atomic),
        AddressApi::UsmDevice => (MemoryKind::Usm, Sharing::ByMapping),
        AddressApi::UsmHost | AddressApi::UsmShared => (MemoryKind::Usm, Sharing::Direct),
    };
    let is_on_cpu = || {
        let device = call.get::<kind::Device>();
        let device_type = device.and_then(|device| device.word(CL_DEVICE_TYPE).ok());
        device_type.is_some_and(|it| it & CL_DEVICE_TYPE_CPU != 0)
    };
    let is_reachable = allocation.api != AddressApi::UsmDevice || is_on_cpu();
    Some(Made::Memory(MadeMemory {
        kind,
        whole: Extent::run(identity.object, 0..allocation.size),
        is_set: sharing != Sharing::ByMapping,
        is_read_only: kind == MemoryKind::Svm && identity.flags & CL_MEM_READ_ONLY != 0,
        sharing,
        host_address: is_reachable.then_some(address),
    }))
}

//! The memory that a launch may write to through its arguments.

use super::ledger::Place;
use super::padding::Padding;
use super::usage::Usage;
use crate::api::Handle;
use crate::cl::Source;
use crate::objects::memory::{self, Mem, Padded};
use crate::objects::{Argument, Form, allocations};
use clreplay_format::image::ImageShape;
use clreplay_format::memory::AddressApi;
use clreplay_wire::trace::MemoryKind;
use opencl_sys::CL_MEM_READ_ONLY;
use std::sync::Arc;

/// An argument through which a kernel may write.
pub struct Reached {
    pub index: u32,
    pub usage: Usage,
    pub kind: MemoryKind,
    /// The handle of its object, or the address of its allocation.
    pub handle: u64,
    /// All of that.
    pub source: Source,
    pub place: Place,
    pub is_read_only: bool,
    pub host: HostAccess,
    pub end: End,
    pub image: Option<ImageShape>,
}

/// Whether the host can write to memory without a command.
#[derive(Clone, Copy, PartialEq)]
pub enum HostAccess {
    Never,
    /// It can, but has no cause to while a kernel uses the memory.
    Possible,
    /// It may work in the memory together with a kernel.
    Concurrent,
}

/// What lies past the end of memory.
pub enum End {
    /// This many bytes of ours.
    Padding(u64),
    /// More of the buffer that it is a part of.
    Parent(Arc<Mem>),
    /// Someone else's memory.
    Unpadded,
    /// Nothing that a write could reach: one outside an image is not made through an address.
    Nothing,
}

impl Reached {
    /// Describes an argument, if it is memory that the kernel may write to.
    pub fn of(
        index: u32,
        argument: &Argument,
        usage: Usage,
        context: Handle,
        padding: &Padding,
    ) -> Option<Reached> {
        match argument {
            _ if usage == Usage::NeverWrites => None,
            Argument::Bytes(bytes) => {
                let handle = bytemuck::try_pod_read_unaligned(bytes).ok()?;
                Reached::object(index, usage, &memory::get(handle)?, context)
            }
            &Argument::Pointer(address) => {
                Reached::pointer(index, usage, address, context, padding)
            }
            Argument::Unset | Argument::Empty(_) => None,
        }
    }

    fn object(index: u32, usage: Usage, mem: &Arc<Mem>, context: Handle) -> Option<Reached> {
        let layout = mem.layout().ok()?;
        let whole = mem.whole(context)?;
        let parent = layout.parent.and_then(memory::get);
        let is_exposed = mem.is_exposed() || parent.as_ref().is_some_and(|it| it.is_exposed());
        let (kind, image, end) = match (&layout.form, parent, mem.padded()) {
            (Form::Image { shape, .. }, ..) => {
                (MemoryKind::Image, Some(shape.clone()), End::Nothing)
            }
            (_, Some(parent), _) => (MemoryKind::Buffer, None, End::Parent(parent)),
            (_, _, Some(Padded { padding, .. })) => {
                (MemoryKind::Buffer, None, End::Padding(padding))
            }
            _ => (MemoryKind::Buffer, None, End::Unpadded),
        };
        Some(Reached {
            index,
            usage,
            kind,
            handle: mem.handle.word(),
            source: mem.source().ok()?,
            place: Place {
                object: whole.object,
                bytes: whole.span(),
            },
            is_read_only: mem.view()?.flags & CL_MEM_READ_ONLY != 0,
            host: if is_exposed || layout.host_address.is_some() {
                HostAccess::Possible
            } else {
                HostAccess::Never
            },
            end,
            image,
        })
    }

    fn pointer(
        index: u32,
        usage: Usage,
        address: u64,
        context: Handle,
        padding: &Padding,
    ) -> Option<Reached> {
        let allocation = allocations::containing(context, address)?;
        let source = allocation.source();
        if let Some(buffer) = source.mem() {
            return Reached::object(index, usage, &memory::get(buffer)?, context);
        }
        let identity = allocation.identity?;
        let (kind, host) = match allocation.api {
            AddressApi::UsmDevice => (MemoryKind::Usm, HostAccess::Possible),
            AddressApi::UsmHost | AddressApi::UsmShared => {
                (MemoryKind::Usm, HostAccess::Concurrent)
            }
            AddressApi::SvmAtomics => (MemoryKind::Svm, HostAccess::Concurrent),
            _ => (MemoryKind::Svm, HostAccess::Possible),
        };
        Some(Reached {
            index,
            usage,
            kind,
            handle: allocation.address,
            source,
            place: Place {
                object: identity.object,
                bytes: 0..allocation.size,
            },
            is_read_only: kind == MemoryKind::Svm && identity.flags & CL_MEM_READ_ONLY != 0,
            host,
            end: match padding.of_allocation(context, allocation.address) {
                0 => End::Unpadded,
                padding => End::Padding(padding),
            },
            image: None,
        })
    }

    /// Returns whether the kernel may write to it by right.
    pub fn is_writable(&self) -> bool {
        !self.is_read_only
    }
}

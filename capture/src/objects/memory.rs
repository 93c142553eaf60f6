//! Memory objects: buffers, images and pipes.
//!
//! Views and commands keep a released object alive, so only the driver knows when it ends, and it
//! tells us through a destructor callback. Where it cannot, as in OpenCL 1.0, the application's
//! references are counted, and the object is taken to end with the last of them.

use super::allocations;
use super::layout::{Form, Layout};
use super::serials;
use super::table::Table;
use crate::api::{Handle, MemRef, Ref, driver, guarded};
use crate::cl::{self, HostAccess, Info, Location, Owner, Source, Version};
use clreplay_format::launch::ArgumentGap;
use opencl_sys::{CL_INVALID_MEM_OBJECT, CL_MEM_TYPE, CL_SUCCESS};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

static MEMS: Table<Mem> = Table::new();
/// The serial numbers of the objects that have no destructor callback of ours.
static WITHOUT_DESTRUCTOR: Table<usize> = Table::new();

/// How a memory object was made, which is known without asking the driver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Making {
    /// As a buffer of this size.
    Buffer {
        size: u64,
    },
    SubBuffer,
    Image,
    /// As a pipe, from another API's memory, or by a function that we do not know.
    Other,
}

/// A buffer that the driver has made larger than the application knows.
pub struct Padded {
    pub size: u64,
    pub padding: u64,
}

/// One memory object.
pub struct Mem {
    pub handle: Handle,
    pub making: Making,
    /// It tells this object from others that have had its handle.
    serial: usize,
    is_destroyed: AtomicBool,
    is_exposed: AtomicBool,
    /// It is asked for when first needed, so that making an object stays cheap.
    layout: OnceLock<Result<Layout, ArgumentGap>>,
}

impl Mem {
    /// Asks the driver about the object, unless the driver has destroyed it.
    fn ask<T, E: From<cl::Error>>(&self, ask: impl FnOnce(MemRef) -> Result<T, E>) -> Result<T, E> {
        if !self.is_alive() {
            return Err(E::from(cl::Error {
                call: MemRef::FUNCTION,
                status: CL_INVALID_MEM_OBJECT,
            }));
        }
        // SAFETY: the driver calls an object's destructors before it frees the object.
        ask(unsafe { Ref::assume_alive(self.handle) })
    }

    /// Returns the number that tells it from every other memory object of the process.
    pub fn serial(&self) -> u64 {
        self.serial as u64
    }

    /// Returns whether the driver still answers questions about it. Some drivers disown an object
    /// that the application has released, although a view keeps it alive.
    pub fn answers_queries(&self) -> bool {
        self.ask(|mem| mem.uint(CL_MEM_TYPE)).is_ok()
    }

    /// Returns the handle of its context.
    pub fn context(&self) -> Option<Handle> {
        self.ask(|mem| mem.context().map(Ref::handle)).ok()
    }

    /// Returns whether it can change without a call that we see: it has been mapped, or it belongs
    /// to another API too.
    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    /// Marks it, and all that it is a view of, as exposed.
    pub(super) fn expose(&self) {
        let was_exposed = self.is_exposed.swap(true, Relaxed);
        if !was_exposed
            && let Ok(layout) = self.layout()
            && let Some(parent) = layout.parent.and_then(get)
        {
            parent.expose();
        }
    }

    /// Returns its description, or why it cannot be saved as an argument.
    pub fn layout(&self) -> Result<&Layout, ArgumentGap> {
        let as_made = |layout: Layout| match self.making {
            Making::Buffer { size } => layout.with_asked_size(size),
            _ => layout,
        };
        let layout = self
            .layout
            .get_or_init(|| self.ask(Layout::of).map(as_made));
        layout.as_ref().map_err(ArgumentGap::clone)
    }

    /// Returns its size and its padding, if it is a buffer that has any.
    pub fn padded(&self) -> Option<Padded> {
        let Making::Buffer { size } = self.making else {
            return None;
        };
        let padding = self.layout().ok()?.padding;
        (padding > 0).then_some(Padded { size, padding })
    }

    /// Returns its contents as something to read.
    pub fn source(self: &Arc<Self>) -> Result<Source, ArgumentGap> {
        let layout = self.layout()?;
        let mem = self.handle;
        let access = layout.host_access;
        Ok(match &layout.form {
            Form::Buffer { size, .. } => self.source_at(Location::Buffer { mem, access }, *size),
            Form::Image { shape, .. } => {
                let size = shape.bytes();
                let shape = shape.clone();
                self.source_at(Location::Image { mem, access, shape }, size)
            }
        })
    }

    /// Does the same for what is known to be a buffer of `size` bytes, even if it has no layout.
    pub(super) fn buffer_source(self: &Arc<Self>, size: u64) -> Source {
        self.source().unwrap_or_else(|_| {
            let mem = self.handle;
            let access = HostAccess::Readable;
            self.source_at(Location::Buffer { mem, access }, size)
        })
    }

    fn source_at(self: &Arc<Self>, location: Location, size: u64) -> Source {
        let owner = Arc::downgrade(self);
        // SAFETY: the location is this object, whose bounds the driver checks.
        unsafe { Source::new(location, size, owner) }
    }
}

impl Owner for Mem {
    fn is_alive(&self) -> bool {
        !self.is_destroyed.load(Relaxed)
    }
}

/// Returns the live memory object that has a handle.
pub fn get(handle: Handle) -> Option<Arc<Mem>> {
    MEMS.get(handle)
}

/// Returns every live memory object.
pub(super) fn all() -> Vec<Arc<Mem>> {
    MEMS.all()
}

/// Adds a new memory object, until the driver destroys it.
pub(super) fn add(mem: MemRef, making: Making) -> Arc<Mem> {
    let handle = mem.handle();
    let serial = serials::next();
    // An earlier object with this handle may have yet to call back.
    allocations::remove_buffer(handle);
    let entry = Mem {
        handle,
        making,
        serial,
        is_destroyed: AtomicBool::new(false),
        is_exposed: AtomicBool::new(false),
        layout: OnceLock::new(),
    };
    let entry = MEMS.insert(handle, entry);
    if !set_destructor(mem, serial) {
        WITHOUT_DESTRUCTOR.insert(handle, serial);
    }
    entry
}

/// Asks the driver to tell us when it destroys an object, and returns whether it will.
fn set_destructor(mem: MemRef, serial: usize) -> bool {
    if mem.version() < Version::V1_1 {
        return false;
    }
    let destructor = on_destruction as *const () as usize;
    // SAFETY: the function has a destructor's signature, and the library is never unloaded.
    let status =
        unsafe { driver::clSetMemObjectDestructorCallback(mem.handle(), destructor, serial) };
    status == CL_SUCCESS
}

pub(super) fn retain(handle: Handle) {
    WITHOUT_DESTRUCTOR.retain(handle);
}

pub(super) fn release(handle: Handle) {
    if let Some(serial) = WITHOUT_DESTRUCTOR.release_and_take(handle) {
        on_destruction(handle, *serial);
    }
}

/// Adds a memory object that we have not seen made, if the driver knows it as one.
pub(super) fn adopt(mem: MemRef) -> Option<Arc<Mem>> {
    mem.uint(CL_MEM_TYPE).ok()?;
    let entry = add(mem, Making::Other);
    entry.expose();
    Some(entry)
}

extern "system" fn on_destruction(handle: Handle, serial: usize) {
    guarded(|| {
        // NVIDIA's driver may call back only after it has given the handle to a new object.
        if let Some(mem) = MEMS.remove_if(handle, |mem| mem.serial == serial) {
            mem.is_destroyed.store(true, Relaxed);
            allocations::remove_buffer(handle);
        }
    });
}

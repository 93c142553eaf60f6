//! Buffers, images and samplers.

use super::{Table, shared};
use crate::old::entry::Handle;
use crate::old::entry::driver::{self, About};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::Value;
use clreplay_format::memory::Access;
use opencl_sys::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub static MEMS: Table<Mem> = Table::new();
/// Each sampler as an argument, or why it cannot be one.
pub static SAMPLERS: Table<Result<Value, String>> = Table::new();

pub struct Mem {
    pub handle: Handle,
    serial: usize,
    /// Whether it can change without a call that we see: it has been mapped, or belongs to another API too.
    exposed: AtomicBool,
    /// Asked for when a selected launch first uses it.
    layout: OnceLock<Result<Layout, String>>,
}

pub struct Layout {
    pub access: Access,
    /// Whether the host may not read it.
    pub hidden: bool,
    /// The buffer or image that it is a view of.
    pub parent: Option<Handle>,
    pub form: Form,
    /// Where it lies in the application's own memory, if it does.
    pub host_address: Option<u64>,
}

pub enum Form {
    Buffer { offset: u64, size: u64 },
    Image { shape: ImageShape, row_pitch: u64 },
}

impl Mem {
    pub fn answers(&self) -> bool {
        About::Mem(self.handle).uint(CL_MEM_TYPE).is_ok()
    }

    pub fn is_exposed(&self) -> bool {
        self.exposed.load(Relaxed)
    }

    /// The error completes "argument N ...".
    pub fn layout(&self) -> Result<&Layout, String> {
        let ask = || {
            layout(self.handle)
                .unwrap_or_else(|error| Err(format!("could not be examined: {error}")))
        };
        self.layout.get_or_init(ask).as_ref().map_err(String::clone)
    }
}

fn layout(handle: Handle) -> driver::Result<Result<Layout, String>> {
    let (mem, image) = (About::Mem(handle), About::Image(handle));
    let (kind, flags) = (mem.uint(CL_MEM_TYPE)?, mem.word(CL_MEM_FLAGS)?);
    let mut parent = mem.handle(CL_MEM_ASSOCIATED_MEMOBJECT)?;
    let form = match ImageKind::from_code(kind) {
        Some(kind) => {
            if image.uint(CL_IMAGE_NUM_MIP_LEVELS).unwrap_or(0) > 1
                || image.uint(CL_IMAGE_NUM_SAMPLES).unwrap_or(0) > 1
            {
                return Ok(Err("is a mipmapped or multisampled image".into()));
            }
            let size = |name| image.word(name);
            let (height, depth) = match kind {
                ImageKind::D1 | ImageKind::D1Buffer => (1, 1),
                ImageKind::D1Array => (size(CL_IMAGE_ARRAY_SIZE)?, 1),
                ImageKind::D2 => (size(CL_IMAGE_HEIGHT)?, 1),
                ImageKind::D2Array => (size(CL_IMAGE_HEIGHT)?, size(CL_IMAGE_ARRAY_SIZE)?),
                ImageKind::D3 => (size(CL_IMAGE_HEIGHT)?, size(CL_IMAGE_DEPTH)?),
            };
            if parent == Handle::NULL && matches!(kind, ImageKind::D1Buffer | ImageKind::D2) {
                parent = image.handle(CL_IMAGE_BUFFER).unwrap_or(Handle::NULL);
            }
            let format = image.word(CL_IMAGE_FORMAT)?;
            let (pixel_size, region) = (
                size(CL_IMAGE_ELEMENT_SIZE)?,
                [size(CL_IMAGE_WIDTH)?, height, depth],
            );
            let shape = ImageShape {
                kind,
                order: format as u32,
                channel_type: (format >> 32) as u32,
                pixel_size,
                region,
            };
            Form::Image {
                row_pitch: size(CL_IMAGE_ROW_PITCH)?.max(shape.row_bytes()),
                shape,
            }
        }
        None if kind == CL_MEM_OBJECT_BUFFER => Form::Buffer {
            offset: mem.word(CL_MEM_OFFSET)?,
            size: mem.word(CL_MEM_SIZE)?,
        },
        None if kind == CL_MEM_OBJECT_PIPE => {
            return Ok(Err("is a pipe, whose contents the host cannot read".into()));
        }
        None => {
            return Ok(Err(format!(
                "is a memory object of the unknown type {kind:#x}"
            )));
        }
    };
    Ok(Ok(Layout {
        access: match flags {
            _ if flags & CL_MEM_READ_ONLY != 0 => Access::ReadOnly,
            _ if flags & CL_MEM_WRITE_ONLY != 0 => Access::WriteOnly,
            _ => Access::ReadWrite,
        },
        hidden: flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0,
        parent: Some(parent).filter(|&parent| parent != Handle::NULL),
        form,
        host_address: (flags & CL_MEM_USE_HOST_PTR != 0)
            .then(|| mem.word(CL_MEM_HOST_PTR))
            .transpose()?
            .filter(|&at| at != 0),
    }))
}

/// Marks an object, and all that it is a view of, as open to change behind our back.
pub fn expose(handle: Handle) {
    if let Some(mem) = MEMS
        .get(handle)
        .filter(|mem| !mem.exposed.swap(true, Relaxed))
    {
        mem.layout()
            .ok()
            .and_then(|layout| layout.parent)
            .into_iter()
            .for_each(expose);
    }
}

/// Returns the object's serial number.
pub fn add(handle: Handle, external: bool) -> usize {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let serial = SERIAL.fetch_add(1, Relaxed);
    shared::remove_buffer(handle);
    MEMS.insert(
        handle,
        Mem {
            handle,
            serial,
            exposed: external.into(),
            layout: OnceLock::new(),
        },
    );
    serial
}

/// NVIDIA's driver may call back only after it has given the handle to a new object.
pub fn destroyed(handle: Handle, serial: usize) {
    if MEMS.remove_if(handle, |mem| mem.serial == serial) {
        shared::remove_buffer(handle);
    }
}

pub fn sampler(handle: Handle) -> Result<Value, String> {
    let ask = |name| {
        About::Sampler(handle)
            .uint(name)
            .map_err(|error| format!("could not be examined: {error}"))
    };
    Ok(Value::Sampler {
        normalized: ask(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: ask(CL_SAMPLER_ADDRESSING_MODE)?,
        filter: ask(CL_SAMPLER_FILTER_MODE)?,
    })
}

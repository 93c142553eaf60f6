//! What a memory object is, as the driver tells it: its form, its flags, and what it is a view of.

use crate::api::{Handle, MemRef, Ref};
use crate::cl::{self, HostAccess, ImageOf, Info};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::ArgumentGap;
use clreplay_format::memory::Access;
use opencl_sys::*;

/// The bytes of a color with four channels, and of a depth.
pub(super) const COLOR_BYTES: usize = 4 * size_of::<f32>();
const DEPTH_BYTES: usize = size_of::<f32>();

/// The description of a buffer or an image.
pub struct Layout {
    /// Its `cl_mem_flags`.
    pub(super) flags: u64,
    /// What kernels may do with it.
    pub access: Access,
    pub(super) host_access: HostAccess,
    /// The buffer or image that it is a view of.
    pub parent: Option<Handle>,
    pub form: Form,
    /// Where it lies in the application's own memory, if it does.
    pub host_address: Option<u64>,
    /// How many bytes the driver has behind a buffer's end, which `--hazards` has asked for.
    pub(super) padding: u64,
}

pub enum Form {
    /// `offset` is where a sub-buffer starts in its parent.
    Buffer {
        offset: u64,
        size: u64,
    },
    Image {
        shape: ImageShape,
        row_pitch: u64,
    },
}

impl From<cl::Error> for ArgumentGap {
    fn from(error: cl::Error) -> ArgumentGap {
        ArgumentGap::Unexamined(error.to_string())
    }
}

impl Layout {
    /// Returns how large a color is with which this image is filled.
    pub fn fill_color_bytes(&self) -> usize {
        match &self.form {
            Form::Image { shape, .. } if shape.order == CL_DEPTH => DEPTH_BYTES,
            _ => COLOR_BYTES,
        }
    }

    /// Asks the driver. It fails for an object whose contents cannot be saved.
    pub(super) fn of(mem: MemRef) -> Result<Layout, ArgumentGap> {
        let object_type = mem.uint(CL_MEM_TYPE)?;
        let flags = mem.word(CL_MEM_FLAGS)?;
        let mut parent = parent_of(mem)?;
        let form = match (object_type, ImageKind::from_code(object_type)) {
            (_, Some(kind)) => {
                parent = parent.or_else(|| buffer_behind(ImageOf(mem), kind));
                image_form(ImageOf(mem), kind)?
            }
            (CL_MEM_OBJECT_BUFFER, _) => Form::Buffer {
                offset: parent.map_or(Ok(0), |_| mem.word(CL_MEM_OFFSET))?,
                size: mem.word(CL_MEM_SIZE)?,
            },
            (CL_MEM_OBJECT_PIPE, _) => return Err(ArgumentGap::Pipe),
            _ => return Err(ArgumentGap::UnknownMemoryType(object_type)),
        };
        let host_address = host_address(mem, flags, parent, &form)?;
        Ok(Layout {
            flags,
            access: kernel_access(flags),
            host_access: host_access(flags),
            parent,
            form,
            host_address,
            padding: 0,
        })
    }

    /// Returns the layout of a buffer as the application sees it, which has asked for this size.
    pub(super) fn with_asked_size(mut self, asked: u64) -> Layout {
        // A buffer of imported memory may be asked for with the size 0.
        if let Form::Buffer { size, .. } = &mut self.form
            && (1..*size).contains(&asked)
        {
            self.padding = *size - asked;
            *size = asked;
        }
        self
    }
}

/// Returns the object that this one is a view of. OpenCL 1.0 has no views, and refuses the query.
fn parent_of(mem: MemRef) -> cl::Result<Option<Handle>> {
    match mem.value::<Handle>(CL_MEM_ASSOCIATED_MEMOBJECT) {
        Err(_) if mem.version() < cl::Version::V1_1 => Ok(None),
        parent => Ok(parent?.non_null()),
    }
}

/// Returns the buffer that an image was made from, which some drivers name only when asked thus.
fn buffer_behind(image: ImageOf, kind: ImageKind) -> Option<Handle> {
    if !matches!(kind, ImageKind::D1Buffer | ImageKind::D2) {
        return None;
    }
    image.value::<Handle>(CL_IMAGE_BUFFER).ok()?.non_null()
}

fn image_form(image: ImageOf, kind: ImageKind) -> Result<Form, ArgumentGap> {
    let has_several = |name| image.uint(name).is_ok_and(|count| count > 1);
    if has_several(CL_IMAGE_NUM_MIP_LEVELS) || has_several(CL_IMAGE_NUM_SAMPLES) {
        return Err(ArgumentGap::LayeredImage);
    }
    let [order, channel_type] = image.value(CL_IMAGE_FORMAT)?;
    let shape = ImageShape {
        kind,
        order,
        channel_type,
        pixel_size: image.word(CL_IMAGE_ELEMENT_SIZE)?,
        region: image_region(image, kind)?,
    };
    if !shape.has_plain_pixels() {
        return Err(ArgumentGap::UnknownImageFormat(order, channel_type));
    }
    Ok(Form::Image {
        row_pitch: image.word(CL_IMAGE_ROW_PITCH)?.max(shape.row_bytes()),
        shape,
    })
}

/// Returns the region that covers a whole image, in which an array's size follows its dimensions.
fn image_region(image: ImageOf, kind: ImageKind) -> cl::Result<[u64; 3]> {
    let width = image.word(CL_IMAGE_WIDTH)?;
    let height = || image.word(CL_IMAGE_HEIGHT);
    let array_size = || image.word(CL_IMAGE_ARRAY_SIZE);
    Ok(match kind {
        ImageKind::D1 | ImageKind::D1Buffer => [width, 1, 1],
        ImageKind::D1Array => [width, array_size()?, 1],
        ImageKind::D2 => [width, height()?, 1],
        ImageKind::D2Array => [width, height()?, array_size()?],
        ImageKind::D3 => [width, height()?, image.word(CL_IMAGE_DEPTH)?],
    })
}

fn kernel_access(flags: u64) -> Access {
    if flags & CL_MEM_READ_ONLY != 0 {
        Access::ReadOnly
    } else if flags & CL_MEM_WRITE_ONLY != 0 {
        Access::WriteOnly
    } else {
        Access::ReadWrite
    }
}

fn host_access(flags: u64) -> HostAccess {
    if flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0 {
        HostAccess::Unreadable
    } else {
        HostAccess::Readable
    }
}

fn host_address(
    mem: MemRef,
    flags: u64,
    parent: Option<Handle>,
    form: &Form,
) -> cl::Result<Option<u64>> {
    // With Qualcomm's flag, the pointer leads to a description of the memory.
    if flags & CL_MEM_USE_HOST_PTR == 0 || flags & u64::from(CL_MEM_EXT_HOST_PTR_QCOM) != 0 {
        return Ok(None);
    }
    // Intel's CPU driver adds a sub-buffer's size to its parent's address, and not its origin.
    if let (Some(parent), Form::Buffer { offset, .. }) = (parent, form) {
        // SAFETY: a sub-buffer keeps its parent alive.
        let parent: MemRef = unsafe { Ref::assume_alive(parent) };
        if let Ok(start @ 1..) = parent.word(CL_MEM_HOST_PTR) {
            return Ok(Some(start + offset));
        }
    }
    let address = mem.word(CL_MEM_HOST_PTR)?;
    Ok((address != 0).then_some(address))
}

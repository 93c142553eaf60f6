//! Copying a 1D image array to or from an image of ours, its *twin*.
//!
//! Other images that the host may not touch are copied through a buffer. NVIDIA's driver refuses
//! that for a 1D array, which Khronos's conformance tests copy only to other images.

use super::error::Result;
use super::event::Event;
use super::info::Info;
use super::owned::Owned;
use crate::api::{EventRef, Handle, MemRef, QueueRef, address_of, driver, object};
use clreplay_format::image::ImageShape;
use opencl_sys::*;

/// The flags that say what kernels may do. They also decide which formats there are.
const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

pub(super) const FIRST_PIXEL: [usize; 3] = [0; 3];

/// Makes a twin with `layers` layers of a 1D image array, which has this shape. It holds a copy of
/// `pixels`, unless there are none.
///
/// # Panics
/// If there are pixels, but not for all the layers.
pub(super) fn new_twin(
    queue: QueueRef,
    image: MemRef,
    shape: &ImageShape,
    layers: usize,
    pixels: &[u8],
) -> Result<Owned<object::Mem>> {
    let mut flags = image.word(CL_MEM_FLAGS)? & KERNEL_ACCESS;
    if !pixels.is_empty() {
        assert_eq!(pixels.len(), shape.row_bytes() as usize * layers);
        flags |= CL_MEM_COPY_HOST_PTR;
    }
    let context = queue.context()?.handle();
    let format = [shape.order, shape.channel_type];
    let description = [cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE1D_ARRAY,
        image_width: shape.region[0] as usize,
        image_height: 0,
        image_depth: 0,
        image_array_size: layers,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    }];
    // SAFETY: the arrays outlive the call, and any pixels fill the image.
    unsafe {
        Owned::create("clCreateImage", |status| {
            driver::clCreateImage(
                context,
                flags,
                address_of(&format),
                address_of(&description),
                address_of(pixels),
                status,
            )
        })
    }
}

/// Copies a box of the image `from` to the start of the image `to`, behind the events `after`.
///
/// # Safety
/// Both images are alive.
pub(super) unsafe fn copy_image(
    queue: QueueRef,
    after: &[EventRef],
    from: Handle,
    to: Handle,
    origin: &[usize; 3],
    region: &[usize; 3],
) -> Result<Event> {
    // SAFETY: as the caller promises, and the arrays outlive the call.
    unsafe {
        Event::of_command("clEnqueueCopyImage", |event| {
            driver::clEnqueueCopyImage(
                queue.handle(),
                from,
                to,
                address_of(origin),
                address_of(&FIRST_PIXEL),
                address_of(region),
                after.len() as u32,
                address_of(after),
                event,
            )
        })
    }
}

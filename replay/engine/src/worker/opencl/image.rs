//! Images, with memory of their own or lying in a buffer or another image.

use super::buffer::Buffer;
use super::loader::{self, MISSING_FUNCTION, check, error_of};
use super::object::{Backing, MemObject, access_flags};
use super::session::Session;
use crate::worker::api_version::ApiVersion;
use crate::worker::failure::{Call, ClError};
use clreplay_format::image::{ImageKind, ImageShape, RowBox};
use clreplay_format::memory::Access;
use opencl3::error_codes::CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
use opencl3::memory::{
    CL_IMAGE_ELEMENT_SIZE, cl_image_desc, cl_image_format, create_image, get_image_info,
};
use opencl3::types::{CL_BLOCKING, cl_mem, cl_mem_flags};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The row or slice pitch that tells a driver that the pixels are tightly packed.
const PACKED: usize = 0;

/// A handle to an image.
#[derive(Clone)]
pub(in crate::worker) struct Image {
    pub(super) object: Arc<MemObject>,
    /// Its shape, whose size of a pixel the driver has confirmed.
    shape: ImageShape,
}

/// The object that an image lies in.
struct Parent<'a> {
    object: &'a Arc<MemObject>,
    row_pitch: usize,
}

impl Image {
    /// Makes an image with memory of its own.
    pub(super) fn create(
        session: &Arc<Session>,
        shape: &ImageShape,
        access: Access,
    ) -> Result<Image, ClError> {
        // This kind of image cannot exist without a buffer.
        if shape.kind == ImageKind::D1Buffer {
            let buffer = Buffer::create(session, shape.bytes(), access)?;
            return Image::in_buffer(&buffer, shape, shape.row_bytes(), access);
        }
        Image::new(session, shape, access, None)
    }

    /// Makes an image whose rows lie `row_pitch` bytes apart, from the start of `buffer`.
    pub(super) fn in_buffer(
        buffer: &Buffer,
        shape: &ImageShape,
        row_pitch: u64,
        access: Access,
    ) -> Result<Image, ClError> {
        let parent = Parent {
            object: &buffer.object,
            row_pitch: match shape.kind {
                ImageKind::D2 => row_pitch as usize,
                _ => PACKED,
            },
        };
        Image::new(&buffer.object.session, shape, access, Some(parent))
    }

    /// Makes an image that shows this one's pixels in another format.
    pub(super) fn reinterpret(&self, shape: &ImageShape, access: Access) -> Result<Image, ClError> {
        let parent = Parent {
            object: &self.object,
            row_pitch: PACKED,
        };
        Image::new(&self.object.session, shape, access, Some(parent))
    }

    fn new(
        session: &Arc<Session>,
        shape: &ImageShape,
        access: Access,
        parent: Option<Parent>,
    ) -> Result<Image, ClError> {
        let flags = access_flags(usable_access(session, shape, access));
        let format = cl_image_format {
            image_channel_order: shape.order,
            image_channel_data_type: shape.channel_type,
        };
        let description = describe(shape, parent.as_ref());
        let backing = parent.map(|parent| Box::new(parent.object.clone()) as Backing);
        // SAFETY: the flags ask for no host pointer, and the backing keeps any parent alive.
        let object = unsafe {
            let handle = if session.info.is_older_than(ApiVersion::V1_2) {
                create_as_in_1_1(session, flags, format, &description)?
            } else {
                let context = session.context.get();
                create_image(context, flags, &format, &description, null_mut())
                    .map_err(error_of(Call::CreateImage))?
            };
            MemObject::adopt(session, handle, backing)
        };

        // A driver takes the length of a copy from the format. If a bundle misstated the size of a
        // pixel, a copy would overrun our buffers.
        let pixel_size = get_image_info(object.handle(), CL_IMAGE_ELEMENT_SIZE)
            .map_err(error_of(Call::GetImageInfo))?;
        if pixel_size.to_size() as u64 != shape.pixel_size || !shape.has_plain_pixels() {
            return Err(Call::CreateImage.failed_with(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
        }
        Ok(Image {
            object,
            shape: shape.clone(),
        })
    }

    /// Writes whole rows, which start `offset` bytes into the packed pixels.
    pub(super) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), ClError> {
        for rows in self.boxes(offset, bytes.len()) {
            let pixels = &bytes[place_in_slice(&rows, offset)];
            // SAFETY: the call blocks, and the slice holds all the packed pixels of the box.
            let status = unsafe {
                loader::functions().clEnqueueWriteImage(
                    self.object.session.queue.get(),
                    self.object.handle(),
                    CL_BLOCKING,
                    rows.origin.as_ptr(),
                    rows.region.as_ptr(),
                    PACKED,
                    PACKED,
                    pixels.as_ptr().cast_mut().cast(),
                    0,
                    null(),
                    null_mut(),
                )
            };
            check(Call::EnqueueWriteImage, status)?;
        }
        Ok(())
    }

    /// Reads whole rows, which start `offset` bytes into the packed pixels.
    pub(super) fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError> {
        for rows in self.boxes(offset, bytes.len()) {
            let pixels = &mut bytes[place_in_slice(&rows, offset)];
            // SAFETY: the call blocks, and the slice has room for all the packed pixels of the box.
            let status = unsafe {
                loader::functions().clEnqueueReadImage(
                    self.object.session.queue.get(),
                    self.object.handle(),
                    CL_BLOCKING,
                    rows.origin.as_ptr(),
                    rows.region.as_ptr(),
                    PACKED,
                    PACKED,
                    pixels.as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut(),
                )
            };
            check(Call::EnqueueReadImage, status)?;
        }
        Ok(())
    }

    /// Returns the boxes that make up a range of the packed pixels, which must be whole rows.
    fn boxes(&self, offset: u64, length: usize) -> Vec<RowBox> {
        let range = offset..offset + length as u64;
        assert!(
            range.end <= self.shape.bytes(),
            "the rows end outside the image"
        );
        assert_eq!(self.shape.whole_rows(range.clone()), range, "a row is cut");
        self.shape.boxes(range)
    }
}

/// Makes an image with the functions of OpenCL 1.1, which know only plain 2D and 3D images.
///
/// # Safety
///
/// The flags ask for no host pointer.
unsafe fn create_as_in_1_1(
    session: &Session,
    flags: cl_mem_flags,
    mut format: cl_image_format,
    description: &cl_image_desc,
) -> Result<cl_mem, ClError> {
    let context = session.context.get();
    let (width, height) = (description.image_width, description.image_height);
    let kind = ImageKind::from_code(description.image_type);
    let mut code = MISSING_FUNCTION;
    // SAFETY: the format and the place for the code outlive the call.
    let functions = unsafe { loader::functions() };
    let handle = match kind.filter(|_| description.buffer.is_null()) {
        Some(ImageKind::D2) => functions.clCreateImage2D(
            context,
            flags,
            &mut format,
            width,
            height,
            PACKED,
            null_mut(),
            &mut code,
        ),
        Some(ImageKind::D3) => functions.clCreateImage3D(
            context,
            flags,
            &mut format,
            width,
            height,
            description.image_depth,
            PACKED,
            PACKED,
            null_mut(),
            &mut code,
        ),
        _ => None,
    };
    let handle = handle.filter(|handle| !handle.is_null());
    handle.ok_or(Call::CreateImage.failed_with(code))
}

/// Returns where a box lies in a slice that holds the packed pixels from `offset` on.
fn place_in_slice(rows: &RowBox, offset: u64) -> Range<usize> {
    (rows.bytes.start - offset) as usize..(rows.bytes.end - offset) as usize
}

/// Returns whether kernels can have this access to images of the shape's kind and format.
pub(super) fn is_supported(session: &Session, shape: &ImageShape, access: Access) -> bool {
    let formats = session
        .context
        .get_supported_image_formats(access_flags(access), shape.kind.code());
    formats.unwrap_or_default().iter().any(|format| {
        format.image_channel_order == shape.order
            && format.image_channel_data_type == shape.channel_type
    })
}

/// Returns the access to make an image with. A view is recorded with its parent's access, and its
/// own format may allow less: sRGB is seldom writable.
fn usable_access(session: &Session, shape: &ImageShape, recorded: Access) -> Access {
    if recorded != Access::ReadWrite {
        return recorded;
    }
    [Access::ReadWrite, Access::ReadOnly, Access::WriteOnly]
        .into_iter()
        .find(|&access| is_supported(session, shape, access))
        .unwrap_or(recorded)
}

fn describe(shape: &ImageShape, parent: Option<&Parent>) -> cl_image_desc {
    // A shape holds an array's layers in the last dimension that is in use.
    let [width, second, third] = shape.region.map(|size| size as usize);
    let (image_height, image_depth, image_array_size) = match shape.kind {
        ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
        ImageKind::D1Array => (0, 0, second),
        ImageKind::D2 => (second, 0, 0),
        ImageKind::D2Array => (second, 0, third),
        ImageKind::D3 => (second, third, 0),
    };
    cl_image_desc {
        image_type: shape.kind.code(),
        image_width: width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch: parent.map_or(PACKED, |parent| parent.row_pitch),
        image_slice_pitch: PACKED,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: parent.map_or(null_mut(), |parent| parent.object.handle()),
    }
}

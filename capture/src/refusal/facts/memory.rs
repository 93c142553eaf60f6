//! Making buffers, sub-buffers and images.

use super::inquiry::Inquiry;
use crate::api::{Args, Handle, args, kind};
use crate::cl::Info;
use crate::peek;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::images::{self, Backing, Format, ImageReason, Rows, Sizes};
use crate::refusal::rules::{buffers, flags};
use clreplay_format::image::ImageKind;
use opencl_sys::*;

/// The flags that say what kernels may do with an image, on which its formats depend.
const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

pub fn create_buffer(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    check_flags(inquiry, reasons)?;
    let size = inquiry.call.get::<kind::ByteCount>()? as u64;
    let most = largest_answer(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    reasons.add(buffers::check_size(size, most));
    Some(())
}

fn check_flags(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let given = inquiry.call.get::<kind::MemFlags>()?;
    let has_host_pointer = inquiry.call.get::<kind::HostPtr>()? != 0;
    reasons.add(flags::check(given));
    reasons.add(flags::check_host_pointer(given, has_host_pointer));
    Some(())
}

/// Returns a limit of the context, which allows what any of its devices does.
fn largest_answer(inquiry: Inquiry, query: u32) -> Option<u64> {
    inquiry.answers_of_devices(query)?.into_iter().max()
}

pub fn create_sub_buffer(
    inquiry: Inquiry,
    args: args::clCreateSubBuffer,
    reasons: &mut Reasons,
) -> Option<()> {
    reasons.add(flags::check(args.flags));
    let parent = inquiry.buffer(args.buffer.handle())?;
    reasons.add(flags::check_view(args.flags, parent.view.flags));

    let region: Option<[u64; 2]> = peek::value(args.buffer_create_info as u64);
    let create_type = args.buffer_create_type;
    reasons.add(buffers::check_region(create_type, region, parent.size));

    // It is enough that one device can use it.
    let devices = args.buffer.context().ok()?.devices().ok()?.into_iter();
    let bits = devices.filter_map(|device| device.uint(CL_DEVICE_MEM_BASE_ADDR_ALIGN).ok());
    let [origin, _] = region?;
    let alignment = bits.min()? / u8::BITS;
    reasons.add(buffers::check_alignment(origin, alignment.into()));
    Some(())
}

/// What a call says of a new image beside its format, as a `cl_image_desc` does.
struct Description {
    image_type: u32,
    sizes: Sizes,
    row_pitch: u64,
    /// The buffer or image that it is to be a view of.
    parent: Option<Handle>,
}

pub fn create_image(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    check_flags(inquiry, reasons)?;
    let context = inquiry.context()?;
    let mut devices = context.devices().ok()?.into_iter();
    if devices.all(|device| device.uint(CL_DEVICE_IMAGE_SUPPORT) == Ok(CL_FALSE)) {
        reasons.add([ImageReason::Unsupported]);
        return None;
    }
    let format_address = inquiry.call.get::<kind::ImageFormat>()?;
    reasons.add((format_address == 0).then_some(ImageReason::NoFormat));
    let lacks_description = inquiry.call.get::<kind::ImageDesc>() == Some(0);
    reasons.add(lacks_description.then_some(ImageReason::NoDescription));

    let format: Format = peek::value(format_address as u64)?;
    let description = description_of(inquiry)?;
    let Some(kind) = ImageKind::from_code(description.image_type) else {
        reasons.add([ImageReason::UnknownType(description.image_type)]);
        return None;
    };
    for dimension in description.sizes.dimensions(kind) {
        let most = largest_answer(inquiry, dimension.limited_by);
        reasons.add(images::check_dimension(dimension, most));
    }
    check_backing(inquiry, &description, kind, format, reasons);

    let access = match inquiry.call.get::<kind::MemFlags>()? & KERNEL_ACCESS {
        0 => CL_MEM_READ_WRITE,
        access => access,
    };
    let supported = context.image_formats(access, kind.code()).ok()?;
    reasons.add(images::check_format(format, &supported));
    Some(())
}

/// Checks a new image against the memory that it takes its pixels from.
fn check_backing(
    inquiry: Inquiry,
    description: &Description,
    kind: ImageKind,
    format: Format,
    reasons: &mut Reasons,
) -> Option<()> {
    let backing = match description.parent {
        Some(parent) => {
            let parent = inquiry.buffer(parent)?;
            let given = inquiry.call.get::<kind::MemFlags>()?;
            reasons.add(flags::check_view(given, parent.view.flags));
            Backing::Buffer(parent.size)
        }
        None if inquiry.call.get::<kind::HostPtr>()? != 0 => Backing::Host,
        None => Backing::Nothing,
    };
    let rows = Rows {
        width: description.sizes.width,
        count: match kind {
            ImageKind::D2 => description.sizes.height,
            _ => 1,
        },
        pitch: description.row_pitch,
        pixel: images::pixel_bytes(format),
    };
    reasons.add(images::check_rows(rows, backing));
    Some(())
}

fn description_of(inquiry: Inquiry) -> Option<Description> {
    let plain = |image_type, [width, height, depth]: [usize; 3], row_pitch: usize| Description {
        image_type,
        sizes: Sizes {
            width: width as u64,
            height: height as u64,
            depth: depth as u64,
            layers: 0,
        },
        row_pitch: row_pitch as u64,
        parent: None,
    };
    match inquiry.call.args() {
        Args::clCreateImage2D(args) => {
            let sizes = [args.image_width, args.image_height, 0];
            Some(plain(CL_MEM_OBJECT_IMAGE2D, sizes, args.image_row_pitch))
        }
        Args::clCreateImage3D(args) => {
            let sizes = [args.image_width, args.image_height, args.image_depth];
            Some(plain(CL_MEM_OBJECT_IMAGE3D, sizes, args.image_row_pitch))
        }
        _ => {
            let given = peek::image_description(inquiry.call.get::<kind::ImageDesc>()? as u64)?;
            Some(Description {
                image_type: given.image_type,
                sizes: Sizes {
                    width: given.width,
                    height: given.height,
                    depth: given.depth,
                    layers: given.array_size,
                },
                row_pitch: given.row_pitch,
                parent: Handle::from_word(given.mem_object).non_null(),
            })
        }
    }
}

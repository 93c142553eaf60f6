//! The format, the size and the pitch of a new image.

use crate::refusal::reason::Reason;
use clreplay_format::enums;
use clreplay_format::image::ImageKind;
use clreplay_format::text::join;
use opencl_sys::*;

/// A `cl_image_format`: a channel order and a channel type.
pub type Format = [u32; 2];

/// One dimension of a new image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dimension {
    pub name: &'static str,
    pub size: u64,
    /// The device query that limits it.
    pub limited_by: u32,
}

/// The sizes in a `cl_image_desc`.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    pub layers: u64,
}

impl Sizes {
    /// Returns those that an image of this kind uses.
    pub fn dimensions(self, kind: ImageKind) -> Vec<Dimension> {
        let dimension = |name, size, limited_by| Dimension {
            name,
            size,
            limited_by,
        };
        let width = |limited_by| dimension("width", self.width, limited_by);
        let height = |limited_by| dimension("height", self.height, limited_by);
        let flat_width = width(CL_DEVICE_IMAGE2D_MAX_WIDTH);
        let flat_height = height(CL_DEVICE_IMAGE2D_MAX_HEIGHT);
        let layers = dimension("array size", self.layers, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
        match kind {
            ImageKind::D1 => vec![flat_width],
            ImageKind::D1Buffer => vec![width(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)],
            ImageKind::D1Array => vec![flat_width, layers],
            ImageKind::D2 => vec![flat_width, flat_height],
            ImageKind::D2Array => vec![flat_width, flat_height, layers],
            ImageKind::D3 => vec![
                width(CL_DEVICE_IMAGE3D_MAX_WIDTH),
                height(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                dimension("depth", self.depth, CL_DEVICE_IMAGE3D_MAX_DEPTH),
            ],
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ImageReason {
    #[error("no device of the context has images (CL_DEVICE_IMAGE_SUPPORT)")]
    Unsupported,
    #[error("`image_format` is NULL")]
    NoFormat,
    #[error("`image_desc` is NULL")]
    NoDescription,
    #[error("the type {} is no type of image", name(*.0))]
    UnknownType(u32),
    #[error("the device has no such image with the channel order {}", name(*.0))]
    Order(u32),
    #[error(
        "the device has no such image with {} and {}; with that order it has {}",
        name(*.order), name(*.channel_type), join(.others.iter().map(|&it| name(it)), ", ")
    )]
    ChannelType {
        order: u32,
        channel_type: u32,
        others: Vec<u32>,
    },
    #[error("the {0} is 0")]
    Empty(&'static str),
    #[error(
        "the {} is {}, where the device allows {most} ({})",
        .dimension.name, .dimension.size, name(.dimension.limited_by)
    )]
    TooLarge { dimension: Dimension, most: u64 },
    #[error("the row pitch is {0}, and must be 0 where `host_ptr` is NULL")]
    PitchWithoutMemory(u64),
    #[error("the row pitch is {pitch}, and a row has {least} bytes")]
    PitchTooSmall { pitch: u64, least: u64 },
    #[error("the row pitch {pitch} is not a multiple of a pixel's {pixel} bytes")]
    NotWholePixels { pitch: u64, pixel: u64 },
    #[error("the image needs {needed} bytes, and its buffer has {capacity}")]
    BufferTooSmall { needed: u64, capacity: u64 },
}

/// Words one of OpenCL's named constants.
fn name(value: u32) -> String {
    enums::name(value.into()).map_or_else(|| format!("{value:#x}"), String::from)
}

impl Reason for ImageReason {
    fn statuses(&self) -> &'static [i32] {
        use ImageReason::*;
        match self {
            Unsupported => &[CL_INVALID_OPERATION],
            NoFormat => &[CL_INVALID_IMAGE_FORMAT_DESCRIPTOR],
            NoDescription | UnknownType(_) => &[CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_VALUE],
            Order(_) | ChannelType { .. } => &[
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                CL_INVALID_OPERATION,
            ],
            TooLarge { .. } => &[
                CL_INVALID_IMAGE_SIZE,
                CL_INVALID_IMAGE_DESCRIPTOR,
                CL_INVALID_OPERATION,
            ],
            Empty(_)
            | PitchWithoutMemory(_)
            | PitchTooSmall { .. }
            | NotWholePixels { .. }
            | BufferTooSmall { .. } => &[CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_SIZE],
        }
    }
}

/// Checks a format against those that the context has for this kind of image and these flags.
pub fn check_format(format: Format, supported: &[Format]) -> Option<ImageReason> {
    if supported.contains(&format) {
        return None;
    }
    let [order, channel_type] = format;
    let of_order = supported.iter().filter(|[other, _]| *other == order);
    let others: Vec<u32> = of_order.map(|&[_, channel_type]| channel_type).collect();
    if others.is_empty() {
        return Some(ImageReason::Order(order));
    }
    Some(ImageReason::ChannelType {
        order,
        channel_type,
        others,
    })
}

/// Checks one dimension against the `most` that a device allows.
pub fn check_dimension(dimension: Dimension, most: Option<u64>) -> Option<ImageReason> {
    match (dimension.size, most) {
        (0, _) => Some(ImageReason::Empty(dimension.name)),
        (size, Some(most)) if size > most => Some(ImageReason::TooLarge { dimension, most }),
        _ => None,
    }
}

/// What a new image takes its pixels from.
#[derive(Clone, Copy)]
pub enum Backing {
    Nothing,
    Host,
    /// A buffer of this many bytes.
    Buffer(u64),
}

/// The rows of a new image.
#[derive(Clone, Copy)]
pub struct Rows {
    pub width: u64,
    pub count: u64,
    pub pitch: u64,
    /// The bytes in a pixel, if the format is one that we know.
    pub pixel: Option<u64>,
}

/// Checks the pitch of an image's rows, and that they fit their memory.
pub fn check_rows(rows: Rows, backing: Backing) -> Option<ImageReason> {
    let pitch = rows.pitch;
    if matches!(backing, Backing::Nothing) {
        return (pitch != 0).then_some(ImageReason::PitchWithoutMemory(pitch));
    }
    let pixel = rows.pixel?;
    let least = rows.width.saturating_mul(pixel);
    if pitch != 0 && pitch < least {
        return Some(ImageReason::PitchTooSmall { pitch, least });
    }
    if !pitch.is_multiple_of(pixel) {
        return Some(ImageReason::NotWholePixels { pitch, pixel });
    }
    let Backing::Buffer(capacity) = backing else {
        return None;
    };
    let needed = pitch.max(least).saturating_mul(rows.count);
    (needed > capacity).then_some(ImageReason::BufferTooSmall { needed, capacity })
}

/// Returns the bytes in a pixel, for the core formats whose channels each have bytes of their own.
pub fn pixel_bytes([order, channel_type]: Format) -> Option<u64> {
    let channels = match order {
        CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
        CL_RG | CL_RA => 2,
        CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR => 4,
        _ => return None,
    };
    let channel_bytes = match channel_type {
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
        _ => return None,
    };
    Some(channels * channel_bytes)
}

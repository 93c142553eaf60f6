//! The pixels that a command reads or writes in an image.

use super::by;
use crate::refusal::reason::Reason;
use clreplay_format::image::{ImageKind, ImageShape};
use opencl_sys::*;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PixelReason {
    #[error(
        "the region {} at {origin:?} ends past the {} pixels of `{parameter}`",
        by(.region), by(.size)
    )]
    Outside {
        parameter: &'static str,
        origin: [u64; 3],
        region: [u64; 3],
        size: [u64; 3],
    },
    #[error("the source has the format ({from}), and the destination ({to})")]
    Formats { from: String, to: String },
    #[error("the slice pitch is {0}, and must be 0 for an image without slices")]
    SlicePitch(u64),
}

impl Reason for PixelReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            PixelReason::Outside { .. } | PixelReason::SlicePitch(_) => &[CL_INVALID_VALUE],
            PixelReason::Formats { .. } => &[CL_IMAGE_FORMAT_MISMATCH],
        }
    }
}

/// Checks that a region lies in an image.
pub fn check_region(
    parameter: &'static str,
    shape: &ImageShape,
    origin: [u64; 3],
    region: [u64; 3],
) -> Option<PixelReason> {
    let size = shape.region;
    let ends_past = |dimension: usize| {
        let end = origin[dimension].saturating_add(region[dimension]);
        end > size[dimension]
    };
    let is_outside = (0..size.len()).any(ends_past);
    is_outside.then_some(PixelReason::Outside {
        parameter,
        origin,
        region,
        size,
    })
}

/// Checks that a copy is between images of one format.
pub fn check_formats(from: &ImageShape, to: &ImageShape) -> Option<PixelReason> {
    let differ = (from.order, from.channel_type) != (to.order, to.channel_type);
    differ.then(|| PixelReason::Formats {
        from: from.format_name(),
        to: to.format_name(),
    })
}

/// Checks that the host's memory has a slice pitch only if the image has slices or layers.
pub fn check_slice_pitch(shape: &ImageShape, pitch: u64) -> Option<PixelReason> {
    let is_flat = matches!(
        shape.kind,
        ImageKind::D1 | ImageKind::D1Buffer | ImageKind::D2
    );
    (is_flat && pitch != 0).then_some(PixelReason::SlicePitch(pitch))
}

/// Returns a region as the host's memory holds it: the bytes of a row, rows, and slices.
pub fn in_bytes(shape: &ImageShape, [width, height, depth]: [u64; 3]) -> [u64; 3] {
    let row = width.saturating_mul(shape.pixel_size);
    match shape.kind {
        // Each layer is a slice of one row.
        ImageKind::D1Array => [row, 1, height],
        _ => [row, height, depth],
    }
}

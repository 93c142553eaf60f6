//! Refuses a range that ends in a buffer's padding, as the driver would have without it.
//!
//! A range that ends past the padding is left for the driver to refuse.

use crate::api::{Args, Call, Handle, Kind, kind};
use crate::objects::memory::{self, Mem, Padded};
use crate::objects::transfers::Transfer;
use crate::{peek, refusal};
use opencl_sys::*;

/// Refuses a call that would use a buffer's padding.
pub fn refuse_if_in_padding(call: &Call) {
    if let Args::clCreateSubBuffer(args) = call.args() {
        let region: Option<[u64; 2]> = peek::value(args.buffer_create_info as u64);
        let end = region.map(|[origin, size]| origin.saturating_add(size));
        if ends_in_padding_of(args.buffer.handle(), end) {
            call.refuse(CL_INVALID_VALUE);
        }
    } else if call.entry.takes(Kind::ImageDesc) {
        if image_ends_in_padding(call) == Some(true) {
            call.refuse(CL_INVALID_IMAGE_DESCRIPTOR);
        }
    } else if call.entry.takes(Kind::Mem) && transfer_ends_in_padding(call) {
        call.refuse(CL_INVALID_VALUE);
    }
}

fn ends_in_padding(buffer: &Mem, end: u64) -> bool {
    let is_inside = |Padded { size, padding }| size < end && end <= size + padding;
    buffer.padded().is_some_and(is_inside)
}

fn ends_in_padding_of(buffer: Handle, end: Option<u64>) -> bool {
    let range = memory::get(buffer).zip(end);
    range.is_some_and(|(buffer, end)| ends_in_padding(&buffer, end))
}

fn transfer_ends_in_padding(call: &Call) -> bool {
    let Some(transfer) = Transfer::of(call) else {
        return false;
    };
    let mut sides = [transfer.source, transfer.target].into_iter().flatten();
    sides.any(|side| {
        let end = side.rows.span().end;
        side.mem.is_some_and(|mem| ends_in_padding(&mem, end))
    })
}

/// Returns whether a new image that is made of a buffer would reach into its padding.
fn image_ends_in_padding(call: &Call) -> Option<bool> {
    let image = peek::image_description(call.get::<kind::ImageDesc>()? as u64)?;
    let format = peek::value(call.get::<kind::ImageFormat>()? as u64)?;
    let row = image.width.checked_mul(refusal::pixel_bytes(format)?)?;
    let end = match image.image_type {
        CL_MEM_OBJECT_IMAGE2D => image.row_pitch.max(row).checked_mul(image.height),
        _ => Some(row),
    };
    Some(ends_in_padding_of(Handle::from_word(image.mem_object), end))
}

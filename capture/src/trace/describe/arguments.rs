//! A call and its arguments in words.

use super::words::{self, VALUE_BYTES_SHOWN, address, braces, constant};
use crate::api::{Argument, Call, Handle, Kind, kind, names};
use crate::objects::{kernels, memory};
use crate::peek;
use clreplay_format::text::join;
use clreplay_wire::trace::{CallText, truncated};
use opencl_sys::{CL_QUEUE_PROPERTIES, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE};
use std::ops::RangeInclusive;

/// How many items of a list are shown.
const ITEMS_SHOWN: u64 = 16;
/// How much of a string is shown.
const TEXT_BYTES_SHOWN: usize = 64 << 10;
/// How many dimensions a launch may have. With any other count, its sizes are not read.
const WORK_DIMENSIONS: RangeInclusive<u64> = 1..=3;
/// The sizes in an origin or a region: x, y and z.
const COORDINATES: u64 = 3;
/// The sizes in a `cl_buffer_region`: origin and size.
const BUFFER_REGION_FIELDS: u64 = 2;

/// Returns a call in words. The place for its status is left out, since the result shows that.
pub fn call(call: &Call) -> CallText {
    let shown = call
        .arguments()
        .filter(|argument| argument.kind != Kind::ErrorOut);
    let arguments = shown.map(|argument| {
        let value = match argument.kind {
            Kind::FillColor => fill_color(call, argument.word),
            _ => describe(argument),
        };
        let value = value.unwrap_or_else(|| address(argument.word));
        format!("{}={value}", argument.name)
    });
    CallText {
        function: call.entry.name.into(),
        arguments: truncated(join(arguments, ", ")),
    }
}

/// Words an argument, or returns `None` if it is best shown as an address.
fn describe(argument: Argument) -> Option<String> {
    let word = argument.word;
    Some(match argument.kind {
        Kind::Int => (word as i32).to_string(),
        Kind::Uint
        | Kind::Size
        | Kind::ByteCount
        | Kind::WorkDim
        | Kind::WaitCount
        | Kind::QuerySize => decimal(word),
        Kind::Ulong | Kind::Word => format!("{word:#x}"),
        Kind::Bool | Kind::Blocking => if word == 0 { "CL_FALSE" } else { "CL_TRUE" }.into(),
        Kind::Enum | Kind::QueryName => constant(word),
        Kind::ExecutionStatus => execution_status(word as i32),
        Kind::MemFlags => names::flags(names::MEM_FLAGS, word),
        Kind::MapFlags => names::flags(names::MAP_FLAGS, word),
        Kind::QueueFlags => names::flags(names::QUEUE_FLAGS, word),
        Kind::MigrationFlags => names::flags(names::MIGRATION_FLAGS, word),
        Kind::DeviceType => names::flags(names::DEVICE_TYPES, word),
        Kind::Kernel | Kind::Retained | Kind::Released => named_kernel(word)?,
        _ => pointee(argument)?,
    })
}

/// Words what a pointer leads to, if the call reads that and it can be read.
fn pointee(
    Argument {
        kind, word, length, ..
    }: Argument,
) -> Option<String> {
    match kind {
        Kind::Text => {
            let bytes = peek::c_string(word, TEXT_BYTES_SHOWN)?;
            Some(words::string(&bytes, TEXT_BYTES_SHOWN))
        }
        Kind::Bytes => value(word, length?),
        Kind::WorkSizes if WORK_DIMENSIONS.contains(&length?) => list(word, length?, decimal),
        Kind::Origin | Kind::Region => list(word, COORDINATES, decimal),
        Kind::BufferRegion => list(word, BUFFER_REGION_FIELDS, decimal),
        Kind::Properties => properties(word),
        Kind::ImageFormat => image_format(word),
        Kind::ImageDesc => image_description(word),
        _ if kind.is_handle_list() => list(word, length?, address),
        _ => None,
    }
}

/// Words the color that a call fills an image with, whose size depends on the image.
fn fill_color(call: &Call, address: u64) -> Option<String> {
    let image = memory::get(call.get::<kind::Image>()?.handle())?;
    value(address, image.layout().ok()?.fill_color_bytes() as u64)
}

fn decimal(number: u64) -> String {
    number.to_string()
}

fn execution_status(status: i32) -> String {
    match names::name_of(names::EXECUTION_STATES, status.into()) {
        Some(name) => name.into(),
        None => status.to_string(),
    }
}

/// Words a handle with its kernel's name. The driver is not asked, since the handle may be stale.
fn named_kernel(handle: u64) -> Option<String> {
    let kernel = kernels::get(Handle::from_word(handle))?;
    Some(format!("{} {:?}", address(handle), kernel.name()))
}

fn value(address: u64, size: u64) -> Option<String> {
    let size = size as usize;
    let first_bytes = peek::items(address, size.min(VALUE_BYTES_SHOWN))?;
    Some(words::value(&first_bytes, size))
}

fn list(address: u64, count: u64, word_item: fn(u64) -> String) -> Option<String> {
    let items = peek::items(address, count.min(ITEMS_SHOWN) as usize)?;
    let mut shown: Vec<String> = items.into_iter().map(word_item).collect();
    if count > ITEMS_SHOWN {
        shown.push("...".into());
    }
    Some(braces(shown))
}

/// Words a property list: names and values by turns, up to a name of zero.
fn properties(address: u64) -> Option<String> {
    let mut shown = Vec::new();
    for (name, value) in peek::properties(address, ITEMS_SHOWN as usize)? {
        let value = match name as u32 {
            CL_QUEUE_PROPERTIES => names::flags(names::QUEUE_FLAGS, value),
            CL_SAMPLER_ADDRESSING_MODE | CL_SAMPLER_FILTER_MODE => constant(value),
            _ => format!("{value:#x}"),
        };
        shown.push(format!("{}={value}", constant(name)));
    }
    Some(braces(shown))
}

/// Words a `cl_image_format`, which is a channel order and a channel type.
fn image_format(address: u64) -> Option<String> {
    let fields: [u32; 2] = peek::value(address)?;
    Some(braces(fields.map(|field| constant(field.into()))))
}

/// Words the fields of a `cl_image_desc` that are set.
fn image_description(address: u64) -> Option<String> {
    let image = peek::image_description(address)?;
    let sizes = [
        ("width", image.width),
        ("height", image.height),
        ("depth", image.depth),
        ("array_size", image.array_size),
        ("row_pitch", image.row_pitch),
        ("slice_pitch", image.slice_pitch),
    ];

    let mut shown = vec![constant(image.image_type.into())];
    for (name, size) in sizes {
        if size != 0 {
            shown.push(format!("{name}={size}"));
        }
    }
    if image.mem_object != 0 {
        shown.push(format!("mem_object={:#x}", image.mem_object));
    }
    Some(braces(shown))
}

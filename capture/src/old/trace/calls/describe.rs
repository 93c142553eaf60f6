//! Calls and their results as text.
//!
//! A call is described before the driver has checked it, and a bad pointer is the driver's to refuse or to crash on.
//! So memory is read only where it can be.

use super::row::{Ownership, Role};
use super::{Traced, commands};
use crate::old::entry::call::{Call, slice};
use crate::old::entry::kind::Kind;
use crate::old::entry::names;
use crate::old::trace::bounded;
use crate::old::trace::os::copy_from;
use clreplay_format::enums;
use opencl_sys::*;

/// How many items of a list are shown.
const ITEMS: u64 = 16;
const TEXT_BYTES: u64 = 1 << 16;
const PAGE: u64 = 4096;

/// Lists of handles or addresses that a call reads, and the parameters that may count them.
const LISTS: [&str; 10] = [
    "device_list",
    "event_list",
    "wait_list",
    "mem_objects",
    "mem_list",
    "svm_pointers",
    "input_programs",
    "input_headers",
    "queues",
    "sema_objects",
];

/// `T` is an integer.
fn read<T: Copy + Default>(address: u64, count: u64) -> Option<Vec<T>> {
    let mut items = vec![T::default(); count as usize];
    // SAFETY: any bytes make an integer.
    let bytes = unsafe {
        std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), size_of_val(&items[..]))
    };
    (address != 0 && copy_from(address, bytes)).then_some(items)
}

fn string(address: u64, most: u64) -> Option<String> {
    let mut bytes = Vec::new();
    while (bytes.len() as u64) < most && !bytes.contains(&0) {
        let at = address + bytes.len() as u64;
        bytes.extend(read::<u8>(
            at,
            (PAGE - at % PAGE).min(most - bytes.len() as u64),
        )?);
    }
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Some(format!(
        "{:?}{}",
        String::from_utf8_lossy(text),
        if text.len() as u64 == most { "..." } else { "" }
    ))
}

fn address(word: u64) -> String {
    if word == 0 {
        "NULL".into()
    } else {
        format!("{word:#x}")
    }
}

fn enumerated(word: u64) -> String {
    enums::name(word).map_or_else(|| format!("{word:#x}"), String::from)
}

fn braces(items: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn list(at: u64, count: u64, item: fn(u64) -> String) -> Option<String> {
    let shown = read::<u64>(at, count.min(ITEMS))?.into_iter().map(item);
    Some(braces(shown.chain((count > ITEMS).then(|| "...".into()))))
}

/// A value of the application's: as a number where it has the size of one, and else as bytes.
fn bytes(at: u64, size: u64) -> Option<String> {
    let mut bytes = read::<u8>(at, size.min(64))?;
    let is_number = [1, 2, 4, 8].contains(&size);
    if is_number && cfg!(target_endian = "little") {
        bytes.reverse();
    }
    let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(match is_number {
        true => format!("{{{:#x}}}", u64::from_str_radix(&digits, 16).ok()?),
        false => format!("{{bytes {digits}{}}}", if size > 64 { "..." } else { "" }),
    })
}

fn properties(at: u64) -> Option<String> {
    let mut pairs = Vec::new();
    for at in (0..ITEMS).map(|index| at + 16 * index) {
        if read::<u64>(at, 1)?[0] == 0 {
            break;
        }
        let [name, value] = read::<u64>(at, 2)?[..] else {
            break;
        };
        let value = match name as u32 {
            CL_QUEUE_PROPERTIES => names::flags(names::QUEUE_FLAGS, value),
            CL_SAMPLER_ADDRESSING_MODE | CL_SAMPLER_FILTER_MODE => enumerated(value),
            _ => format!("{value:#x}"),
        };
        pairs.push(format!("{}={value}", enumerated(name)));
    }
    Some(braces(pairs))
}

fn image_desc(at: u64) -> Option<String> {
    let (kind, words) = (read::<u32>(at, 1)?[0], read::<u64>(at, 9)?);
    let fields = [
        "width",
        "height",
        "depth",
        "array_size",
        "row_pitch",
        "slice_pitch",
    ]
    .iter()
    .zip(&words[1..]);
    let fields = fields
        .filter(|field| *field.1 != 0)
        .map(|(name, value)| format!("{name}={value}"));
    let parent = (words[8] != 0).then(|| format!("mem_object={:#x}", words[8]));
    Some(braces(
        [enumerated(kind.into())]
            .into_iter()
            .chain(fields)
            .chain(parent),
    ))
}

/// What a pointer leads to, where the call reads it and the parameter's name tells its form.
fn pointee(call: &Call, at: usize) -> Option<String> {
    let (name, word) = (call.entry.parameters[at].0, call.words[at]);
    match name {
        "arg_value" => bytes(word, call.named("arg_size")?),
        "pattern" => bytes(word, call.named("pattern_size")?),
        "spec_value" => bytes(word, call.named("spec_size")?),
        "fill_color" => bytes(word, 16),
        "buffer_create_info" => list(word, 2, |size| size.to_string()),
        "sampler_properties" => properties(word),
        _ if LISTS.contains(&name) || name == "devices" && call.entry.result == Kind::Context => {
            list(word, call.words[at - 1], address)
        }
        _ => None,
    }
}

fn argument(call: &Call, traced: &Traced, at: usize) -> Option<String> {
    let ((name, kind), word) = (call.entry.parameters[at], call.words[at]);
    let number = |word: u64| word.to_string();
    match kind {
        Kind::Int if name.contains("exec") => {
            let state = names::EXECUTION_STATES
                .iter()
                .find(|state| state.0 == word as i64);
            Some(state.map_or_else(|| (word as i32).to_string(), |state| state.1.into()))
        }
        Kind::Int | Kind::Status => Some((word as i32).to_string()),
        Kind::Uint | Kind::WaitCount | Kind::Size => Some(number(word)),
        Kind::Bool | Kind::Blocking => Some(if word == 0 { "CL_FALSE" } else { "CL_TRUE" }.into()),
        Kind::Enum => Some(enumerated(word)),
        Kind::Ulong | Kind::Word => Some(format!("{word:#x}")),
        Kind::MemFlags => Some(names::flags(names::MEM_FLAGS, word)),
        Kind::MapFlags => Some(names::flags(names::MAP_FLAGS, word)),
        Kind::QueueFlags => Some(names::flags(names::QUEUE_FLAGS, word)),
        Kind::MigrationFlags => Some(names::flags(names::MIGRATION_FLAGS, word)),
        Kind::DeviceType => Some(names::flags(names::DEVICE_TYPES, word)),
        Kind::Kernel => Some(format!(
            "{} {:?}",
            address(word),
            commands::known_name(traced, call.handle(at))?
        )),
        Kind::Text => string(word, TEXT_BYTES),
        Kind::WorkSizes => list(
            word,
            call.named("work_dim")
                .filter(|count| (1..=3).contains(count))?,
            number,
        ),
        Kind::Triple => list(word, 3, number),
        Kind::Properties => properties(word),
        Kind::ImageFormat => Some(braces(
            read::<u32>(word, 2)?
                .into_iter()
                .map(|it| enumerated(it.into())),
        )),
        Kind::ImageDesc => image_desc(word),
        Kind::Ptr | Kind::WaitList => pointee(call, at),
        Kind::Platform
        | Kind::Device
        | Kind::Context
        | Kind::Queue
        | Kind::Mem
        | Kind::Sampler
        | Kind::Program
        | Kind::Event
        | Kind::CommandBuffer
        | Kind::Callback
        | Kind::EventOut
        | Kind::ErrorOut
        | Kind::Void => None,
    }
}

pub fn call(call: &Call, traced: &Traced) -> String {
    let shown = call
        .entry
        .parameters
        .iter()
        .enumerate()
        .filter(|(_, parameter)| parameter.1 != Kind::ErrorOut);
    let arguments = shown.map(|(at, (name, _))| {
        format!(
            "{name}={}",
            argument(call, traced, at).unwrap_or_else(|| address(call.words[at]))
        )
    });
    bounded(format!(
        "{}({})",
        call.entry.name,
        arguments.collect::<Vec<_>>().join(", ")
    ))
}

/// What a query that succeeded has answered.
fn answer(call: &Call) -> Option<String> {
    let (name, value, room) = (
        call.named("name")?,
        call.named("value")?,
        call.named("size")?,
    );
    // SAFETY: the driver has just written a size there, unless it is NULL.
    let size = unsafe { slice::<u64>(call.named("size_ret")?, 1) }
        .first()
        .copied();
    match enums::name(name).is_some_and(enums::is_text) {
        _ if value == 0 => Some(format!("size_ret={}", size?)),
        true => Some(format!("value={}", string(value, room.min(200))?)),
        false => Some(format!(
            "value={}",
            bytes(value, size.unwrap_or(room).min(room))?
        )),
    }
}

pub fn result(call: &Call, traced: &Traced, status: i32) -> String {
    let mut parts = match call.entry.result {
        Kind::Void => vec!["void".into()],
        Kind::Status => vec![names::status(status)],
        _ if status != CL_SUCCESS => vec![names::status(status)],
        _ => vec![address(call.forward())],
    };
    if status == CL_SUCCESS && traced.row.ownership == Ownership::Unchanged {
        parts.extend(
            call.event()
                .map(|event| format!("event={}", address(event.word()))),
        );
        parts.extend(answer(call));
        if traced.row.role == Role::Launch {
            parts.push(format!("launch {}", commands::last_launch()));
        }
    }
    parts.join(", ")
}

//! The arguments and memory of one of the Intercept Layer's captures.

use super::folder::Folder;
use anyhow::Result;
use clreplay_format::bundle::Writer;
use clreplay_format::enums;
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Argument, Launch, Value};
use clreplay_format::limits::ALLOCATION_BYTES;
use clreplay_format::memory::{
    Access, AddressApi, AddressMap, Allocation, CHUNK, Contents, POINTER_STEP, Storage,
};
use opencl_sys::{CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

const ARGUMENTS: usize = 4096;
const VALUE_BYTES: u64 = 1 << 20;
/// The least that drivers align SVM and USM to. Their handles come from `malloc`, and mostly have less.
const SVM_ALIGNMENT: u64 = 64;
/// Ordinary numbers often lie below this, and so does the heap of an executable that is not position-independent.
const TELLING_ADDRESS: u64 = 1 << 32;
/// What comes before an argument's index in the names of its files.
const PREFIXES: [&str; 5] = [
    "Argument",
    "Local",
    "Sampler",
    "Image_MetaData_",
    "SVM_Arg_Offset_",
];

/// A file of `Pre` or `Post`, named `..._Arg_2_Buffer_0001.bin` or `..._Arg_2_Image_0001_16x16x1_32bpp.raw`.
struct Dump {
    file: String,
    /// The same for arguments that share memory.
    object: String,
    size: u64,
}

fn dumps(folder: &Folder, side: &str) -> Result<BTreeMap<usize, Dump>> {
    let mut dumps = BTreeMap::new();
    for name in folder.names(side)? {
        let stem = name
            .strip_suffix(".bin")
            .or(name.strip_suffix(".raw"))
            .unwrap_or_default();
        let parts: Vec<_> = stem
            .rsplit_once("_Arg_")
            .map_or("", |parts| parts.1)
            .split('_')
            .collect();
        let ([_, kind @ ("Buffer" | "Image"), number, ..], Ok(index)) =
            (&parts[..], parts[0].parse())
        else {
            continue;
        };
        let file = format!("{side}/{name}");
        let size = folder
            .open(&file, ALLOCATION_BYTES)?
            .map_or(0, |file| file.1);
        if dumps
            .insert(
                index,
                Dump {
                    file,
                    object: format!("{kind} {number}"),
                    size,
                },
            )
            .is_some()
        {
            return Err(folder.damaged(
                side,
                format_args!("it holds two files for argument {index}"),
            ));
        }
    }
    Ok(dumps)
}

/// Stores a dump, and shows each chunk to `look`.
fn contents(
    folder: &Folder,
    writer: &Writer,
    dump: &Dump,
    mut look: impl FnMut(&[u8]),
) -> Result<Contents> {
    let (mut file, _) = folder
        .open(&dump.file, dump.size)?
        .ok_or_else(|| folder.damaged(&dump.file, "it has gone"))?;
    let (mut contents, mut chunk) = (Vec::new(), Vec::new());
    for at in (0..dump.size).step_by(CHUNK) {
        chunk.resize((dump.size - at).min(CHUNK as u64) as usize, 0);
        file.read_exact(&mut chunk)
            .map_err(|error| folder.damaged(&dump.file, error))?;
        look(&chunk);
        contents.extend(writer.contents(&chunk)?);
    }
    Ok(contents)
}

fn shape(folder: &Folder, index: usize) -> Result<Option<ImageShape>> {
    let name = format!("Image_MetaData_{index}.txt");
    let Some(numbers) = folder.numbers(&name)? else {
        return Ok(None);
    };
    let shape = || {
        // The pitches are the application's; the pixels were saved tightly packed.
        let [
            width,
            height,
            depth,
            pixel_size,
            _,
            _,
            channel_type,
            order,
            kind,
        ] = numbers[..]
        else {
            return None;
        };
        Some(ImageShape {
            kind: ImageKind::from_code(kind.try_into().ok()?)?,
            order: order.try_into().ok()?,
            channel_type: channel_type.try_into().ok()?,
            pixel_size,
            region: [width, height, depth],
        })
    };
    shape()
        .map(Some)
        .ok_or_else(|| folder.damaged(&name, "it does not describe an image"))
}

/// From `NAME = VALUE, ...`. What is not named has OpenCL's default.
fn sampler(text: &str) -> Option<Value> {
    let (mut normalized, mut addressing, mut filter) = (true, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    for setting in text
        .split([',', '\n'])
        .map(str::trim)
        .filter(|it| !["", "NULL", "(NULL)"].contains(it))
    {
        let (name, value) = setting.split_once('=')?;
        match (name.trim(), value.trim()) {
            ("CL_SAMPLER_NORMALIZED_COORDS", "CL_TRUE" | "true" | "1") => normalized = true,
            ("CL_SAMPLER_NORMALIZED_COORDS", "CL_FALSE" | "false" | "0") => normalized = false,
            ("CL_SAMPLER_ADDRESSING_MODE", value) => addressing = enums::value(value)?,
            ("CL_SAMPLER_FILTER_MODE", value) => filter = enums::value(value)?,
            _ => return None,
        }
    }
    Some(Value::Sampler {
        normalized,
        addressing,
        filter,
    })
}

/// An argument that has no memory in `Pre`, or what is missing of it.
fn plain(folder: &Folder, index: usize, type_name: &str) -> Result<Result<Value, &'static str>> {
    let bytes = folder.bytes(&format!("Argument{index}.bin"), VALUE_BYTES)?;
    let local = folder.number(&format!("Local{index}.txt"))?;
    let is_null = bytes.as_ref().is_some_and(|bytes| bytes == &[0; 8]);
    let has = |name: String| folder.text(&name).map(|text| text.is_some());
    let is_memory =
        has(format!("SVM_Arg_Offset_{index}.txt"))? || has(format!("Image_MetaData_{index}.txt"))?;
    let is_handle = ["sampler_t", "queue_t"].contains(&type_name)
        || type_name.starts_with("image") && type_name.ends_with("_t");
    if let Some(text) = folder.text(&format!("Sampler{index}.txt"))? {
        return Ok(sampler(&text).ok_or("is a sampler with settings that are not known"));
    }
    Ok(match (bytes, local) {
        _ if is_null && local.is_none() && type_name.ends_with('*') => Ok(Value::Null),
        _ if is_memory || is_handle => Err("was not saved"),
        (None, Some(size)) => Ok(Value::Local { size }),
        (Some(_), Some(_)) if is_null => Ok(Value::Null),
        (Some(_), Some(_)) => Err("was saved both as a value and as NULL"),
        (Some(bytes), None) if !type_name.ends_with('*') => Ok(Value::Bytes { bytes }),
        _ => Err("was not saved"),
    })
}

pub fn read(
    folder: &Folder,
    writer: &Writer,
    launch: &mut Launch,
    notes: &mut BTreeSet<String>,
) -> Result<()> {
    let types = folder.text("ArgumentDataTypes.txt")?.unwrap_or_default();
    let types: Vec<_> = types
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let (before, after) = (dumps(folder, "Pre")?, dumps(folder, "Post")?);
    let index_in = |name: &String| {
        PREFIXES.iter().find_map(|it| {
            name.strip_prefix(it)?
                .split('.')
                .next()?
                .parse::<usize>()
                .ok()
        })
    };
    let names = folder.names("")?;
    let indices = names
        .iter()
        .filter_map(index_in)
        .chain(before.keys().chain(after.keys()).copied());
    let count = indices
        .map(|index| index.saturating_add(1))
        .fold(types.len(), usize::max);
    if count > ARGUMENTS {
        return Err(folder.damaged("", format_args!("it has more than {ARGUMENTS} arguments")));
    }
    // The reference is whole, or there is none.
    let lost = before
        .iter()
        .find(|(index, _)| !after.contains_key(index))
        .map(|(_, dump)| &dump.file);
    launch.finished = !before.is_empty() && lost.is_none();
    let note = |file: &String| {
        format!(
            "launch {} has no reference: Post{} is missing",
            launch.number,
            &file["Pre".len()..]
        )
    };
    notes.extend(lost.map(note));

    // For each allocation, its first argument, and the address that it had if it was SVM or USM.
    let mut origins = Vec::<(usize, Option<u64>)>::new();
    for index in 0..count {
        let type_name = types.get(index).filter(|_| types.len() == count).copied();
        let value = match before.get(&index) {
            None if after.contains_key(&index) => Err("was not saved"),
            None => plain(folder, index, type_name.unwrap_or_default())?,
            Some(dump) => {
                let known = origins
                    .iter()
                    .position(|origin| before[&origin.0].object == dump.object);
                let allocation = known.unwrap_or(origins.len());
                let (value, storage, address) = view(folder, index, dump, allocation)?;
                if known.is_none() {
                    origins.push((index, address));
                    let (access, size) = (Access::ReadWrite, dump.size);
                    launch.allocations.push(Allocation {
                        storage,
                        access,
                        size,
                        before: Vec::new(),
                        after: None,
                    });
                }
                Ok(value)
            }
        };
        let value = value.unwrap_or_else(|cause| {
            (
                launch.gaps.push(format!("argument {index} {cause}").into()),
                Value::Missing,
            )
                .1
        });
        launch.arguments.push(Argument {
            name: None,
            type_name: type_name.map(String::from),
            value,
        });
    }

    // A buffer and an SVM allocation look alike, unless an argument has an offset. Else a word that points into one is
    // a hint.
    let mut is_svm = vec![false; origins.len()];
    for argument in &launch.arguments {
        if let Value::Pointer { allocation, .. } = argument.value {
            is_svm[allocation] = true;
        }
    }
    let ranges = origins
        .iter()
        .enumerate()
        .filter_map(|(at, origin)| Some((origin.1?, before[&origin.0].size, at)));
    let (certain, mut possible): (Vec<_>, Vec<_>) = ranges.partition(|range| is_svm[range.2]);
    possible.retain(|range| range.0 % SVM_ALIGNMENT == 0 && !overlaps(range, &certain));
    let (addresses, mut pointed_to) = (
        AddressMap::new(possible.clone()),
        vec![false; origins.len()],
    );
    let mut look = |bytes: &[u8]| {
        addresses
            .pointers_in(bytes, POINTER_STEP)
            .iter()
            .for_each(|it| pointed_to[it.1] = true)
    };
    for (allocation, (index, _)) in launch.allocations.iter_mut().zip(&origins) {
        allocation.before = contents(folder, writer, &before[index], &mut look)?;
        if launch.finished {
            if after[index].size != allocation.size {
                return Err(folder.damaged(
                    &after[index].file,
                    format_args!("it should have {} bytes, as in Pre", allocation.size),
                ));
            }
            allocation.after = Some(contents(folder, writer, &after[index], &mut look)?);
        }
    }
    launch.arguments.iter().for_each(|it| {
        if let Value::Bytes { bytes } = &it.value {
            look(bytes)
        }
    });
    for range @ &(address, _, at) in possible.iter().filter(|range| pointed_to[range.2]) {
        is_svm[at] = address >= TELLING_ADDRESS && !overlaps(range, &possible);
        launch.doubts.push(format!(
            "the Intercept Layer does not record whether argument {} is SVM that the data points into; it was \
             taken for {}",
            origins[at].0,
            if is_svm[at] { "SVM" } else { "a buffer" }
        ).into());
    }
    for (at, (_, address)) in origins.iter().enumerate().filter(|(at, _)| is_svm[*at]) {
        launch.allocations[at].storage = Storage::Addressed {
            address: address.unwrap_or(0),
            api: AddressApi::Svm,
        };
    }
    for argument in &mut launch.arguments {
        if let Value::Buffer { allocation, .. } = argument.value
            && is_svm[allocation]
        {
            argument.value = Value::Pointer {
                allocation,
                offset: 0,
            };
        }
    }
    check_copies(folder, writer, launch, [&before, &after])
}

/// Whether a range shares a byte with another one. Each is an address, a size and an allocation.
fn overlaps(&(address, size, at): &(u64, u64, usize), others: &[(u64, u64, usize)]) -> bool {
    let end = address.saturating_add(size);
    others
        .iter()
        .any(|other| other.2 != at && other.0 < end && address < other.0.saturating_add(other.1))
}

/// A memory argument, how its memory is stored, and where that would start if it were SVM.
fn view(
    folder: &Folder,
    index: usize,
    dump: &Dump,
    allocation: usize,
) -> Result<(Value, Storage, Option<u64>)> {
    if dump.object.starts_with("Image") {
        let missing = || folder.damaged(&format!("Image_MetaData_{index}.txt"), "it is missing");
        let shape = shape(folder, index)?.ok_or_else(missing)?;
        let storage = if shape.kind == ImageKind::D1Buffer {
            Storage::Buffer
        } else {
            Storage::Image {
                shape: shape.clone(),
            }
        };
        return Ok((
            Value::Image {
                allocation,
                offset: 0,
                row_pitch: shape.row_bytes(),
                shape,
            },
            storage,
            None,
        ));
    }
    let offset = folder
        .number(&format!("SVM_Arg_Offset_{index}.txt"))?
        .unwrap_or(0);
    let word = folder
        .bytes(&format!("Argument{index}.bin"), VALUE_BYTES)?
        .and_then(|bytes| bytes.try_into().ok());
    // It is the handle of a buffer, or the start of an allocation whatever the offset.
    let address = word.map(u64::from_le_bytes).filter(|&address| address > 0);
    let value = if offset > 0 {
        Value::Pointer { allocation, offset }
    } else {
        Value::Buffer {
            allocation,
            offset,
            size: dump.size,
        }
    };
    Ok((value, Storage::Buffer, address))
}

/// Memory that several arguments share was saved for each. Only one copy is used, so the others must equal it.
fn check_copies(
    folder: &Folder,
    writer: &Writer,
    launch: &Launch,
    sides: [&BTreeMap<usize, Dump>; 2],
) -> Result<()> {
    let mut seen = vec![false; launch.allocations.len()];
    for (index, argument) in launch.arguments.iter().enumerate() {
        let Some((at, _)) = argument.value.view(&launch.allocations) else {
            continue;
        };
        if !std::mem::replace(&mut seen[at], true) {
            continue;
        }
        let allocation = &launch.allocations[at];
        for (used, dumps) in [&allocation.before]
            .into_iter()
            .chain(&allocation.after)
            .zip(sides)
        {
            let dump = &dumps[&index];
            if dump.size != allocation.size || contents(folder, writer, dump, |_| ())? != *used {
                return Err(folder.damaged(
                    &dump.file,
                    "it differs from an earlier argument's copy of the same memory",
                ));
            }
        }
    }
    Ok(())
}

//! The small files that say what each argument was set to, and the [`Value`] that they amount to.

use super::dumps::{Dump, ObjectKind};
use super::error::{Damage, Result};
use super::folder::Folder;
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{ArgumentGap, Value};
use clreplay_format::{enums, limits};
use opencl_sys::{CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};

/// What `clSetKernelArg` is given for a NULL buffer.
const NULL_HANDLE: [u8; 8] = [0; 8];

/// An argument's value, or why the capture does not tell it.
pub type ValueOrGap = std::result::Result<Value, ArgumentGap>;

/// A kind of file that describes one argument. Its name is a prefix, the index and an extension.
#[derive(Clone, Copy)]
enum ArgumentFile {
    /// The bytes that the argument was set to.
    Bytes,
    /// The size of an argument that was set without a value: local memory, or a NULL buffer.
    LocalSize,
    /// A sampler's properties.
    Sampler,
    /// An image's size and format.
    ImageShape,
    /// How far into its allocation an SVM or USM pointer points.
    SvmOffset,
}

impl ArgumentFile {
    const ALL: [Self; 5] = [
        Self::Bytes,
        Self::LocalSize,
        Self::Sampler,
        Self::ImageShape,
        Self::SvmOffset,
    ];

    /// Returns what comes before the index in the file's name.
    fn prefix(self) -> &'static str {
        match self {
            Self::Bytes => "Argument",
            Self::LocalSize => "Local",
            Self::Sampler => "Sampler",
            Self::ImageShape => "Image_MetaData_",
            Self::SvmOffset => "SVM_Arg_Offset_",
        }
    }

    /// Returns the name of this file for the argument of this index.
    fn of(self, argument: usize) -> String {
        let extension = if matches!(self, Self::Bytes) {
            "bin"
        } else {
            "txt"
        };
        format!("{}{argument}.{extension}", self.prefix())
    }
}

/// Returns the index of the argument that a file of this name describes, if it describes one.
pub fn argument_of_file(name: &str) -> Option<usize> {
    let stem = name.split('.').next()?;
    let index_after = |file: ArgumentFile| stem.strip_prefix(file.prefix())?.parse().ok();
    ArgumentFile::ALL.into_iter().find_map(index_after)
}

/// Reads an argument that has no dump. `type_name` is empty if the capture does not tell it.
pub fn without_memory(folder: &Folder, argument: usize, type_name: &str) -> Result<ValueOrGap> {
    let bytes = read_bytes(folder, argument)?;
    let local_size = folder.number(&ArgumentFile::LocalSize.of(argument))?;
    let was_memory = folder
        .text(&ArgumentFile::SvmOffset.of(argument))?
        .is_some()
        || folder
            .text(&ArgumentFile::ImageShape.of(argument))?
            .is_some();
    if let Some(properties) = folder.text(&ArgumentFile::Sampler.of(argument))? {
        return Ok(parse_sampler(&properties).ok_or(ArgumentGap::UnknownSampler));
    }

    let is_pointer = type_name.ends_with('*');
    let is_null = bytes.as_deref() == Some(&NULL_HANDLE);
    if is_pointer && is_null && local_size.is_none() {
        return Ok(Ok(Value::Null));
    }
    // The bytes of a handle or of an address mean nothing in another process.
    if was_memory || is_handle_type(type_name) {
        return Ok(Err(ArgumentGap::NotSaved));
    }
    Ok(match (bytes, local_size) {
        (None, Some(size)) => Ok(Value::Local { size }),
        (Some(_), Some(_)) if is_null => Ok(Value::Null),
        (Some(_), Some(_)) => Err(ArgumentGap::SavedTwice),
        (Some(bytes), None) if !is_pointer => Ok(Value::Bytes { bytes }),
        (_, None) => Err(ArgumentGap::NotSaved),
    })
}

/// Reads an argument that has a dump, as a view of the allocation that the dump becomes.
pub fn with_memory(
    folder: &Folder,
    argument: usize,
    dump: &Dump,
    allocation: usize,
) -> Result<Value> {
    if dump.object.kind == ObjectKind::Image {
        let shape = read_image_shape(folder, argument)?;
        return Ok(Value::Image {
            allocation,
            offset: 0,
            row_pitch: shape.row_bytes(),
            shape,
        });
    }
    // The file is there for ordinary buffers too, so only an offset above 0 shows a pointer.
    match folder.number(&ArgumentFile::SvmOffset.of(argument))? {
        Some(offset @ 1..) => Ok(Value::Pointer { allocation, offset }),
        _ => Ok(Value::Buffer {
            allocation,
            offset: 0,
            size: dump.size,
        }),
    }
}

/// Reads the word that a buffer or pointer argument was set to, unless that is NULL.
///
/// It is either a buffer's handle, or the start of an SVM or USM allocation, whatever the offset.
pub fn handle_or_address(folder: &Folder, argument: usize) -> Result<Option<u64>> {
    let bytes = read_bytes(folder, argument)?.unwrap_or_default();
    let word = bytes.try_into().ok().map(u64::from_le_bytes);
    Ok(word.filter(|&word| word != 0))
}

/// Reads the bytes that an argument was set to.
fn read_bytes(folder: &Folder, argument: usize) -> Result<Option<Vec<u8>>> {
    folder.bytes(
        &ArgumentFile::Bytes.of(argument),
        limits::VALUE_BYTES as u64,
    )
}

/// Returns whether an argument of this type is set to the handle of a sampler, a queue or an image.
fn is_handle_type(type_name: &str) -> bool {
    let is_image = type_name.starts_with("image") && type_name.ends_with("_t");
    is_image || matches!(type_name, "sampler_t" | "queue_t")
}

/// Reads the size and format of an image argument.
fn read_image_shape(folder: &Folder, argument: usize) -> Result<ImageShape> {
    let name = ArgumentFile::ImageShape.of(argument);
    let Some(numbers) = folder.numbers(&name)? else {
        return Err(folder.damaged(&name, Damage::Missing));
    };
    image_shape(&numbers).ok_or_else(|| folder.damaged(&name, Damage::NotAnImage))
}

/// Returns the image that the numbers of its file describe.
fn image_shape(numbers: &[u64]) -> Option<ImageShape> {
    // The pitches are the application's, but the pixels were saved tightly packed.
    let &[
        width,
        height,
        depth,
        pixel_size,
        _row_pitch,
        _slice_pitch,
        channel_type,
        order,
        kind,
    ] = numbers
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
}

/// Reads a sampler from `NAME = VALUE, ...`. Returns `None` if a name or a value is unknown.
fn parse_sampler(properties: &str) -> Option<Value> {
    // These are OpenCL's defaults.
    let mut normalized = true;
    let mut addressing = CL_ADDRESS_CLAMP;
    let mut filter = CL_FILTER_NEAREST;
    for property in properties.split([',', '\n']).map(str::trim) {
        // That is how an empty list of properties is written.
        if matches!(property, "" | "NULL" | "(NULL)") {
            continue;
        }
        let (name, value) = property.split_once('=')?;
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

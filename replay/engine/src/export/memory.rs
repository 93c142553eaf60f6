//! The allocations of a launch, as variables of the exported program.

use super::data::{Data, DataWriter};
use super::error::ExportError;
use super::item::Item;
use crate::plan::{Alignment, Block, arguments_in};
use crate::rules::Check;
use clreplay_format::image::ImageShape;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Access, AddressApi, Allocation, Storage};
use clreplay_wire::trace::dump::file_name;
use serde::Serialize;

/// An allocation, as the templates see it.
#[derive(Serialize)]
pub(super) struct ScriptMemory {
    /// The name of its variable.
    name: String,
    size: u64,
    access: Access,
    image: Option<ScriptImage>,
    address: Option<Address>,
    /// How many bytes to allocate. For the first part of a block, that is the whole block.
    room: u64,
    /// The power of two below which its recorded address is kept. It is 1 if any address will do.
    boundary: u64,
    /// Whether a buffer or an image lies on it, so that only some devices can keep that boundary.
    is_under_object: bool,
    /// Where it lay in the host's memory, if it is a buffer on an array of the application's.
    host_array: Option<HostArray>,
    /// For a later part of a block, the variable of the part that it lies right after.
    follows: Option<String>,
    before: Data,
    after: Option<Data>,
}

/// The shape of an image, with its format as C spells it.
#[derive(Serialize)]
pub(super) struct ScriptImage {
    #[serde(flatten)]
    shape: ImageShape,
    format: String,
}

impl From<&ImageShape> for ScriptImage {
    fn from(shape: &ImageShape) -> ScriptImage {
        ScriptImage {
            shape: shape.clone(),
            format: shape.format_name(),
        }
    }
}

/// Where an allocation lay when it was recorded, and how the application made it.
#[derive(Serialize)]
struct Address {
    /// A hexadecimal literal.
    recorded: String,
    api: AddressApi,
}

/// The place of a buffer in an array of the application's.
#[derive(Serialize)]
struct HostArray {
    #[serde(flatten)]
    alignment: Alignment,
    /// Whether only the device that it was captured on is to have it there.
    is_misaligned: bool,
}

impl HostArray {
    fn of(buffer: &Allocation) -> Option<HostArray> {
        Some(HostArray {
            alignment: Alignment::of_host_array(buffer)?,
            is_misaligned: buffer.identity?.is_on_misaligned_array(),
        })
    }
}

/// Returns a variable's name for each allocation: its index, and the name of the first argument
/// that sees it, such as `m2_out`. The index keeps it from being a keyword, or another's name.
pub(super) fn variable_names(launch: &Launch, checks: &[Check]) -> Vec<String> {
    let name = |index| match arguments_in(launch, index).next() {
        Some(argument) => {
            let identifier = file_name(&checks[argument].name).replace('-', "_");
            format!("m{index}_{identifier}")
        }
        None => format!("m{index}"),
    };
    (0..launch.allocations.len()).map(name).collect()
}

/// Describes an item's allocations and writes their data, whose names start with `launch_name`.
pub(super) fn of(
    Item { launch, checks, .. }: &Item,
    blocks: &[Block],
    launch_name: &str,
    variables: &[String],
    data: &mut DataWriter,
) -> Result<Vec<ScriptMemory>, ExportError> {
    let mut memory = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let variable = &variables[index];
        let first_argument = arguments_in(launch, index).next();
        let element = first_argument.and_then(|argument| checks[argument].element);
        let mut write = |state: &str, contents| {
            let name = format!("{launch_name}_{variable}_{state}");
            data.add(name, allocation, contents, element)
        };
        let before = write("before", &allocation.before)?;
        let after = match &allocation.after {
            Some(after) => Some(write("after", after)?),
            None => None,
        };
        memory.push(ScriptMemory::new(variable, allocation, before, after));
    }

    for block in blocks {
        let first = &mut memory[block.parts[0].allocation];
        first.room = block.size;
        first.boundary = block.alignment.boundary;
        first.is_under_object = block.is_under_object;
        for (previous, part) in block.parts.iter().zip(&block.parts[1..]) {
            memory[part.allocation].follows = Some(variables[previous.allocation].clone());
        }
    }

    // In the order of their addresses, each part of a block is made after the one that it follows.
    let addresses = launch.allocations.iter().map(|it| it.storage.address());
    let mut by_address: Vec<_> = addresses.zip(memory).collect();
    by_address.sort_by_key(|(address, _)| *address);
    Ok(by_address.into_iter().map(|(_, memory)| memory).collect())
}

impl ScriptMemory {
    /// Describes an allocation that is made on its own.
    fn new(name: &str, allocation: &Allocation, before: Data, after: Option<Data>) -> ScriptMemory {
        let mut memory = ScriptMemory {
            name: name.into(),
            size: allocation.size,
            access: allocation.access,
            image: None,
            address: None,
            room: allocation.size,
            boundary: Alignment::ANY.boundary,
            is_under_object: false,
            host_array: HostArray::of(allocation),
            follows: None,
            before,
            after,
        };
        match allocation.storage {
            Storage::Buffer => {}
            Storage::Image { ref shape } => memory.image = Some(shape.into()),
            Storage::Addressed { address, api } => {
                let recorded = format!("{address:#x}");
                memory.address = Some(Address { recorded, api });
            }
        }
        memory
    }
}

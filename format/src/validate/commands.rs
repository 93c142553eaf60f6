//! The checks of the commands that come before a launch.

use super::invalid::{Invalid, InvalidMemory, require};
use super::memory::check_contents;
use crate::commands::{Change, Command, Extent};
use crate::limits::{ALLOCATION_BYTES, COMMANDS, PATTERN_BYTES};

/// A run of bytes repeats in rows, and rows in slices.
const MAX_STRIDES: usize = 2;

pub(super) fn check_commands(commands: &[Command]) -> Result<(), Invalid> {
    require(commands.len() <= COMMANDS, Invalid::TooManyCommands)?;
    for (index, command) in commands.iter().enumerate() {
        check_command(command).map_err(|fault| Invalid::Command(index, fault))?;
    }
    Ok(())
}

/// Checks that a command's ranges are possible, and agree with its data.
pub fn check_command(command: &Command) -> Result<(), InvalidMemory> {
    check_extent(&command.target)?;
    let bytes = command.target.bytes();
    if let Some(data) = command.change.data() {
        check_contents(data, bytes)?;
    }
    match &command.change {
        Change::Fill { pattern } => {
            let length = pattern.len();
            let is_possible = (1..=PATTERN_BYTES).contains(&length);
            let fills_each_run = command.target.size.is_multiple_of(length as u64);
            require(
                is_possible && fills_each_run,
                InvalidMemory::Pattern(length),
            )
        }
        Change::Copy { source } => {
            check_extent(source)?;
            require(source.bytes() == bytes, InvalidMemory::CopySizesDiffer)
        }
        Change::Create
        | Change::Write { .. }
        | Change::Map { .. }
        | Change::Unexplained { .. }
        | Change::Read => Ok(()),
    }
}

fn check_extent(extent: &Extent) -> Result<(), InvalidMemory> {
    let has_bytes = extent.bytes() > 0;
    let is_at_most_a_box = extent.strides.len() <= MAX_STRIDES;
    require(has_bytes && is_at_most_a_box, InvalidMemory::Extent)?;

    // The distance from the first byte to the end of the last.
    let mut span = extent.size;
    for stride in &extent.strides {
        require(stride.pitch >= span, InvalidMemory::RowsOverlap)?;
        let last_start = stride.pitch.saturating_mul(stride.count - 1);
        span = span.saturating_add(last_start);
    }
    let end = extent.offset.saturating_add(span);
    require(end <= ALLOCATION_BYTES, InvalidMemory::Extent)
}

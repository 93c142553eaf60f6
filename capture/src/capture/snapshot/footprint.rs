//! Works out which memory a launch or another command has to do with, for the ordering protocol.

use super::regions::Regions;
use crate::api::{Call, Effect, Handle, Id, Kind};
use crate::capture::ordering::{Footprint, MemorySet};
use crate::objects::memory;
use clreplay_format::memory::Access;

/// Returns the footprint of a launch that has these regions.
pub fn of_launch(regions: &Regions) -> Footprint {
    // Where pointers lead is known only once the memory has been read.
    if !regions.addresses.is_empty() {
        return Footprint {
            memory: MemorySet::ALL,
            writes: MemorySet::ALL,
        };
    }
    let mut footprint = Footprint {
        memory: MemorySet::NONE,
        writes: MemorySet::NONE,
    };
    for region in &regions.list {
        for piece in &region.pieces {
            let set = piece.source.mem().map_or(MemorySet::ALL, set_of);
            footprint.memory |= set;
            // A kernel that writes there all the same is at fault, and deserves no excuse.
            if region.access != Access::ReadOnly {
                footprint.writes |= set;
            }
        }
    }
    footprint
}

/// Returns the memory that the command of a call may write, if it is not captured.
pub fn written_by(call: &Call) -> MemorySet {
    let only_reads = matches!(
        call.entry.id(),
        Id::clEnqueueReadBuffer | Id::clEnqueueReadBufferRect | Id::clEnqueueReadImage
    );
    if call.entry.has(Effect::Synchronizes) {
        return MemorySet::NONE;
    }
    // The host memory that a read fills may itself be a buffer's.
    if only_reads {
        return MemorySet::IN_HOST_ARRAYS;
    }
    let objects = call
        .arguments()
        .filter(|argument| matches!(argument.kind, Kind::Mem | Kind::Image));
    objects
        .map(|argument| set_of(Handle::from_word(argument.word)))
        .reduce(|all, set| all | set)
        .unwrap_or(MemorySet::ALL)
}

/// Returns the set of a memory object and all that shares its storage.
fn set_of(handle: Handle) -> MemorySet {
    let Some(mem) = memory::get(handle) else {
        return MemorySet::ALL;
    };
    let Ok(layout) = mem.layout() else {
        return MemorySet::ALL;
    };
    if layout.host_address.is_some() {
        return MemorySet::IN_HOST_ARRAYS;
    }
    // Some drivers name an object of their own as the parent, which the registry lacks.
    match layout
        .parent
        .filter(|&parent| memory::get(parent).is_some())
    {
        Some(parent) => set_of(parent),
        None => MemorySet::of(mem.serial()),
    }
}

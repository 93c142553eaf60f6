//! Memory as the application names it, and sets of its bytes.

use clreplay_format::commands::Extent;
use clreplay_wire::trace::runs::{run_from, runs_within};
use clreplay_wire::trace::step::{MadeMemory, Sharing};
use clreplay_wire::trace::{HazardMemory, MemoryKind};
use std::ops::Range;
use std::sync::Arc;

/// A buffer, an image, an allocation, or the host memory of one transfer.
pub struct Memory {
    /// Its handle, or its address.
    pub handle: u64,
    pub made: MadeMemory,
}

impl Memory {
    /// Returns the application's own memory from the first of some bytes to the last.
    pub fn on_host(bytes: &Extent) -> Arc<Memory> {
        let made = MadeMemory {
            kind: MemoryKind::Host,
            whole: Extent::run(bytes.object, bytes.span()),
            is_set: true,
            is_read_only: false,
            sharing: Sharing::Direct,
            host_address: Some(bytes.offset),
        };
        Arc::new(Memory {
            handle: bytes.offset,
            made,
        })
    }

    /// Returns the addresses at which the host has some of its bytes without mapping them.
    pub fn addresses_of(&self, bytes: Range<u64>) -> Option<Range<u64>> {
        let distance = bytes.start.checked_sub(self.made.whole.offset)?;
        let start = self.made.host_address?.checked_add(distance)?;
        Some(start..start.checked_add(bytes.end - bytes.start)?)
    }

    /// Describes it for a hazard, with some bytes of the object that holds it.
    pub fn describe(&self, bytes: Range<u64>) -> HazardMemory {
        let own = |offset: u64| offset.wrapping_sub(self.made.whole.offset) as i64;
        HazardMemory {
            kind: self.made.kind,
            handle: self.handle,
            size: self.made.whole.size,
            bytes: own(bytes.start)..own(bytes.end),
        }
    }
}

/// Returns what two ranges have in common.
pub fn common(one: &Range<u64>, other: &Range<u64>) -> Option<Range<u64>> {
    let common = one.start.max(other.start)..one.end.min(other.end);
    (!common.is_empty()).then_some(common)
}

/// Returns the first run of bytes that two extents of one object share.
pub fn overlap(one: &Extent, other: &Extent) -> Option<Range<u64>> {
    let mut offset = common(&one.span(), &other.span())?.start;
    loop {
        let run = run_from(one, offset)?;
        let others = run_from(other, run.start)?;
        match common(&run, &others) {
            Some(shared) => return Some(shared),
            None => offset = others.start,
        }
    }
}

/// Returns whether one extent is known to have every byte of another.
pub fn covers(outer: &Extent, inner: &Extent) -> bool {
    outer == inner || runs_within(outer, inner.span()).next() == Some(inner.span())
}

//! Where the application's objects hold what the chain's launches have written.
//!
//! **Every byte outside the overlay is as it was recorded.** The overlay also has what a launch
//! wrote just as it was recorded, until another launch has seen it. Finding those bytes there again
//! shows that the recorded inputs do follow from the recorded outputs.

use super::patch::{Patch, PatchReader};
use crate::flow::{Rows, Window};
use crate::memory::ChunkStore;
use clreplay_format::bundle::Error;
use clreplay_format::commands::Extent;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId, Contents};
use rangemap::RangeMap;
use std::collections::HashMap;
use std::ops::Range;

/// The patches on each object, by its number.
#[derive(Default)]
pub(super) struct Overlay(HashMap<u64, RangeMap<u64, Patch>>);

/// A run of a command's bytes that one patch lies on.
struct Covered {
    /// The position of its first byte among the command's.
    position: u64,
    /// Where it lies in the object.
    offsets: Range<u64>,
    patch: Patch,
}

impl Overlay {
    /// Returns the patches on some offsets of an object, each with those that it lies on.
    pub fn within(&self, object: u64, offsets: Range<u64>) -> Vec<(Range<u64>, Patch)> {
        let patches = self.0.get(&object).into_iter();
        let overlapping = patches.flat_map(|patches| patches.overlapping(&offsets));
        let clipped = |it: &Range<u64>| it.start.max(offsets.start)..it.end.min(offsets.end);
        overlapping
            .map(|(on, patch)| (clipped(on), *patch))
            .collect()
    }

    fn under(&self, extent: &Extent) -> Vec<Covered> {
        let rows = Rows::of(extent);
        let mut covered = Vec::new();
        for (on, patch) in self.within(extent.object, extent.span()) {
            let runs = rows.runs(rows.positions_in(&on));
            covered.extend(runs.map(|(position, offsets)| Covered {
                position,
                offsets,
                patch,
            }));
        }
        covered
    }

    /// Returns whether the chain differs from the recording in any of a command's bytes.
    pub fn differs_in(&self, extent: &Extent, chunks: &ChunkStore) -> Result<bool, Error> {
        let mut reader = PatchReader::default();
        for covered in self.under(extent).iter().filter(|it| it.patch.differs()) {
            let [own, recorded] = reader.read(chunks, &covered.patch, &covered.offsets)?;
            if own != recorded {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes some bytes the recorded ones.
    pub fn clear(&mut self, extent: &Extent) {
        for covered in self.under(extent) {
            self.remove(extent.object, covered.offsets);
        }
    }

    /// Notes that something may have changed some bytes. The next launch's inputs will tell.
    pub fn expose(&mut self, extent: &Extent) {
        for Covered { offsets, patch, .. } in self.under(extent) {
            self.put(extent.object, offsets, patch, true);
        }
    }

    /// Gives the bytes of `target` the patches of `source`.
    pub fn copy(&mut self, source: &Extent, target: &Extent, exposes: bool) {
        let copied = self.under(source);
        self.clear(target);
        let rows = Rows::of(target);
        for it in copied {
            let positions = it.position..it.position + (it.offsets.end - it.offsets.start);
            for (position, offsets) in rows.runs(positions) {
                let from = it.offsets.start + (position - it.position);
                let patch = it.patch.moved(from, offsets.start);
                self.put(target.object, offsets, patch, exposes);
            }
        }
    }

    /// Lays what a launch has left in the chain on one of its windows. `launch` is as it was
    /// recorded.
    pub fn take_outputs(
        &mut self,
        launch: &Launch,
        window: &Window,
        outputs: &Contents,
        exposes: bool,
    ) {
        let object = window.start.object;
        self.remove(object, window.offsets());
        let allocation = &launch.allocations[window.allocation];
        let Some(reference) = &allocation.after else {
            return;
        };
        let bytes = &window.bytes;
        for index in bytes.start as usize / CHUNK..(bytes.end as usize).div_ceil(CHUNK) {
            let (own, recorded) = (outputs[index], reference[index]);
            if own == recorded && recorded == allocation.before[index] {
                continue;
            }
            let chunk = allocation.chunk_range(index);
            let in_object = |byte| window.address_of(byte).offset;
            let offsets =
                in_object(chunk.start.max(bytes.start))..in_object(chunk.end.min(bytes.end));
            let patch = Patch {
                own,
                recorded,
                length: allocation.chunk_len(index),
                origin: chunk.start,
                is_exposed: false,
            };
            self.put(
                object,
                offsets,
                patch.moved(bytes.start, window.start.offset),
                exposes,
            );
        }
    }

    /// Forgets the objects that `is_needed` turns down.
    pub fn retain(&mut self, is_needed: impl Fn(u64) -> bool) {
        self.0
            .retain(|&object, patches| !patches.is_empty() && is_needed(object));
    }

    /// Returns the names of the chunks in which the chain differs.
    pub fn own_chunks(&self) -> impl Iterator<Item = ChunkId> {
        let patches = self.0.values().flat_map(RangeMap::iter);
        patches.filter_map(|(_, patch)| patch.own.filter(|_| patch.differs()))
    }

    fn put(&mut self, object: u64, offsets: Range<u64>, mut patch: Patch, exposes: bool) {
        patch.is_exposed |= exposes;
        // Such a patch would change no input, and a change of its bytes would prove nothing.
        if patch.is_exposed && !patch.differs() {
            return self.remove(object, offsets);
        }
        self.0.entry(object).or_default().insert(offsets, patch);
    }

    fn remove(&mut self, object: u64, offsets: Range<u64>) {
        if let Some(patches) = self.0.get_mut(&object) {
            patches.remove(offsets);
        }
    }
}

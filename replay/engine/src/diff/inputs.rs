//! Tells which bytes of two launches' inputs differ, and where those came from.

use super::error::DiffError;
use super::inherited::States;
use super::ledger::Ledger;
use super::origin::{InputDifference, Origin, OriginKind};
use crate::flow;
use crate::memory::ChunkStore;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use clreplay_format::view::View;
use std::ops::Range;
use std::rc::Rc;

/// The inputs of two launches with the same layout, which both ledgers have approached.
pub(super) struct Inputs<'a> {
    pub pair: &'a [Launch; 2],
    pub ledgers: &'a [Ledger<'a>; 2],
}

impl Inputs<'_> {
    /// Returns the differences in one input, with an entry for each kind of origin and each call.
    /// `stores` hold each capture's chunks, if both have bytes.
    pub fn differences(
        &self,
        name: &str,
        view: &View,
        stores: Option<[&ChunkStore; 2]>,
    ) -> Result<Vec<InputDifference>, DiffError> {
        let allocation = &self.pair[0].allocations[view.allocation];
        let mut differences = Vec::new();
        for (chunk, rows) in self.differing_chunks(view) {
            let states = States::of(self.pair, view.allocation, chunk);
            let read = stores.map(|it| states.read(it, allocation.chunk_len(chunk)));
            let read = read.transpose()?;
            let mut pieces = self.origins(view.allocation, &rows);
            if read.is_none() && pieces.iter().any(|(_, it)| !it.kind.should_agree()) {
                pieces.retain(|(_, origin)| !origin.kind.should_agree());
            }
            for (bytes, origin) in pieces {
                let found = match &read {
                    Some(read) => Found::by_bytes(bytes, read),
                    None => Some(Found::by_hashes(bytes, &states)),
                };
                if let Some(found) = found {
                    add(&mut differences, self.described(found, name, view, &origin));
                }
            }
        }
        Ok(differences)
    }

    /// Returns whether each chunk that differs in an input has bytes that were never set. It reads
    /// no memory.
    pub fn may_differ_only_where_unset(&self, view: &View) -> bool {
        self.differing_chunks(view).iter().all(|(_, rows)| {
            let pieces = self.origins(view.allocation, rows);
            pieces.iter().any(|(_, it)| it.kind == OriginKind::Unset)
        })
    }

    /// Returns the index of each chunk that differs in a view, with the view's bytes in it.
    fn differing_chunks(&self, view: &View) -> Vec<(usize, Vec<Range<u64>>)> {
        let [first, second] = self
            .pair
            .each_ref()
            .map(|it| &it.allocations[view.allocation]);
        let mut chunks: Vec<(usize, Vec<Range<u64>>)> = Vec::new();
        for row in view.ranges().filter(|row| !row.is_empty()) {
            let indices = row.start as usize / CHUNK..(row.end as usize).div_ceil(CHUNK);
            for index in indices.filter(|&index| first.before[index] != second.before[index]) {
                let whole = first.chunk_range(index);
                let part = row.start.max(whole.start)..row.end.min(whole.end);
                match chunks.last_mut() {
                    Some((last, rows)) if *last == index => rows.push(part),
                    _ => chunks.push((index, vec![part])),
                }
            }
        }
        chunks
    }

    /// Cuts some bytes into pieces of one origin, which is the weightier of the two captures'.
    fn origins(&self, allocation: usize, rows: &[Range<u64>]) -> Vec<(Range<u64>, Rc<Origin>)> {
        let [first, second] = self.ledgers;
        let mut pieces = Vec::new();
        for (bytes, own) in rows
            .iter()
            .flat_map(|it| first.origins(allocation, it.clone()))
        {
            for (bytes, other) in second.origins(allocation, bytes) {
                let origin = if other.kind > own.kind {
                    other
                } else {
                    own.clone()
                };
                pieces.push((bytes, origin));
            }
        }
        // There the host may have stored other values at any time, also since they last agreed.
        if flow::is_open_to_host(&self.pair[0].allocations[allocation]) {
            let by_pointer = Rc::new(Origin::of_kind(OriginKind::Pointer));
            for (_, origin) in pieces.iter_mut().filter(|(_, it)| it.kind.should_agree()) {
                *origin = by_pointer.clone();
            }
        }
        pieces
    }

    fn described(&self, found: Found, name: &str, view: &View, origin: &Origin) -> InputDifference {
        let have_ended = self.pair.iter().all(|launch| launch.finished);
        InputDifference {
            name: name.into(),
            start: view.packed_offset_of(found.bytes.start),
            end: view.packed_offset_of(found.bytes.end - 1) + 1,
            bytes: found.count,
            changed: found.is_changed.filter(|_| have_ended),
            origin: origin.clone(),
        }
    }
}

/// What differs among some bytes of one chunk.
struct Found {
    /// The least range of the allocation that is known to hold it.
    bytes: Range<u64>,
    count: Option<u64>,
    is_changed: Option<bool>,
}

impl Found {
    fn by_hashes(bytes: Range<u64>, states: &States) -> Found {
        Found {
            bytes,
            count: None,
            is_changed: (states.before == states.after).then_some(false),
        }
    }

    fn by_bytes(bytes: Range<u64>, read: &[Vec<u8>; 4]) -> Option<Found> {
        let at = |byte: u64| read.each_ref().map(|chunk| chunk[byte as usize % CHUNK]);
        let mut differing = bytes.filter(|&byte| at(byte)[0] != at(byte)[1]);
        let first = differing.clone().next()?;
        let last = differing.clone().next_back()?;
        Some(Found {
            bytes: first..last + 1,
            count: Some(differing.clone().count() as u64),
            is_changed: Some(differing.any(|byte| at(byte)[..2] != at(byte)[2..])),
        })
    }
}

/// Adds a difference, or joins it to one with the same kind of origin and the same call. That keeps
/// the earlier launch.
fn add(differences: &mut Vec<InputDifference>, new: InputDifference) {
    let is_alike = |it: &&mut InputDifference| {
        (it.origin.kind, &it.origin.by) == (new.origin.kind, &new.origin.by)
    };
    let Some(alike) = differences.iter_mut().find(is_alike) else {
        return differences.push(new);
    };
    alike.end = new.end;
    alike.bytes = alike.bytes.zip(new.bytes).map(|(own, more)| own + more);
    alike.changed = alike
        .changed
        .zip(new.changed)
        .map(|(own, more)| own || more);
    if new.origin.launch < alike.origin.launch {
        alike.origin = new.origin;
    }
}

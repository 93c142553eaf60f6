//! Hashes of some of the application's memory, by which a change to it is found later.
//!
//! The memory may have been freed by then, so it is read only in a way that cannot fault.

use crate::os;
use clreplay_format::commands::Extent;
use clreplay_format::memory::ChunkId;
use clreplay_wire::trace::runs::{run_from, runs_within};
use clreplay_wire::trace::step::HostFinding;
use std::iter;
use std::ops::Range;

/// How much memory one hash covers at most.
const WINDOW_BYTES: u64 = 32 << 10;
/// How much it covers at either end, where freeing shows and where a quick look goes.
const END_BYTES: u64 = 1 << 10;

/// How much of the memory is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Whole,
    Ends,
}

pub struct Digest {
    pub addresses: Extent,
    /// Ranges of addresses in order, each with the hash of the extent's bytes in it.
    windows: Vec<(Range<u64>, ChunkId)>,
}

impl Digest {
    /// Hashes the bytes at some addresses, unless they cannot be read.
    pub fn of(addresses: Extent, depth: Depth) -> Option<Digest> {
        let mut buffer = Vec::new();
        let hashed = |window: Range<u64>| {
            let hash = hash(&addresses, window.clone(), &mut buffer)?;
            Some((window, hash))
        };
        let windows = windows(&addresses, depth)
            .map(hashed)
            .collect::<Option<_>>()?;
        Some(Digest { addresses, windows })
    }

    /// Returns what has become of the memory, unless it is as it was.
    pub fn compare(&self, depth: Depth) -> Option<HostFinding> {
        let last = self.windows.len().saturating_sub(1);
        let stride = if depth == Depth::Ends { last.max(1) } else { 1 };
        let mut buffer = Vec::new();
        let mut changed: Option<Range<u64>> = None;
        for (window, earlier) in self.windows.iter().step_by(stride) {
            match hash(&self.addresses, window.clone(), &mut buffer) {
                None => return Some(HostFinding::Freed(self.addresses.span())),
                Some(hash) if hash == *earlier => {}
                Some(_) => changed = Some(changed.map_or(window.start, |it| it.start)..window.end),
            }
        }
        changed.map(HostFinding::Changed)
    }
}

/// Returns the ranges in which an extent is hashed. Each starts at one of its bytes.
fn windows(addresses: &Extent, depth: Depth) -> impl Iterator<Item = Range<u64>> {
    let span = addresses.span();
    let last_start = span.end.saturating_sub(END_BYTES).max(span.start);
    let window_from = move |address: u64| {
        let start = run_from(addresses, address)?.start;
        let end = match start {
            _ if start >= last_start => span.end,
            _ if start == span.start => start + END_BYTES,
            _ => last_start.min(start + WINDOW_BYTES),
        };
        Some(start..end)
    };
    iter::successors(window_from(0), move |window| match depth {
        Depth::Whole => window_from(window.end),
        Depth::Ends => window_from(window.end.max(last_start)),
    })
}

/// Returns the hash of an extent's bytes in a range. What lies between its rows does not count.
fn hash(addresses: &Extent, window: Range<u64>, buffer: &mut Vec<u8>) -> Option<ChunkId> {
    let index_of = |address: u64| (address - window.start) as usize;
    buffer.resize(index_of(window.end), 0);
    if !os::read_own_memory(window.start, buffer) {
        return None;
    }
    let mut packed = 0;
    for run in runs_within(addresses, window.clone()) {
        let run = index_of(run.start)..index_of(run.end);
        if run.start != packed {
            buffer.copy_within(run.clone(), packed);
        }
        packed += run.len();
    }
    Some(ChunkId::fast(&buffer[..packed]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::commands::Stride;
    use clreplay_wire::trace::step::HOST_MEMORY;
    use std::hint::black_box;

    fn addresses_of(bytes: &[u8]) -> Extent {
        let start = bytes.as_ptr() as u64;
        Extent::run(HOST_MEMORY, start..start + bytes.len() as u64)
    }

    #[test]
    fn a_change_of_any_one_byte_is_found_where_it_is() {
        let mut bytes = vec![0u8; 100_000];
        let digest = Digest::of(addresses_of(&bytes), Depth::Whole).unwrap();
        for index in [0, 1023, 1024, 50_000, 98_975, 98_976, 99_999] {
            black_box(&mut bytes)[index] = 1;
            let Some(HostFinding::Changed(addresses)) = digest.compare(Depth::Whole) else {
                panic!("the change at {index} was not found");
            };
            assert!(addresses.contains(&(&raw const bytes[index] as u64)));
            black_box(&mut bytes)[index] = 0;
            assert_eq!(digest.compare(Depth::Whole), None);
        }
    }

    #[test]
    fn a_change_between_the_rows_of_a_rectangle_does_not_count() {
        let mut bytes = vec![0u8; 100_000];
        let rows = Extent {
            size: 10,
            strides: vec![Stride {
                count: 1000,
                pitch: 100,
            }],
            ..addresses_of(&bytes)
        };
        let digest = Digest::of(rows, Depth::Whole).unwrap();
        black_box(&mut bytes)[50_010] = 1;
        assert_eq!(digest.compare(Depth::Whole), None);
        black_box(&mut bytes)[50_009] = 1;
        assert!(digest.compare(Depth::Whole).is_some());
    }
}

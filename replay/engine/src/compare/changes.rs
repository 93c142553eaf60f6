//! Which of its arguments a launch changed when it was recorded.

use super::state::{MemoryState, PairReader};
use crate::plan;
use crate::rules::Check;
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use clreplay_format::view::View;
use std::ops::Range;

/// Whether a launch changed the memory of one argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// It did not, or the argument has no memory, or the launch has no reference.
    No,
    /// It changed a chunk that the argument has a part of, and the chunk's bytes are not to be had.
    Perhaps,
    /// It did.
    Yes,
}

/// Returns a [`Change`] for each argument. A pointer's memory ends where the next pointer's starts,
/// as it does in a comparison.
pub fn recorded_changes(launch: &Launch, chunks: &dyn ChunkSource) -> Vec<Change> {
    let mut changes = vec![Change::No; launch.arguments.len()];
    let Some(reference) = launch.reference() else {
        return changes;
    };
    let inputs = launch.inputs();
    let [before, after] = [&inputs, &reference].map(|contents| MemoryState { chunks, contents });
    let as_bytes = vec![Check::default(); launch.arguments.len()].into();
    for region in plan::regions(launch, &as_bytes, chunks) {
        if let Some(argument) = region.view.argument {
            changes[argument] = change_in(launch, &region.view, before, after);
        }
    }
    changes
}

fn change_in(launch: &Launch, view: &View, before: MemoryState, after: MemoryState) -> Change {
    let allocation = view.allocation;
    let is_suspect = |bytes: &Range<u64>| {
        !bytes.is_empty() && !before.has_same_chunks(&after, allocation, bytes)
    };
    let size = launch.allocations[allocation].size;
    let mut reader = PairReader::new(launch, allocation, before, after);
    for row in view.ranges() {
        // The hashes alone tell of whole chunks, so only the ends of a row are ever read.
        let [head, whole_chunks, tail] = split_at_chunks(row, size);
        if is_suspect(&whole_chunks) {
            return Change::Yes;
        }
        for end in [head, tail].into_iter().filter(is_suspect) {
            match reader.read(end) {
                Ok((found, left)) if found == left => {}
                Ok(_) => return Change::Yes,
                Err(_) => return Change::Perhaps,
            }
        }
    }
    Change::No
}

/// Cuts bytes of an allocation of this size into those before their first whole chunk, the whole
/// chunks, and the rest. Any of the three may be empty.
fn split_at_chunks(bytes: Range<u64>, allocation_size: u64) -> [Range<u64>; 3] {
    let chunk = CHUNK as u64;
    let start = bytes.start.next_multiple_of(chunk).min(bytes.end);
    // An allocation's last chunk may be short.
    let end = if bytes.end == allocation_size {
        bytes.end
    } else {
        (bytes.end / chunk * chunk).max(start)
    };
    [bytes.start..start, start..end, end..bytes.end]
}

#[cfg(test)]
mod tests {
    use super::Change::{No, Perhaps, Yes};
    use super::*;
    use crate::testing::TestBundle;
    use clreplay_format::launch::{Device, Value};

    const FLOATS_IN_CHUNK: usize = CHUNK / size_of::<f32>();

    /// Returns the changes of a launch that sets one float of three chunks, and has a pointer
    /// argument for each of `starts`. Its chunks are lost unless `has_chunks`.
    fn changes(starts: [usize; 3], changed: usize, has_chunks: bool) -> Vec<Change> {
        let before = vec![1.0; 3 * FLOATS_IN_CHUNK];
        let mut after = before.clone();
        after[changed] = 2.0;
        let mut bundle = TestBundle::new(&Device::default());
        let mut launch = bundle.launch("k", &before, &after).clone();
        let pointer = |start: usize| Value::Pointer {
            allocation: 0,
            offset: (start * size_of::<f32>()) as u64,
        };
        launch.arguments = starts.map(|start| pointer(start).into()).into();

        let mut empty = TestBundle::new(&Device::default());
        let source = if has_chunks { &mut bundle } else { &mut empty };
        recorded_changes(&launch, &source.open().chunks())
    }

    #[test]
    fn of_pointers_into_one_chunk_only_that_before_the_change_is_changed() {
        assert_eq!(changes([0, 10, 20], 9, true), [Yes, No, No]);
        assert_eq!(changes([0, 10, 20], 10, true), [No, Yes, No]);
        assert_eq!(changes([20, 0, 10], 20, true), [Yes, No, No]);
    }

    #[test]
    fn a_change_in_a_whole_chunk_is_known_from_its_hash() {
        assert_eq!(changes([0, 10, 20], FLOATS_IN_CHUNK, false), [No, No, Yes]);
    }

    #[test]
    fn a_change_in_a_shared_chunk_is_uncertain_without_its_bytes() {
        let starts = [0, 10, FLOATS_IN_CHUNK];
        assert_eq!(changes(starts, 9, false), [Perhaps, Perhaps, No]);
    }
}

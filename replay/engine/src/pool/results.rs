//! The results that wait for their turn, and the bound on them.

use super::queue::LONGEST_RUN;
use crate::judge::Replay;
use clreplay_format::memory::{Allocation, ChunkId, Contents};
use std::collections::HashMap;

/// How many runs each worker may be ahead of the caller.
const RUNS_AHEAD: usize = 2;
/// Once waiting results hold this much, each worker may be only one launch ahead.
const MAX_WAITING_BYTES: u64 = 256 << 20;
/// How many lists of each allocation's chunks a replay holds: its outputs, and the inputs and the
/// reference of the launch as it was run and as it was recorded.
const LISTS_OF_CHUNKS: usize = 5;

/// What the caller needs of each replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    /// Only its outcome. The rest may be dropped at once.
    Outcome,
    /// The launch and its outputs too.
    Outputs,
}

/// The result of one launch.
#[non_exhaustive]
pub struct Replayed {
    /// The replay that counts.
    pub replay: Replay,
    /// What stopped an earlier attempt beside other launches, if it had another verdict.
    pub setback: Option<String>,
}

impl From<Replay> for Replayed {
    fn from(replay: Replay) -> Replayed {
        Replayed {
            replay,
            setback: None,
        }
    }
}

impl Replayed {
    /// Drops what is not wanted.
    pub(super) fn reduce_to(&mut self, wanted: Wanted) {
        if wanted == Wanted::Outcome {
            self.replay.prepared = None;
            self.replay.outputs = None;
        }
    }

    /// Returns about how many bytes it holds beside its outcome, in memory and in scratch files.
    pub(super) fn weight(&self) -> u64 {
        let (Some(prepared), Some(outputs)) = (&self.replay.prepared, &self.replay.outputs) else {
            return 0;
        };
        let allocations = prepared.launch.allocations.iter().zip(&outputs.contents);
        allocations
            .map(|(it, outputs)| weight_of(it, outputs))
            .sum()
    }
}

/// Returns the size of an allocation's lists, and of those of its outputs that were not recorded.
fn weight_of(allocation: &Allocation, outputs: &Contents) -> u64 {
    let is_new = |&index: &usize| allocation.states().all(|it| it[index] != outputs[index]);
    let new_chunks = (0..outputs.len()).filter(is_new);
    let new_bytes: usize = new_chunks.map(|index| allocation.chunk_len(index)).sum();
    (new_bytes + LISTS_OF_CHUNKS * outputs.len() * size_of::<Option<ChunkId>>()) as u64
}

/// The results that the caller has not taken yet.
pub(super) struct Results<T> {
    /// Each result with its weight, by its position.
    waiting: HashMap<usize, (T, u64)>,
    /// The sum of those weights.
    weight: u64,
    /// The position of the result that the caller takes next.
    turn: usize,
    workers: usize,
}

impl<T> Results<T> {
    pub(super) fn new(workers: usize) -> Results<T> {
        Results {
            waiting: HashMap::new(),
            weight: 0,
            turn: 0,
            workers,
        }
    }

    /// Returns the position of the first launch that may not be started yet.
    pub(super) fn horizon(&self) -> usize {
        if self.weight >= MAX_WAITING_BYTES {
            return self.turn + self.workers;
        }
        self.turn + self.workers * RUNS_AHEAD * LONGEST_RUN
    }

    pub(super) fn add(&mut self, position: usize, result: T, weight: u64) {
        self.waiting.insert(position, (result, weight));
        self.weight += weight;
    }

    /// Removes and returns the result whose turn it is, if that is there.
    pub(super) fn take_next(&mut self) -> Option<T> {
        let (result, weight) = self.waiting.remove(&self.turn)?;
        self.weight -= weight;
        self.turn += 1;
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_out_in_order() {
        let mut results = Results::new(2);
        results.add(1, "second", 0);
        assert_eq!(results.take_next(), None);
        results.add(0, "first", 0);
        assert_eq!(results.take_next(), Some("first"));
        assert_eq!(results.take_next(), Some("second"));
    }

    #[test]
    fn large_outputs_hold_the_workers_back_until_they_are_taken() {
        let mut results = Results::new(2);
        results.add(0, (), MAX_WAITING_BYTES);
        assert_eq!(results.horizon(), 2);
        results.take_next();
        assert!(results.horizon() > LONGEST_RUN);
    }
}

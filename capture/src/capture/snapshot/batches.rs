//! Cuts regions into batches, each of which one thread reads and stores at a time.

use std::ops::Range;

/// A part of a region that starts at a chunk's border.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// The region's index.
    pub region: usize,
    pub range: Range<u64>,
}

/// Runs that are read into one staging buffer together.
pub type Batch = Vec<Run>;

/// Cuts regions of these sizes into batches of at most `batch_bytes`, a multiple of the chunk size.
/// Small regions share a batch, which saves a wait for each.
pub fn cut(sizes: impl Iterator<Item = u64>, batch_bytes: u64) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    let mut room = 0;
    for (region, size) in sizes.enumerate() {
        for start in (0..size).step_by(batch_bytes as usize) {
            let length = batch_bytes.min(size - start);
            let range = start..start + length;
            let run = Run { region, range };
            match batches.last_mut() {
                Some(batch) if length <= room => batch.push(run),
                _ => {
                    batches.push(vec![run]);
                    room = batch_bytes;
                }
            }
            room -= length;
        }
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_region_is_cut_and_small_ones_share_a_batch() {
        let run = |region, range| Run { region, range };
        let expected = [
            vec![run(0, 0..10)],
            vec![run(0, 10..14), run(1, 0..6)],
            vec![run(2, 0..1)],
        ];
        assert_eq!(cut([14, 6, 1].into_iter(), 10), expected);
    }
}

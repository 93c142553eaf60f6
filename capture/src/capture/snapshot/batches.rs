//! Cuts runs of memory into batches, each of which one thread reads and stores at a time.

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

/// Cuts runs into batches of at most `batch_bytes`, a multiple of the chunk size. Short runs share a
/// batch, which saves a wait for each.
pub fn cut(runs: Vec<Run>, batch_bytes: u64) -> Vec<Batch> {
    let parts_of = |Run { region, range }| {
        let end = range.end;
        range.step_by(batch_bytes as usize).map(move |start| Run {
            region,
            range: start..end.min(start + batch_bytes),
        })
    };
    let parts = runs.into_iter().flat_map(parts_of);
    pack(parts, |run| run.range.end - run.range.start, batch_bytes)
}

/// Puts items in groups, in their order, so that the sizes in a group add up to `capacity` at most.
/// No item may be larger than that.
pub fn pack<T>(
    items: impl Iterator<Item = T>,
    size_of: impl Fn(&T) -> u64,
    capacity: u64,
) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut room = 0;
    for item in items {
        let size = size_of(&item);
        match groups.last_mut() {
            Some(group) if size <= room => group.push(item),
            _ => {
                groups.push(vec![item]);
                room = capacity;
            }
        }
        room -= size;
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_cut_and_short_ones_share_a_batch() {
        let run = |region, range| Run { region, range };
        let runs = vec![run(0, 20..34), run(1, 0..6), run(2, 0..1)];
        let expected = [
            vec![run(0, 20..30)],
            vec![run(0, 30..34), run(1, 0..6)],
            vec![run(2, 0..1)],
        ];
        assert_eq!(cut(runs, 10), expected);
    }
}

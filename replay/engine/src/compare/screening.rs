//! Tells which regions differ beyond their tolerance, for many launches that share memory.
//!
//! A pool that differs between two captures differs in the same chunks at every launch. So what has
//! been found in a window is remembered by the names of its chunks, and not read again.

use super::allowance::{Allowance, Refused, largest_magnitude_among};
use super::state::{MemoryState, PairReader};
use super::tally::Tally;
use crate::plan::{self, Region};
use crate::rules::Check;
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, Contents};
use rayon::prelude::*;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

/// How many chunks are read side by side before their results are looked at.
const CHUNKS_PER_BATCH: usize = 32;

/// Some whole elements of a region, by all that their comparison depends on but the check.
#[derive(PartialEq, Eq, Hash)]
struct Window {
    bytes: Range<u64>,
    /// The number of the first element, or 0 if the check treats all elements alike.
    first_index: u64,
    /// The chunks that the bytes lie in, in each state that is looked at.
    chunks: Vec<Contents>,
}

/// What is known of the windows that have been read for one check.
#[derive(Default)]
struct Findings {
    /// What the limits refuse in each. The outer key is the bits of the magnitude that `scaled` went
    /// by.
    refused: HashMap<Option<u64>, HashMap<Window, Refused>>,
    /// The largest magnitude in each window of an expected state.
    magnitudes: HashMap<Window, f64>,
}

/// The windows that have been compared so far.
#[derive(Default)]
pub(crate) struct Screening {
    /// Each check is without its name, so there are few.
    by_check: Vec<(Check, Findings)>,
}

impl Screening {
    /// Returns the names of those [`differences`](super::differences) that are beyond the
    /// tolerance.
    pub(crate) fn names_beyond_tolerance(
        &mut self,
        launch: &Launch,
        states: [MemoryState; 2],
        checks: &[Check],
    ) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        for region in plan::regions(launch, checks) {
            if self.is_beyond_tolerance(launch, &region, states)? {
                names.push(region.check.name);
            }
        }
        Ok(names)
    }

    fn is_beyond_tolerance(
        &mut self,
        launch: &Launch,
        region: &Region,
        [expected, actual]: [MemoryState; 2],
    ) -> Result<bool, Error> {
        let windows = unequal_windows(region, [expected, actual]);
        if windows.is_empty() {
            return Ok(false);
        }
        let findings = self.findings_for(&region.check);
        let magnitude = || findings.largest_magnitude(launch, region, expected);
        let allowance = Allowance::with_magnitude(launch, region, expected, magnitude)?;
        let Region { view, check } = allowance.apply_to(region);
        let magnitude_bits = allowance.magnitude.map(f64::to_bits);
        let known = findings.refused.entry(magnitude_bits).or_default();

        let mut refused = Refused::default();
        let mut unread = Vec::new();
        for window in windows {
            match known.get(&window) {
                Some(&found) => refused.add(found),
                None => unread.push(window),
            }
        }

        let new_reader = || PairReader::new(launch, view.allocation, expected, actual);
        let read = |reader: &mut PairReader, window: Window| {
            let (expected, actual) = reader.read(window.bytes.clone())?;
            let tally = Tally::of(&check, window.first_index, expected, actual);
            Ok((window, Refused::in_tally(&tally)))
        };
        for batch in batches(unread) {
            if !allowance.forgives(refused) {
                break;
            }
            let found = batch.into_par_iter().map_init(new_reader, read);
            for (window, found) in found.collect::<Result<Vec<_>, Error>>()? {
                refused.add(found);
                known.insert(window, found);
            }
        }
        Ok(!allowance.forgives(refused))
    }

    fn findings_for(&mut self, check: &Check) -> &mut Findings {
        let mut nameless = check.clone();
        nameless.name.clear();
        let known = self.by_check.iter().position(|(it, _)| *it == nameless);
        let index = known.unwrap_or(self.by_check.len());
        if known.is_none() {
            self.by_check.push((nameless, Findings::default()));
        }
        &mut self.by_check[index].1
    }
}

impl Findings {
    /// Returns the largest finite magnitude among a region's expected values.
    fn largest_magnitude(
        &mut self,
        launch: &Launch,
        region: &Region,
        expected: MemoryState,
    ) -> Result<f64, Error> {
        let mut reader = expected.reader(launch, region.view.allocation);
        let mut values = Vec::new();
        let mut largest = 0.0_f64;
        for (first_index, bytes) in cuts(region) {
            if expected.is_zero(region.view.allocation, &bytes) {
                continue;
            }
            let window = Window::new(region, first_index, bytes.clone(), &[expected]);
            let magnitude = match self.magnitudes.entry(window) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unread) => {
                    reader.read(bytes, &mut values)?;
                    *unread.insert(largest_magnitude_among(&region.check, first_index, &values))
                }
            };
            largest = largest.max(magnitude);
        }
        Ok(largest)
    }
}

impl Window {
    fn new(region: &Region, first_index: u64, bytes: Range<u64>, states: &[MemoryState]) -> Window {
        let chunks_in =
            |state: &MemoryState| state.chunks_of(region.view.allocation, &bytes).to_vec();
        let has_ignored_elements = !region.check.ignore.is_empty();
        Window {
            chunks: states.iter().map(chunks_in).collect(),
            first_index: if has_ignored_elements { first_index } else { 0 },
            bytes,
        }
    }
}

/// Splits windows into batches that each span about [`CHUNKS_PER_BATCH`] chunks. The rows of an
/// image are many windows to a chunk.
fn batches(windows: Vec<Window>) -> impl Iterator<Item = Vec<Window>> {
    let mut windows = windows.into_iter().peekable();
    std::iter::from_fn(move || {
        let end = windows.peek()?.bytes.start + (CHUNKS_PER_BATCH * CHUNK) as u64;
        let batch = std::iter::from_fn(|| windows.next_if(|it| it.bytes.start < end));
        Some(batch.collect())
    })
}

/// Returns the windows of a region whose hashes do not show them to be equal.
fn unequal_windows(region: &Region, [expected, actual]: [MemoryState; 2]) -> Vec<Window> {
    let allocation = region.view.allocation;
    let mut windows = Vec::new();
    for (first_index, bytes) in cuts(region) {
        if expected.has_same_chunks(&actual, allocation, &bytes) {
            continue;
        }
        windows.push(Window::new(region, first_index, bytes, &[expected, actual]));
    }
    windows
}

/// Cuts a region into windows, each with the number of its first element. The cuts are at the first
/// element that starts in each chunk, so they stay put when an argument's offset in a pool changes.
fn cuts(Region { view, check }: &Region) -> Vec<(u64, Range<u64>)> {
    let element_size = check.element_size() as u64;
    let mut cuts = Vec::new();
    let mut first_index = 0;
    for row in view.ranges() {
        let mut start = row.start;
        while start < row.end {
            let rest_of_chunk = CHUNK as u64 - start % CHUNK as u64;
            let end = row
                .end
                .min(start + rest_of_chunk.next_multiple_of(element_size));
            cuts.push((first_index, start..end));
            first_index += (end - start) / element_size;
            start = end;
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::check;
    use crate::testing::{CountingSource, TestBundle};
    use clreplay_format::launch::{Device, Value};

    const CHUNKS: usize = 4;
    const FLOATS: usize = CHUNKS * CHUNK / size_of::<f32>();

    /// Screens a pool of ones against `other` for a launch with each of these offsets, within
    /// 1 ULP. Returns whether each is beyond that, and how many chunks were read.
    fn screen(other: &[f32], offsets: &[u64]) -> (Vec<bool>, usize) {
        let mut bundle = TestBundle::new(&Device::default());
        let mut launch = bundle.launch("k", &vec![1.0; FLOATS], other).clone();
        let chunks = &CountingSource::new(bundle.open().chunks());
        let contents = [launch.inputs(), launch.reference().unwrap()];
        let states = contents
            .each_ref()
            .map(|contents| MemoryState { chunks, contents });
        let mut checks = [check("pool", "float")];
        checks[0].tolerance.ulp = Some(1);

        let mut screening = Screening::default();
        let mut verdicts = Vec::new();
        for &offset in offsets {
            let allocation = 0;
            launch.arguments[0].value = Value::Pointer { allocation, offset };
            let names = screening.names_beyond_tolerance(&launch, states, &checks);
            verdicts.push(names.unwrap().contains(&"pool".into()));
        }
        (verdicts, chunks.reads())
    }

    #[test]
    fn a_pool_that_differs_within_the_tolerance_is_read_once_for_all_launches() {
        let (verdicts, reads) = screen(&vec![1.0f32.next_up(); FLOATS], &[0; 10]);
        assert_eq!(verdicts, [false; 10]);
        assert_eq!(reads, 2 * CHUNKS);
    }

    #[test]
    fn a_finding_holds_only_for_arguments_that_reach_it() {
        let mut other = vec![1.0; FLOATS];
        other[1] = 2.0;
        assert_eq!(screen(&other, &[8, 4, 8, 0]).0, [false, true, false, true]);
    }
}

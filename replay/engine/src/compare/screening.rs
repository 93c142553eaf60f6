//! Tells which regions differ beyond their tolerance, for many launches that share memory.
//!
//! A pool that differs between two captures differs in the same chunks at every launch. So what has
//! been found in a window is remembered by the names of its chunks, and not read again.

use super::allowance::{Allowance, Refused, largest_magnitude_among};
use super::fields::{FieldComparison, Refusals};
use super::regions::unequal_regions;
use super::state::{MemoryState, PairReader};
use super::tally::Tally;
use crate::plan::{Layout, Region};
use crate::rules::{Check, Checks};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, Contents};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// How many chunks are read side by side before their results are looked at.
const CHUNKS_PER_BATCH: usize = 32;
/// How many layouts are remembered. Each offset into a pool makes another.
const MAX_LAYOUTS: usize = 256;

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
    /// The same for regions with fields, the latest first.
    by_layout: VecDeque<(Arc<Layout>, Refusals)>,
}

impl Screening {
    /// Returns the names of those [`differences`](super::differences) that are beyond the
    /// tolerance.
    pub(crate) fn names_beyond_tolerance(
        &mut self,
        launch: &Launch,
        states: [MemoryState; 2],
        checks: &Checks,
    ) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        for region in unequal_regions(launch, states, checks) {
            let is_beyond = match region.layout() {
                Some(layout) => {
                    let comparison = FieldComparison::new(launch, &region, layout, states)?;
                    let known = self.refusals_for(&comparison.layout);
                    comparison.finds_failure(known)?
                }
                None => self.is_beyond_tolerance(launch, &region, states)?,
            };
            if is_beyond {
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
        let findings = self.findings_for(&region.check);
        let magnitude = || findings.largest_magnitude(launch, region, expected);
        let allowance = Allowance::with_magnitude(launch, region, expected, magnitude)?;
        let Region { view, check, .. } = allowance.apply_to(region);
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

    fn refusals_for(&mut self, layout: &Arc<Layout>) -> &mut Refusals {
        let known = self.by_layout.iter().position(|(it, _)| it == layout);
        let entry = known.and_then(|index| self.by_layout.remove(index));
        self.by_layout.truncate(MAX_LAYOUTS - 1);
        self.by_layout
            .push_front(entry.unwrap_or((layout.clone(), Refusals::new())));
        &mut self.by_layout[0].1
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
        for (first_index, bytes) in region.cuts() {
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
    for (first_index, bytes) in region.cuts() {
        if expected.has_same_chunks(&actual, allocation, &bytes) {
            continue;
        }
        windows.push(Window::new(region, first_index, bytes, &[expected, actual]));
    }
    windows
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
        let mut check = check("pool", "float");
        check.tolerance.ulp = Some(1);
        let checks = Checks::from(vec![check]);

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

//! Compares a region that has a [`Layout`], field by field.

use super::allowance::{Allowance, Refused};
use super::difference::Difference;
use super::field_tally::Tallies;
use super::field_windows::{self, Window};
use super::state::MemoryState;
use super::tally::Tally;
use crate::plan::{Layout, Region};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// How many windows are read side by side before their results are looked at.
const WINDOWS_PER_BATCH: usize = 32;

/// What the limits refuse in each field of the windows that have been read for one layout. A window
/// is known by its bytes, and by the chunks that those lie in.
pub(super) type Refusals = HashMap<(Range<u64>, [Contents; 2]), Vec<(usize, Refused)>>;

/// A comparison of two states of one region.
pub(super) struct FieldComparison<'a> {
    launch: &'a Launch,
    region: &'a Region,
    states: [MemoryState<'a>; 2],
    /// The region's layout, with the limits of the allowances.
    pub layout: Arc<Layout>,
    allowances: Vec<Allowance>,
    /// The windows whose hashes do not show them to be equal.
    windows: Vec<Window>,
}

impl<'a> FieldComparison<'a> {
    /// Prepares to compare a region with its layout.
    pub fn new(
        launch: &'a Launch,
        region: &'a Region,
        mut layout: Layout,
        [expected, actual]: [MemoryState<'a>; 2],
    ) -> Result<FieldComparison<'a>, Error> {
        let allowances = Allowance::of_fields(launch, region, &layout, expected)?;
        for (field, allowance) in layout.fields.iter_mut().zip(&allowances) {
            field.check.tolerance = allowance.tolerance;
        }
        let mut windows = field_windows::of(region, &layout);
        windows.retain(|it| !expected.has_same_chunks(&actual, region.view.allocation, &it.read));
        Ok(FieldComparison {
            launch,
            region,
            states: [expected, actual],
            layout: Arc::new(layout),
            allowances,
            windows,
        })
    }

    /// Returns how the region differs, unless it is identical.
    pub fn difference(&self) -> Result<Option<Difference>, Error> {
        let Tallies { mut whole, fields } = self
            .tally(&self.windows)
            .try_reduce(Tallies::default, |earlier, later| {
                Ok(earlier.followed_by(later))
            })?;
        if fields.is_empty() {
            return Ok(None);
        }
        let mut values = vec![0; self.layout.fields.len()];
        for run in &self.layout.runs {
            values[run.field] += run.values.count();
        }
        let of_field = |(field, tally): (usize, Tally)| {
            let difference = Difference::of_field(self.region, &self.layout, field, values[field]);
            difference.with_tally(tally, &self.allowances[field])
        };
        let fields: Vec<Difference> = fields.into_iter().map(of_field).collect();
        if !fields.iter().any(Difference::is_beyond_tolerance) {
            whole.forgive_outliers();
        }
        Ok(Some(Difference::of_fields(
            self.region,
            &self.layout,
            whole,
            fields,
        )))
    }

    /// Returns whether a field is beyond its tolerance. It reads no further than it must, and none
    /// of the windows that are `known`.
    pub fn finds_failure(mut self, known: &mut Refusals) -> Result<bool, Error> {
        let mut refused = vec![Refused::default(); self.layout.fields.len()];
        let (read, unread): (Vec<Window>, Vec<Window>) = std::mem::take(&mut self.windows)
            .into_iter()
            .partition(|window| known.contains_key(&self.key(window)));
        let mut is_too_much = |found: &[(usize, Refused)]| {
            found.iter().any(|&(field, more)| {
                refused[field].add(more);
                !self.allowances[field].forgives(refused[field])
            })
        };
        if read.iter().any(|it| is_too_much(&known[&self.key(it)])) {
            return Ok(true);
        }
        for batch in unread.chunks(WINDOWS_PER_BATCH) {
            let tallies: Vec<Tallies> = self.tally(batch).collect::<Result<_, _>>()?;
            let mut is_beyond = false;
            for (window, Tallies { fields, .. }) in batch.iter().zip(tallies) {
                let found = fields
                    .iter()
                    .map(|(&it, tally)| (it, Refused::in_tally(tally)));
                let found: Vec<_> = found.collect();
                is_beyond |= is_too_much(&found);
                known.insert(self.key(window), found);
            }
            if is_beyond {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn tally<'w>(
        &'w self,
        windows: &'w [Window],
    ) -> impl IndexedParallelIterator<Item = Result<Tallies, Error>> + 'w {
        let Region { view, check, .. } = self.region;
        let tally =
            |window: &Window, read: [&[u8]; 2]| Tallies::of(check, &self.layout, window, read);
        field_windows::examine(self.launch, view.allocation, windows, self.states, tally)
    }

    fn key(&self, window: &Window) -> (Range<u64>, [Contents; 2]) {
        let allocation = self.region.view.allocation;
        let chunks = |state: MemoryState| state.chunks_of(allocation, &window.read).to_vec();
        (window.own.clone(), self.states.map(chunks))
    }
}

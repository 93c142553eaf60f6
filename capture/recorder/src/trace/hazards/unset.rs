//! Finds reads of memory that nothing has written.
//!
//! Bytes count as written once any command may have written them. Reading unset bytes beside set
//! ones, or only moving them, is often harmless, and so is never more than a possible hazard.

use super::access::{Access, Sure};
use super::memory::common;
use clreplay_format::commands::Extent;
use clreplay_wire::trace::Certainty;
use clreplay_wire::trace::runs::{run_from, runs_within};
use std::collections::BTreeMap;
use std::ops::Range;

/// With more rows than this, a rectangle counts as written from its first byte to its last.
const MAX_ROWS: usize = 1 << 14;
/// With more gaps than this, all of an object counts as written.
const MAX_GAPS: usize = 1 << 16;
/// How many launches are followed into an object that is set in part, after each write to it.
const LAUNCHES_FOLLOWED: u32 = 8;

/// The bytes of one object that nothing has written.
#[derive(Default)]
pub struct Unset {
    /// The end of each gap, by its start.
    gaps: BTreeMap<u64, u64>,
    launches_followed: u32,
}

/// Unset bytes that an access reads.
pub struct UnsetRead {
    pub bytes: Range<u64>,
    pub certainty: Certainty,
}

impl Unset {
    /// Returns that of an object in which all these bytes are unset.
    pub fn all_of(bytes: Range<u64>) -> Unset {
        Unset {
            gaps: BTreeMap::from([(bytes.start, bytes.end)]),
            launches_followed: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Notes that some bytes may have been written.
    pub fn write(&mut self, bytes: &Extent) {
        if self.is_empty() {
            return;
        }
        self.launches_followed = 0;
        let mut rows = runs_within(bytes, bytes.span());
        for row in rows.by_ref().take(MAX_ROWS) {
            self.write_run(row);
        }
        if rows.next().is_some() {
            self.write_run(bytes.span());
        }
        if self.gaps.len() > MAX_GAPS {
            self.gaps.clear();
        }
    }

    fn write_run(&mut self, run: Range<u64>) {
        let touched: Vec<_> = self.gaps_in(run.clone()).collect();
        for gap in touched {
            self.gaps.remove(&gap.start);
            let rests = [gap.start..run.start, run.end..gap.end];
            let rests = rests.into_iter().filter(|rest| !rest.is_empty());
            self.gaps.extend(rests.map(|rest| (rest.start, rest.end)));
        }
    }

    /// Returns the gaps that have a byte in a range, from the last to the first.
    fn gaps_in(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let before_end = self.gaps.range(..range.end).rev();
        let gaps = before_end.map(|(&start, &end)| start..end);
        gaps.take_while(move |gap| gap.end > range.start)
    }

    /// Returns whether nothing has been written from the first of some bytes to the last.
    pub fn has_all(&self, bytes: &Extent) -> bool {
        let span = bytes.span();
        let last = self.gaps_in(span.clone()).next();
        last.is_some_and(|gap| gap.start <= span.start && span.end <= gap.end)
    }

    /// Returns a run of unset bytes among some.
    fn any_of(&self, bytes: &Extent) -> Option<Range<u64>> {
        let within = |gap: Range<u64>| common(&run_from(bytes, gap.start)?, &gap);
        self.gaps_in(bytes.span()).find_map(within)
    }

    /// Returns the unset bytes that a transfer reads. `is_for_host` says where they go.
    pub fn read_by_transfer(&self, read: &Access, is_for_host: bool) -> Option<UnsetRead> {
        if !self.has_all(&read.bytes) {
            return None;
        }
        let is_certain = is_for_host && self.has_all(&read.memory.made.whole);
        Some(UnsetRead {
            bytes: read.bytes.span(),
            certainty: certain_if(is_certain),
        })
    }

    /// Returns the unset bytes that a kernel reads through an argument. `is_also_written` says
    /// whether it may write to them through that argument.
    pub fn read_by_kernel(&mut self, read: &Access, is_also_written: bool) -> Option<UnsetRead> {
        let first_reads = || {
            read.touches()
                .filter(|it| it.is_before_writes || !is_also_written)
        };
        if self.has_all(&read.bytes) {
            let is_certain = first_reads().next().is_some();
            let is_possible = || !is_also_written && !read.is_ruled_out();
            return (is_certain || is_possible()).then(|| UnsetRead {
                bytes: read.bytes.span(),
                certainty: certain_if(is_certain),
            });
        }
        if self.launches_followed == LAUNCHES_FOLLOWED {
            return None;
        }
        self.any_of(&read.bytes)?;
        self.launches_followed += 1;
        let unset = first_reads().find_map(|touch| match read.bytes_of(touch)? {
            Sure::All(bytes) if self.has_all(&bytes) => self.gaps_in(bytes.span()).next(),
            _ => None,
        });
        Some(UnsetRead {
            bytes: common(&unset?, &read.bytes.span())?,
            certainty: Certainty::Possible,
        })
    }
}

fn certain_if(condition: bool) -> Certainty {
    if condition {
        Certainty::Certain
    } else {
        Certainty::Possible
    }
}

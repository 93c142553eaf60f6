//! Selecting launches from an [`Input`], and saying why there are none.

use super::open::Input;
use clreplay_format::bundle::IndexEntry;
use clreplay_format::select::Selection;
use clreplay_format::text;
use clreplay_wire::spool;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

/// How many kernels the error names.
const KERNELS_SHOWN: usize = 30;

/// The error of a selection that takes no launch from a bundle.
#[derive(Clone, Debug)]
pub struct NoLaunch {
    bundle: PathBuf,
    /// How many launches the bundle holds.
    launches: usize,
    kernels: BTreeSet<String>,
}

impl fmt::Display for NoLaunch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bundle = text::escape(self.bundle.display());
        if self.launches == 0 {
            return write!(f, "{bundle} holds no launch");
        }
        write!(
            f,
            "the selection matches none of the {} in {bundle}. Its kernels: {}",
            text::count(self.launches, "launch"),
            text::join_truncated(self.kernels.iter().map(text::escape), KERNELS_SHOWN)
        )
    }
}

impl std::error::Error for NoLaunch {}

impl Input {
    /// Returns the selected launches, in order. It is an error if there are none, since a replay
    /// of nothing must not pass.
    pub fn select(&self, selection: &Selection) -> Result<Vec<IndexEntry<'_>>, NoLaunch> {
        let entries = self.bundle.select(selection);
        if entries.is_empty() {
            return Err(self.why_nothing());
        }
        Ok(entries)
    }

    /// Returns the error for a selection that takes no launch. It says what the bundle does hold.
    pub fn why_nothing(&self) -> NoLaunch {
        let entries = self.bundle.manifest.entries();
        let launches = entries.iter().filter(|entry| !entry.id.build);
        NoLaunch {
            bundle: self.name.clone(),
            launches: entries.len(),
            kernels: launches.map(|entry| entry.kernel.into()).collect(),
        }
    }

    /// Returns whether a running capture may yet add a launch that the selection takes.
    pub fn is_awaited(&self, selection: &Selection) -> bool {
        // Of a capture on demand, what has been saved so far is all that there is to judge.
        let is_on_demand = || spool::status(&self.name).is_some_and(|status| status.on_demand);
        self.is_live && !self.holds_every_number(selection) && !is_on_demand()
    }

    /// Returns whether the selection names launches by number, and the bundle holds all of those
    /// for each selected process.
    fn holds_every_number(&self, selection: &Selection) -> bool {
        let Some(numbers) = &selection.numbers else {
            return false;
        };
        let manifest = &self.bundle.manifest;
        let entries = manifest.entries();
        let held_for = |process: u32| {
            let ids = entries.iter().map(|entry| entry.id);
            ids.filter(|id| id.process == process && !id.build && numbers.contains(id.number))
                .count() as u64
        };
        let fewest_held = manifest
            .processes
            .iter()
            .filter(|process| selection.takes_process(process.index, process.rank))
            .map(|process| held_for(process.index))
            .min();
        fewest_held == Some(numbers.count())
    }
}

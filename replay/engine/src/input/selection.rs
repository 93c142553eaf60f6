//! Selecting launches from an [`Input`], and saying why there are none or what is missing.

use super::open::Input;
use clreplay_format::bundle::{IndexEntry, Loss, LossCode};
use clreplay_format::kernel_name::readable;
use clreplay_format::select::Selection;
use clreplay_format::text;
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
            kernels: launches
                .map(|entry| readable(entry.kernel).into())
                .collect(),
        }
    }

    /// Returns whether a running capture may yet add a launch that the selection takes.
    pub fn is_awaited(&self, selection: &Selection) -> bool {
        let losses = self.bundle.losses_among(selection);
        losses.iter().any(|loss| self.is_yet_to_come(loss))
    }

    /// Returns the losses that may have cost the selection a launch for good. It must not pass if
    /// there is one, or if it [is awaited](Self::is_awaited).
    pub fn losses(&self, selection: &Selection) -> Vec<Loss> {
        let mut losses = self.bundle.losses_among(selection);
        losses.retain(|loss| !self.is_yet_to_come(loss));
        losses
    }

    /// Returns whether the launches of a loss may still arrive. In a copy they never will.
    fn is_yet_to_come(&self, loss: &Loss) -> bool {
        self.is_live && loss.code == LossCode::Unfinished
    }
}

//! Finishes what a capture left in its folder, because it was killed or had no launcher.

use super::claim::Claim;
use super::replacement;
use crate::seal::{self, Progress, Summary};
use clreplay_format::bundle::{Bundle, MANIFEST};
use clreplay_wire::spool;
use std::io;
use std::path::Path;

/// What was done to a folder.
#[derive(Debug)]
pub enum Recovered {
    /// Its capture was sealed, as far as it has come.
    Sealed(Box<Summary>),
    /// Its capture had saved nothing, so the bundle that it was to replace is back.
    Restored,
}

/// Seals the capture that was left in a folder, and settles the fate of a bundle that it was to
/// replace. Returns `None` if there is nothing to tell, as when another process is at work there.
pub fn recover(
    folder: &Path,
    on_progress: impl FnMut(Progress),
) -> Result<Option<Recovered>, seal::Error> {
    if !spool::exists(folder) && !replacement::is_under_way(folder) {
        return Ok(None);
    }
    let failed = |cause: io::Error| seal::Error::Unfinished {
        bundle: folder.into(),
        cause: Box::new(cause.into()),
    };
    let Some(_claim) = Claim::take(folder).map_err(failed)? else {
        return Ok(None);
    };
    replacement::settle(folder).map_err(failed)?;
    let summary = seal::finish_abandoned(folder, on_progress)?;

    // While there is a spool, the application is still running.
    if replacement::is_waiting(folder) && !spool::exists(folder) {
        if has_saved_nothing(folder) {
            replacement::undo(folder).map_err(failed)?;
            return Ok(Some(Recovered::Restored));
        }
        replacement::conclude(folder).map_err(failed)?;
    }
    Ok(summary.map(|summary| Recovered::Sealed(Box::new(summary))))
}

/// Returns whether a capture has left no launch in the place of the bundle that it was to replace.
fn has_saved_nothing(folder: &Path) -> bool {
    match Bundle::open(folder) {
        Ok(bundle) => bundle.manifest.count() == 0,
        Err(_) => !folder.join(MANIFEST).exists(),
    }
}

//! Opens what a command works on: its bundles, and a worker to replay them.

use crate::ui;
use anyhow::Result;
use clreplay_engine::Input;
use clreplay_engine::internal::input;
use clreplay_recorder::seal::{self, Progress};
use std::path::{Path, PathBuf};

/// Opens a bundle. A capture that was cut short, or made by the library alone, is sealed first.
pub fn open(path: &Path) -> Result<Input> {
    let location = input::locate(path);
    if location.has_later_captures {
        ui::warn(format_args!(
            "{} holds later captures too; this reads {}",
            path.display(),
            location.path.display()
        ));
    }
    seal_if_abandoned(&location.path)?;
    Ok(Input::open(location.path)?)
}

/// Returns `paths`, with each folder that is not a bundle replaced by the bundles in it.
pub fn find(paths: &[PathBuf], mut warn: impl FnMut(String)) -> Result<Vec<PathBuf>> {
    Ok(input::find(paths, |rules| warn(rules.to_string()))?)
}

/// Seals the raw records in a bundle's folder, unless there are none or another process is at it.
fn seal_if_abandoned(bundle: &Path) -> Result<()> {
    // The bar appears only once there turns out to be something to seal.
    let mut bar = None;
    let summary = seal::finish_abandoned(bundle, |Progress { sealed, written }| {
        let bar = bar.get_or_insert_with(|| ui::byte_progress("sealing", written));
        bar.set_length(written);
        bar.set_position(sealed);
    })?;
    drop(bar);

    if let Some(summary) = summary {
        ui::say(format_args!(
            "sealed {} of an unfinished capture in {}",
            ui::count(summary.saved.len(), "launch"),
            bundle.display()
        ));
    }
    Ok(())
}

//! Writes the recorded memory of launches to files, for `show --dump`.

use crate::commands::dump_locks::DumpLocks;
use crate::ui;
use anyhow::{Result, ensure};
use clreplay_engine::Snapshot;
use clreplay_engine::internal::dump::{self, Formats};
use clreplay_engine::internal::launches::{Launches, Typed};
use clreplay_format::bundle::IndexEntry;
use std::path::Path;

/// Writes the recorded memory of each launch to a folder of its own under `folder`.
pub fn write(
    launches: &Launches,
    entries: &[IndexEntry],
    folder: &Path,
    formats: Formats,
) -> Result<()> {
    let input = launches.input;
    ensure!(
        !input.bundle.manifest.hashes_only,
        "{} holds hashes only, and no memory to dump",
        input.name.display()
    );
    let _lock = DumpLocks::alone(Some(folder));
    for entry in entries.iter().filter(|entry| !entry.id.build) {
        let typed = launches.read(entry.id)?;
        let folder = folder.join(dump::folder_name(&typed.launch));
        write_launch(launches, &typed, &folder, formats)?;
    }
    Ok(())
}

/// Writes a launch's inputs and outputs.
fn write_launch(launches: &Launches, typed: &Typed, folder: &Path, formats: Formats) -> Result<()> {
    let launch = &typed.launch;
    let areas = launches.map(typed).into_areas();
    let write = |name: &str, contents| -> Result<()> {
        let memory = Snapshot::new(contents, launches.chunks.clone());
        let folder = folder.join(name);
        for note in dump::write_memory(&folder, launch, (&memory).into(), formats, &areas)? {
            ui::say(note);
        }
        Ok(())
    };

    write("inputs", launch.inputs())?;
    match launch.reference() {
        Some(outputs) => write("outputs", outputs)?,
        None => ui::say(format_args!("{} has no recorded outputs", launch.id())),
    }
    Ok(())
}

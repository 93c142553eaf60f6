//! What a capture's manifest says of the capture as a whole, while it runs and at its end.

use super::summary::Summary;
use clreplay_format::bundle::{Loss, Manifest};
use clreplay_wire::settings::Settings;

/// Returns the manifest of a capture of `command` that has just begun.
pub fn begin(settings: &Settings, command: Vec<String>) -> Manifest {
    let mut manifest = Manifest::default();
    manifest.command = command;
    manifest.hashes_only = settings.hashes_only;
    manifest.set_losses(Vec::from_iter(loss_until_sealed(settings)));
    manifest
}

/// Puts in a manifest what its bundle lacks. `is_live` says whether a process is still running.
pub fn conclude(manifest: &mut Manifest, summary: &Summary, settings: &Settings, is_live: bool) {
    let mut losses = summary.losses();
    if is_live {
        losses.extend(loss_until_sealed(settings));
    }
    // An omission that has cost no whole launch is no loss, and stays a note.
    let omissions = summary.omissions().into_iter().map(|it| it.to_string());
    let notes = summary.warnings.iter().chain(&summary.notes);
    manifest.notes = notes.cloned().chain(omissions).collect();
    manifest.set_losses(losses);
}

/// Returns the loss that a manifest has until its capture is sealed, so that no copy which is taken
/// before then passes as whole. Of a capture on demand, what has been saved so far is all there is.
fn loss_until_sealed(settings: &Settings) -> Option<Loss> {
    (!settings.on_demand).then(Loss::unfinished)
}

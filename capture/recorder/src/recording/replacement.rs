//! The bundle that `capture --force` replaces, which waits inside its own folder until the new one
//! has saved something.
//!
//! Only the bundle's own [`Parts`] are ever moved or deleted.
//!
//! The name of the inner folder says how far things have come, and changes in one step. So whoever
//! has the folder's claim can go on after a kill at any moment:
//!
//! | inner folder | the old bundle is | the files at the top are |
//! |---|---|---|
//! | `replacing.moving` | partly there, on its way in or back | the rest of the old bundle |
//! | `replacing` | all there | the new capture's |
//! | `replacing.deleting` | being deleted | the new bundle |
//! | `replaced-N` | kept for the user, since the new one was cut short | the new bundle |

use super::parts::{self, Parts, is_real_folder, remove};
use clreplay_format::bundle::{Bundle, LossCode};
use clreplay_format::names::{REPLACED_PREFIX, REPLACING, SPOOL, SPOOL_CONTROL};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

const MOVING: &str = "replacing.moving";
const WAITING: &str = REPLACING;
const DELETING: &str = "replacing.deleting";

/// Moves the files of the bundle in `folder` out of a new capture's way.
pub(super) fn set_aside(folder: &Path) -> io::Result<()> {
    let bundle = Parts::of(folder)?;
    bundle.check_for_obstacles()?;
    let moving = folder.join(MOVING);
    fs::create_dir(&moving)?;
    let moved = bundle
        .move_to(&moving)
        .and_then(|()| fs::rename(moving, folder.join(WAITING)));
    if moved.is_err() {
        let _ = settle(folder);
    }
    moved
}

/// Returns whether a bundle has been set aside, and waits for what becomes of its successor.
pub(super) fn is_waiting(folder: &Path) -> bool {
    is_real_folder(&folder.join(WAITING))
}

/// Returns whether a replacement is at any of its steps.
pub(super) fn is_under_way(folder: &Path) -> bool {
    let steps = [MOVING, WAITING, DELETING];
    steps.iter().any(|name| is_real_folder(&folder.join(name)))
}

/// Completes a step that was cut short. Afterwards the old bundle is back, waiting, or gone.
pub(super) fn settle(folder: &Path) -> io::Result<()> {
    let moving = folder.join(MOVING);
    if is_real_folder(&moving) {
        parts::merge(&moving, folder)?;
    }
    let deleting = folder.join(DELETING);
    if is_real_folder(&deleting) {
        fs::remove_dir_all(deleting)?;
    }
    Ok(())
}

/// Deletes what a capture wrote, and puts back the bundle that waits, if there is one.
pub(super) fn undo(folder: &Path) -> io::Result<()> {
    // Without this file, what is left of the spool is never read.
    if is_real_folder(&folder.join(SPOOL)) {
        remove(&folder.join(SPOOL).join(SPOOL_CONTROL))?;
    }
    Parts::of(folder)?.delete()?;
    if is_waiting(folder) {
        fs::rename(folder.join(WAITING), folder.join(MOVING))?;
    }
    settle(folder)
}

/// Ends a replacement whose capture has saved something. The bundle that waits, if there is one, is
/// deleted only if the new one can take its place.
pub(super) fn conclude(folder: &Path) -> io::Result<()> {
    if !is_waiting(folder) {
        Ok(())
    } else if is_as_asked_for(folder) {
        delete_old(folder)
    } else {
        keep_old(folder)
    }
}

/// Returns whether the bundle at the top lacks no launch, but for a limit that the user has set.
fn is_as_asked_for(folder: &Path) -> bool {
    Bundle::open(folder).is_ok_and(|bundle| {
        let mut losses = bundle.manifest.losses.iter();
        losses.all(|loss| loss.code == LossCode::MaxSize)
    })
}

/// Deletes the bundle that waits, and any that it had failed to replace.
fn delete_old(folder: &Path) -> io::Result<()> {
    for kept in kept_bundles(folder) {
        Parts::of(&kept)?.delete()?;
        // This spares a folder into which the user has put anything.
        let _ = fs::remove_dir(kept);
    }
    fs::rename(folder.join(WAITING), folder.join(DELETING))?;
    settle(folder)
}

/// Leaves the bundle that waits to the user, as one of the [`kept_bundles`].
fn keep_old(folder: &Path) -> io::Result<()> {
    let mut number = u64::from(process::id());
    while kept_path(folder, number).exists() {
        number += 1;
    }
    fs::rename(folder.join(WAITING), kept_path(folder, number))
}

fn kept_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{REPLACED_PREFIX}{number}"))
}

/// Returns the bundles inside a bundle's folder that captures which lost launches did not replace.
pub fn kept_bundles(folder: &Path) -> Vec<PathBuf> {
    let has_our_name = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let number = name
            .to_str()
            .and_then(|it| it.strip_prefix(REPLACED_PREFIX));
        number.is_some_and(|number| number.parse::<u64>().is_ok())
    };
    let holds_bundle = |path: &PathBuf| Parts::of(path).is_ok_and(|parts| !parts.is_empty());
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut kept: Vec<PathBuf> = entries.filter(has_our_name).map(|it| it.path()).collect();
    kept.retain(|path| is_real_folder(path) && holds_bundle(path));
    kept.sort();
    kept
}

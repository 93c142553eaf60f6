//! Opening bundles, and searching folders for them.

use super::open::{Input, OpenError};
use super::search::{FindError, find};
use clreplay_format::bundle::{Manifest, Writer};
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Spool;
use std::fs;
use std::path::{Path, PathBuf};

fn make_bundle(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    Writer::create(folder, Manifest::default()).unwrap();
}

/// Leaves a spool in `bundle`, as a capture does that is killed.
fn abandon_spool(bundle: &Path) {
    let settings = Settings {
        output: bundle.into(),
        ..Settings::default()
    };
    drop(Spool::create(&settings).unwrap());
}

/// Returns the path of everything in a folder, with the bytes of each file.
fn contents(folder: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let walk = walkdir::WalkDir::new(folder).sort_by_file_name();
    let paths = walk.into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), fs::read(path).ok()))
        .collect()
}

/// Returns the bundles that a search of `root` finds, relative to it.
fn found_in(root: &Path) -> Vec<PathBuf> {
    let found = find(&[root.into()], drop).unwrap();
    let relative = |path: &PathBuf| path.strip_prefix(root).unwrap().into();
    found.iter().map(relative).collect()
}

#[test]
fn a_capture_that_was_cut_short_opens_as_live_and_is_not_changed() {
    let folder = tempfile::tempdir().unwrap();
    make_bundle(folder.path());
    abandon_spool(folder.path());
    let before = contents(folder.path());

    let input = Input::open(folder.path()).unwrap();
    assert!(input.is_live);
    assert!(input.is_awaited(&Selection::default()));
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn a_capture_that_was_never_sealed_is_refused_and_not_changed() {
    let folder = tempfile::tempdir().unwrap();
    abandon_spool(folder.path());
    let before = contents(folder.path());

    let opened = Input::open(folder.path());
    assert!(matches!(opened, Err(OpenError::Unsealed(_))));
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn a_dump_folder_opens_as_its_first_capture() {
    let folder = tempfile::tempdir().unwrap();
    let first = folder.path().join("Replay");
    make_bundle(&first);
    make_bundle(&folder.path().join("Replay-1"));
    assert_eq!(Input::open(folder.path()).unwrap().name, first);
}

#[test]
fn a_search_finds_bundles_at_any_depth_and_none_that_is_hidden() {
    let root = tempfile::tempdir().unwrap();
    for name in ["b", "a/deep", ".git/c", "__MACOSX/b"] {
        make_bundle(&root.path().join(name));
    }
    assert_eq!(found_in(root.path()), ["a/deep", "b"].map(PathBuf::from));
}

#[test]
fn a_search_finds_a_bundle_that_has_lost_its_manifest() {
    let root = tempfile::tempdir().unwrap();
    for name in ["damaged/launches", "damaged/programs"] {
        fs::create_dir_all(root.path().join(name)).unwrap();
    }
    assert_eq!(found_in(root.path()), [PathBuf::from("damaged")]);
}

#[test]
fn a_search_that_finds_nothing_is_an_error() {
    let root = tempfile::tempdir().unwrap();
    let found = find(&[root.path().into()], drop);
    assert!(matches!(found, Err(FindError::NoBundle(_))));
}

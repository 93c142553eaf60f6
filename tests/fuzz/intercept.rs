//! The import of the Intercept Layer's captures. It is part of the executable, so its files are compiled in here.

#[path = "../../replay/src/intercept/arguments.rs"]
mod arguments;
#[path = "../../replay/src/intercept/folder.rs"]
mod folder;
#[path = "../../replay/src/intercept/import.rs"]
mod import;

use crate::targets::Target;
use clreplay_format::bundle::Bundle;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const TARGET: Target = Target {
    name: "intercept",
    seeds,
    run,
};

/// A file of a copy of a sample.
struct File {
    sample: PathBuf,
    path: PathBuf,
    original: Vec<u8>,
}

static FILES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let samples = Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../fixtures/intercept-captures"
    ));
    let copy = tempfile::tempdir().unwrap().keep();
    let entries = walkdir::WalkDir::new(samples)
        .min_depth(3)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let copied = |entry: walkdir::DirEntry| {
        let (name, original) = (
            entry.path().strip_prefix(samples).unwrap(),
            fs::read(entry.path()).unwrap(),
        );
        let path = copy.join(name);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(&path, &original))
            .unwrap();
        File {
            sample: copy.join(name.iter().next().unwrap()),
            path,
            original,
        }
    };
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(copied)
        .collect()
});

fn seeds() -> Vec<Vec<u8>> {
    let seed = |(index, file): (usize, &File)| {
        [&[u8::try_from(index).unwrap()][..], &file.original].concat()
    };
    FILES.iter().enumerate().map(seed).collect()
}

/// The first byte picks a file, and the rest replaces it. Whatever is imported must be a sound bundle.
fn run(data: &[u8]) {
    let Some((&which, contents)) = data.split_first() else {
        return;
    };
    let (file, converted) = (
        &FILES[usize::from(which) % FILES.len()],
        tempfile::tempdir().unwrap(),
    );
    fs::write(&file.path, contents).unwrap();
    if import::convert(&import::captures_in(&file.sample), converted.path()).is_ok() {
        let bundle = Bundle::open(converted.path()).unwrap();
        let [entry] = &bundle.manifest.entries()[..] else {
            panic!("a sample holds one launch")
        };
        let launch = bundle.launch(entry.id).unwrap();
        bundle.program(&launch.program).unwrap();
        launch
            .chunks()
            .for_each(|(id, length)| bundle.chunk(Some(id), &mut vec![0; length]).unwrap());
    }
    fs::write(&file.path, &file.original).unwrap();
}

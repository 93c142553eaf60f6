//! The import of the Intercept Layer's captures: whatever is imported must be a sound bundle.
//!
//! Only the fuzzer runs this target. The suite mutates the same samples through the executable.

use crate::targets::{Target, files::SampleFiles};
use clreplay_engine::internal::import;
use clreplay_format::bundle::Bundle;
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

pub const TARGET: Target = Target {
    name: "intercept",
    seeds: || SAMPLES.with(SampleFiles::seeds),
    run,
};

/// The folder that holds a folder for each sample, which in turn holds one `Enqueue_*` capture.
const ORIGINALS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../fixtures/intercept-captures"
);
/// The depth under that folder at which the files of the captures begin.
const CAPTURE_FILE_DEPTH: usize = 3;

thread_local! {
    static SAMPLES: SampleFiles = SampleFiles::new(copy_samples);
}

/// Copies the files of every sample's capture into a folder.
fn copy_samples(folder: &Path) {
    for entry in WalkDir::new(ORIGINALS).min_depth(CAPTURE_FILE_DEPTH) {
        let original = entry.unwrap().into_path();
        if original.is_file() {
            let copy = folder.join(original.strip_prefix(ORIGINALS).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(original, copy).unwrap();
        }
    }
}

/// Replaces one file, and imports the sample that it belongs to.
fn run(input: &[u8]) {
    SAMPLES.with(|samples| {
        samples.with_one_replaced(input, |replaced| {
            let sample = replaced.iter().next().unwrap();
            check_import(&samples.folder().join(sample));
        });
    });
}

/// Imports a sample. Unless that fails, the bundle must hold one launch that can be read in full.
fn check_import(sample: &Path) {
    let converted = tempfile::tempdir().unwrap();
    if import::convert(&import::captures_in(sample), converted.path()).is_err() {
        return;
    }
    let bundle = Bundle::open(converted.path()).unwrap();
    let [entry] = &bundle.manifest.entries()[..] else {
        panic!("a sample holds one launch");
    };
    let launch = bundle.launch(entry.id).unwrap();
    bundle.program(&launch.program).unwrap();
    for (id, length) in launch.chunks() {
        bundle.chunk(Some(id), &mut vec![0; length]).unwrap();
    }
}

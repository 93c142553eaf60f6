//! The reading of a bundle: whatever is accepted must be safe to act on.

use super::files::SampleFiles;
use super::model;
use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::launch::Launch;
use std::path::Path;

/// A short manifest can list millions of launches. One with this many is not read further, for
/// time.
const TOO_MANY_LAUNCHES: u64 = 1000;

thread_local! {
    static SAMPLE: SampleFiles = SampleFiles::new(write_bundle);
}

/// Writes a bundle of the model's launch.
fn write_bundle(folder: &Path) {
    let mut writer = Writer::create(folder, Manifest::default()).unwrap();
    let mut launch = model::launch(|bytes| writer.add_contents(bytes).unwrap());
    launch.program = writer.add_program(&model::program()).unwrap().key;
    writer.add_launch(&launch).unwrap();
    writer.publish().unwrap();
}

pub fn seeds() -> Vec<Vec<u8>> {
    SAMPLE.with(SampleFiles::seeds)
}

/// Replaces one of the bundle's files, and reads all that can still be read.
pub fn run(input: &[u8]) {
    SAMPLE.with(|sample| sample.with_one_replaced(input, |_| check_bundle(sample.folder())));
}

fn check_bundle(folder: &Path) {
    let Ok(bundle) = Bundle::open(folder) else {
        return;
    };
    if bundle.manifest.count() >= TOO_MANY_LAUNCHES {
        return;
    }
    for entry in bundle.manifest.entries() {
        if let Ok(launch) = bundle.launch(entry.id) {
            let _ = bundle.program(&launch.program);
            assert_arguments_lie_in_their_allocations(&launch);
            assert_chunks_are_genuine(&bundle, &launch);
        }
    }
}

fn assert_arguments_lie_in_their_allocations(launch: &Launch) {
    for argument in &launch.arguments {
        if let Some((allocation, range)) = argument.value.memory_range(&launch.allocations) {
            assert!(range.start <= range.end);
            assert!(range.end <= launch.allocations[allocation].size);
        }
    }
}

/// A chunk that can be read must be one that was written.
fn assert_chunks_are_genuine(bundle: &Bundle, launch: &Launch) {
    for (id, length) in launch.chunks() {
        let mut bytes = vec![0; length];
        if bundle.chunk(Some(id), &mut bytes).is_ok() {
            assert!(bytes == model::BEFORE || bytes == model::AFTER);
        }
    }
}

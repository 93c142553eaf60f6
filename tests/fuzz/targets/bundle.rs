//! The reading of a bundle: whatever is accepted must be safe to act on.

use super::files::SampleFiles;
use super::model;
use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Allocation, CHUNK};
use std::path::Path;

/// A short manifest can list millions of launches. One with this many is not read further, for
/// time.
const TOO_MANY_LAUNCHES: u64 = 1000;

/// The pool is this many chunks of zeros, and then a short chunk of this many bytes. Both are just
/// enough for pages and a patch.
const POOL_ZERO_CHUNKS: usize = 8;
const TAIL_BYTES: usize = 5000;

thread_local! {
    static SAMPLE: SampleFiles = SampleFiles::new(write_bundle);
}

/// Writes a bundle of the model's launch, with a pool added.
fn write_bundle(folder: &Path) {
    let mut writer = Writer::create(folder, Manifest::default()).unwrap();
    let mut launch = model::launch(|bytes| writer.add_contents(bytes).unwrap());
    let pool = store_pool(&writer, &launch.allocations[0]);
    launch.allocations.push(pool);
    launch.program = writer.add_program(&model::program()).unwrap().key;
    writer.add_launch(&launch).unwrap();
    writer.publish().unwrap();
}

/// Stores an allocation like `buffer` whose input has pages, and whose output is a change to a
/// chunk that is a patch.
fn store_pool(writer: &Writer, buffer: &Allocation) -> Allocation {
    let store = |tail: Vec<u8>| Writer::store_chunk(writer.root(), &tail).unwrap().id;
    let [before, after] = pool_tails().map(store);
    writer.patch_fresh_chunk(after, TAIL_BYTES, before).unwrap();

    let behind_zeros = |tail| [vec![None; POOL_ZERO_CHUNKS], vec![Some(tail)]].concat();
    Allocation {
        size: (POOL_ZERO_CHUNKS * CHUNK + TAIL_BYTES) as u64,
        before: behind_zeros(before),
        after: Some(behind_zeros(after)),
        ..buffer.clone()
    }
}

/// Returns the pool's last chunk before the launch and after it. Neither compresses.
fn pool_tails() -> [Vec<u8>; 2] {
    let mut state: u32 = 1;
    let noise = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state.to_be_bytes()[0]
    });
    let before: Vec<u8> = noise.take(TAIL_BYTES).collect();
    let mut after = before.clone();
    after[100] ^= 1;
    after[TAIL_BYTES - 1] ^= 1;
    [before, after]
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
            let is_the_models = bytes == model::BEFORE || bytes == model::AFTER;
            assert!(is_the_models || pool_tails().contains(&bytes));
        }
    }
}

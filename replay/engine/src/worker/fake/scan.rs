//! The fingerprint kernel on a fake device, which may play it wrongly.

use super::launch::FakeLaunch;
use clreplay_fingerprint::kernel::{GROUP_SIZE, VECTOR_BYTES};
use std::collections::HashMap;

const BLOCK_BYTES: usize = 16 << 10;
const ROUNDS: usize = 4;

/// The indices of the kernel's arguments.
const MEMORY: usize = 0;
const FIRST_VECTOR: usize = 1;
const KEY: usize = 2;
const RESULTS: usize = 3;
const FIRST_BLOCK: usize = 4;
const STAMP: usize = 5;

/// What a fake device makes of the fingerprint kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scans {
    Right,
    /// It does not build.
    Unbuilt,
    /// Its compiler kills the worker.
    Crashing,
    /// It computes something else.
    Wrong,
    /// It sees each block as it was when it was first scanned, as through a cache.
    Stale,
}

/// The sums of the blocks that have been scanned, by the size of their memory and their offset.
pub(super) type StaleSums = HashMap<(usize, usize), [u64; ROUNDS]>;

pub(super) fn run(launch: &FakeLaunch, scans: Scans, stale: &mut StaleSums) {
    let number = |argument| launch.read::<u64>(argument)[0];
    let key = launch.read::<u64>(KEY);
    let memory = &launch.arguments[&MEMORY];
    for group in 0..launch.work.global[0] as usize / GROUP_SIZE {
        let offset = (number(FIRST_VECTOR) * VECTOR_BYTES) as usize + group * BLOCK_BYTES;
        let current = sums_of(&key, &memory.to_vec(offset..offset + BLOCK_BYTES));
        let sums = match scans {
            Scans::Wrong => [0; ROUNDS],
            Scans::Stale => *stale.entry((memory.size(), offset)).or_insert(current),
            _ => current,
        };
        let place = number(FIRST_BLOCK) + group as u64;
        let results = sums.map(|sum| sum.wrapping_add(number(STAMP) + place));
        launch.write_at(
            RESULTS,
            place as i64 * size_of_val(&results) as i64,
            &results,
        );
    }
}

fn sums_of(key: &[u64], block: &[u8]) -> [u64; ROUNDS] {
    let (words, _) = block.as_chunks();
    let mut sums = [0_u64; ROUNDS];
    for (round, sum) in sums.iter_mut().enumerate() {
        for (&word, &key) in words.iter().zip(&key[2 * round..]) {
            let keyed = u64::from_le_bytes(word).wrapping_add(key);
            *sum = sum.wrapping_add((keyed & 0xffff_ffff) * (keyed >> 32));
        }
    }
    sums
}

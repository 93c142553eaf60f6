//! The fingerprint kernel on a fake device, which may play it wrongly.

use super::launch::FakeLaunch;
use clreplay_fingerprint::kernel::parameter::*;
use clreplay_fingerprint::kernel::{GROUP_BYTES, GROUP_SIZE, VECTOR_BYTES, share_of_group};
use std::collections::HashMap;

const ROUNDS: usize = 4;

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
    /// It sees each part of memory as it was when it was first scanned, as through a cache.
    Stale,
}

/// What each work-group has found, by the size of its memory and its offset there.
pub(super) type StaleSums = HashMap<(usize, usize), [u64; ROUNDS]>;

pub(super) fn run(launch: &FakeLaunch, scans: Scans, stale: &mut StaleSums) {
    let number = |argument| launch.read::<u64>(argument)[0];
    let key = launch.read::<u64>(KEY);
    let memory = &launch.arguments[&MEMORY];
    for group in 0..launch.work.global[0] as usize / GROUP_SIZE {
        let offset = (number(FIRST_VECTOR) * VECTOR_BYTES) as usize + group * GROUP_BYTES;
        let current = share_of_group(&key, group, &memory.to_vec(offset..offset + GROUP_BYTES));
        let sums = match scans {
            Scans::Wrong => [0; ROUNDS],
            Scans::Stale => *stale.entry((memory.size(), offset)).or_insert(current),
            _ => current,
        };
        let place = number(FIRST_GROUP) + group as u64;
        let results = sums.map(|sum| sum.wrapping_add(number(STAMP) + place));
        launch.write_at(
            RESULTS,
            place as i64 * size_of_val(&results) as i64,
            &results,
        );
    }
}

//! Finding what a kernel has changed without reading everything, whatever the device makes of that.

use super::pool::{LOG_BYTES, POOL, POOL_BYTES, log_before, logging, pool};
use super::support::Rig;
use crate::worker::DeviceKind::{self, Cpu, Gpu};
use crate::worker::fake::{FakeDevice, Scans};
use clreplay_format::memory::{Access, CHUNK};

/// The step in which a kernel misbehaves.
const BAD_STEP: u8 = 1;
/// A place in the pool's last whole chunk.
const FAR: usize = 2 * CHUNK + 70_000;

/// Makes a device whose kernel alters the pool in one step, at the places that `change` does.
fn altering(kind: DeviceKind, change: fn(&mut [u8])) -> FakeDevice {
    let mut changed = pool();
    change(&mut changed);
    logging(kind, move |launch, step| {
        if step == BAD_STEP {
            launch.write(POOL, &changed);
        }
    })
}

/// Fails unless the change is in the bad step's outputs, and not in those of the next.
#[track_caller]
fn assert_found_and_undone(device: &FakeDevice, change: fn(&mut [u8])) {
    let mut rig = Rig::new(device);
    let [first, bad, next] = [0, BAD_STEP, 2].map(|step| rig.step(device, step));
    rig.run_until_scanning(device, &first);
    assert!(rig.outputs(&first) == [pool(), log_before(1)]);

    let mut changed = pool();
    change(&mut changed);
    assert!(rig.outputs(&bad) == [changed, log_before(2)]);
    assert!(rig.outputs(&next) == [pool(), log_before(3)]);
}

#[track_caller]
fn assert_seen_on_every_device(change: fn(&mut [u8])) {
    for kind in [Cpu, Gpu] {
        assert_found_and_undone(&altering(kind, change), change);
    }
}

fn flip_bit(pool: &mut [u8]) {
    pool[FAR] ^= 0x10;
}

#[test]
fn one_flipped_bit_in_read_only_memory_is_found_and_does_not_leak() {
    assert_seen_on_every_device(flip_bit);
}

#[test]
fn two_swapped_words_are_found() {
    assert_seen_on_every_device(|pool| pool[FAR..][..8].rotate_left(4));
}

#[test]
fn changes_that_cancel_in_a_sum_are_found() {
    assert_seen_on_every_device(|pool| {
        pool[FAR] += 1;
        pool[FAR + 4096] -= 1;
    });
}

#[test]
fn a_write_to_the_very_last_byte_is_found() {
    assert_seen_on_every_device(|pool| pool[POOL_BYTES - 1] ^= 1);
}

#[test]
fn a_stray_write_is_found_though_the_device_gets_our_kernel_wrong() {
    for scans in [Scans::Unbuilt, Scans::Wrong, Scans::Stale] {
        let mut device = altering(Gpu, flip_bit);
        device.scans = scans;
        assert_found_and_undone(&device, flip_bit);
        assert_eq!(device.scan_builds(), 1, "{scans:?}");
    }
}

#[test]
fn only_what_has_changed_is_copied() {
    for kind in [Cpu, Gpu] {
        let device = logging(kind, |_, _| ());
        let mut rig = Rig::new(&device);
        let [first, second] = [0, 1].map(|step| rig.step(&device, step));
        rig.run_until_scanning(&device, &first);
        rig.run(&first).unwrap();
        device.take_traffic();

        rig.run(&second).unwrap();
        let traffic = device.take_traffic();
        assert_eq!(traffic.written, 0);
        // That is the changed chunk and one as a check on the scan, and a few bytes more.
        assert_eq!(traffic.read / CHUNK, 2);
    }
}

#[test]
fn write_only_memory_is_always_read() {
    let device = logging(Gpu, |_, _| ());
    let mut rig = Rig::new(&device);
    let mut launch = rig.step(&device, 0);
    rig.run_until_scanning(&device, &launch);
    launch.allocations[POOL].access = Access::WriteOnly;
    device.take_traffic();

    rig.run(&launch).unwrap();
    assert!(device.take_traffic().read >= POOL_BYTES + LOG_BYTES);
}

#[test]
fn a_few_launches_build_no_kernel_of_ours() {
    let device = logging(Gpu, |_, _| ());
    let mut rig = Rig::new(&device);
    for step in 0..3 {
        rig.run(&rig.step(&device, step)).unwrap();
    }
    assert_eq!(device.scan_builds(), 0);
}

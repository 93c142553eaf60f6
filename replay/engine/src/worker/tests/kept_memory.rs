//! Memory that stays on the device between launches: what is used again, and what is given up.

use super::pool::{LOG_BYTES, POOL_BYTES, launch_of, log_before, logging, pattern, pool};
use super::support::{Rig, TIMEOUTS, launch_on, rgba, svm_at};
use crate::worker::fake::{FakeDevice, Fault, Traffic};
use crate::worker::{DeviceKind, Job};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{CHUNK, Storage};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};

/// The addresses at which the application had its shared memory.
const POOL_ADDRESS: u64 = 0x5500_0000_0000;
const OTHER_ADDRESS: u64 = 0x5600_0000_0000;

/// Makes a launch over buffers with these bytes, which it does not change.
fn over(rig: &Rig, device: &FakeDevice, buffers: &[&[u8]]) -> Launch {
    let allocation = |bytes: &&[u8]| rig.unchanging(Storage::Buffer, bytes);
    launch_of(device, buffers.iter().map(allocation))
}

/// Runs a launch, and returns how many bytes were written to the device for it.
fn written_for(rig: &mut Rig, device: &FakeDevice, launch: &Launch) -> usize {
    device.take_traffic();
    rig.run(launch).unwrap();
    device.take_traffic().written
}

#[test]
fn a_write_by_the_host_between_launches_costs_its_chunk() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    let mut bytes = pool();
    rig.run(&over(&rig, &device, &[&bytes])).unwrap();

    bytes[CHUNK + 5] = 0;
    let launch = over(&rig, &device, &[&bytes]);
    assert_eq!(written_for(&mut rig, &device, &launch), CHUNK);
    assert!(rig.outputs(&launch) == [bytes]);
}

#[test]
fn a_launch_that_is_run_again_starts_from_its_inputs() {
    let device = logging(DeviceKind::Cpu, |launch, _| {
        assert_eq!(launch.read_at(1, 100, 1), [0]);
        launch.write_at(1, 100, &[9u8]);
    });
    let mut rig = Rig::new(&device);
    let launch = rig.step(&device, 0);
    rig.run(&launch).unwrap();
    assert_eq!(written_for(&mut rig, &device, &launch), CHUNK);
}

#[test]
fn buffers_that_swap_places_are_told_apart_by_what_they_hold() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    let [one, mut other] = [1, 2].map(|seed| pattern(3 * CHUNK, seed));
    rig.run(&over(&rig, &device, &[&one, &other])).unwrap();

    other[9] = 0;
    let swapped = over(&rig, &device, &[&other, &one]);
    assert_eq!(written_for(&mut rig, &device, &swapped), CHUNK);
}

#[test]
fn two_buffers_with_equal_contents_stay_two() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.write_at(0, 0, &[7u8]);
        Ok(())
    });
    let mut rig = Rig::new(&device);
    let bytes = pattern(CHUNK, 7);
    rig.run(&over(&rig, &device, &[&bytes])).unwrap();

    let zeros = vec![0; CHUNK];
    let outputs = rig.outputs(&over(&rig, &device, &[&zeros, &zeros]));
    assert_eq!([outputs[0][0], outputs[1][0]], [7, 0]);
}

#[test]
fn a_pool_outlasts_a_launch_that_does_without_it() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    let with_pool = over(&rig, &device, &[&pool()]);
    rig.run(&with_pool).unwrap();
    rig.run(&over(&rig, &device, &[&pattern(CHUNK, 1)]))
        .unwrap();
    assert_eq!(written_for(&mut rig, &device, &with_pool), 0);
}

#[test]
fn a_wild_write_into_memory_that_sits_out_does_not_leak() {
    for offset in [CHUNK + 1, POOL_BYTES - 1] {
        let device = FakeDevice::new("here").on_launch(move |launch| {
            if launch.earlier_launches == 1 {
                launch.corrupt_allocations_of(POOL_BYTES, offset);
            }
            Ok(())
        });
        let mut rig = Rig::new(&device);
        let with_pool = over(&rig, &device, &[&pool()]);
        rig.run(&with_pool).unwrap();
        rig.run(&launch_on(device.identity())).unwrap();
        assert!(rig.outputs(&with_pool) == [pool()]);
    }
}

#[test]
fn what_a_failed_launch_has_written_does_not_leak() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        if launch.earlier_launches != 1 {
            return Ok(());
        }
        launch.write_at(0, 5, &[0u8]);
        Err(Fault::Refuse(CL_INVALID_WORK_GROUP_SIZE))
    });
    let mut rig = Rig::new(&device);
    let launch = over(&rig, &device, &[&pool()]);
    rig.run(&launch).unwrap();
    rig.run(&launch).unwrap_err();
    assert!(rig.outputs(&launch) == [pool()]);
}

#[test]
fn an_image_is_written_whole_or_not_at_all() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    let shape = rgba(1000, 800);
    let mut pixels = pattern(shape.bytes() as usize, 0);
    let mut launch = launch_on(device.identity());
    let storage = Storage::Image { shape };
    launch.allocations = vec![rig.unchanging(storage.clone(), &pixels)];
    rig.run(&launch).unwrap();
    assert_eq!(written_for(&mut rig, &device, &launch), 0);

    // This is in a row that starts in the chunk before.
    pixels[CHUNK + 1] = 0;
    launch.allocations = vec![rig.unchanging(storage, &pixels)];
    assert!(rig.outputs(&launch) == [pixels]);
}

/// Makes a device whose kernel `follow` fails unless argument 0 starts with argument 2.
fn checking_pointer() -> FakeDevice {
    FakeDevice::new("here").on_launch(|launch| {
        if launch.kernel == "follow" {
            assert_eq!(launch.read_at(0, 0, 8), launch.read::<u8>(2));
        }
        Ok(())
    })
}

/// Returns a launch over a pool of SVM that starts with the address of other SVM, and the launch
/// that has the other too, and its address as a value.
fn without_and_with_target(rig: &Rig, device: &FakeDevice) -> [Launch; 2] {
    let address = OTHER_ADDRESS.to_le_bytes();
    let mut bytes = pool();
    bytes[..address.len()].copy_from_slice(&address);
    let pool = rig.unchanging(svm_at(POOL_ADDRESS), &bytes);
    let other = rig.unchanging(svm_at(OTHER_ADDRESS), &[1; 8]);

    let mut with_target = launch_of(device, [pool.clone(), other]);
    with_target.kernel = "follow".into();
    let bytes = address.into();
    let value = Value::Bytes { bytes };
    with_target.arguments.push(value.into());
    [launch_of(device, [pool]), with_target]
}

#[test]
fn a_kept_pointer_follows_its_target_to_a_new_address() {
    let device = checking_pointer();
    let mut rig = Rig::new(&device);
    let [_, launch] = without_and_with_target(&rig, &device);
    rig.run(&launch).unwrap();
    // The target is too small to be kept, and each allocation has another address.
    assert_eq!(written_for(&mut rig, &device, &launch), CHUNK + 8);
}

#[test]
fn a_kept_word_is_a_pointer_only_while_the_launch_has_its_target() {
    let device = checking_pointer();
    let mut rig = Rig::new(&device);
    let [without, with] = without_and_with_target(&rig, &device);
    assert!(!rig.run(&without).unwrap().relocated);
    assert!(rig.run(&with).unwrap().relocated);
    assert!(!rig.run(&without).unwrap().relocated);
}

#[test]
fn a_pool_of_svm_is_kept_while_the_svm_beside_it_changes() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    let pool = rig.unchanging(svm_at(POOL_ADDRESS), &pool());
    let [first, second] = [0, 4096].map(|offset| {
        let other = rig.unchanging(svm_at(OTHER_ADDRESS + offset), &[1; 8]);
        launch_of(&device, [pool.clone(), other])
    });
    rig.run(&first).unwrap();
    assert_eq!(written_for(&mut rig, &device, &second), 8);
}

#[test]
fn a_recorded_address_that_a_kernel_has_stored_is_moved_for_the_next_launch() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        assert_ne!(launch.read_at(0, 0, 8), POOL_ADDRESS.to_le_bytes());
        launch.write(0, &[POOL_ADDRESS]);
        Ok(())
    });
    let mut rig = Rig::new(&device);
    let mut bytes = vec![0; CHUNK];
    let mut storing = rig.allocation(svm_at(POOL_ADDRESS), &bytes);
    bytes[..8].copy_from_slice(&POOL_ADDRESS.to_le_bytes());
    let finding = rig.unchanging(svm_at(POOL_ADDRESS), &bytes);
    storing.after = finding.after.clone();

    rig.run(&launch_of(&device, [storing])).unwrap();
    assert!(rig.run(&launch_of(&device, [finding])).unwrap().relocated);
}

#[test]
fn what_is_kept_adds_little_to_the_largest_launch() {
    const LARGEST: usize = 40 * CHUNK;
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    for size in [LARGEST, LARGEST - 1, LARGEST - 2, LARGEST - 3] {
        rig.run(&over(&rig, &device, &[&vec![0; size]])).unwrap();
    }
    assert!(device.peak_memory() <= LARGEST + (64 << 20));
}

/// Goes four times round four layers of 40 MiB, and returns how many were written in the last round.
fn layers_written_again(kind: DeviceKind, memory: u64, shares_device: bool) -> usize {
    const LAYER_BYTES: usize = 40 * CHUNK;
    let mut device = FakeDevice::new("here");
    device.info.kind = kind;
    device.info.memory = memory;
    let mut rig = Rig::new(&device);
    let layers = [1, 2, 3, 4].map(|seed| over(&rig, &device, &[&vec![seed; LAYER_BYTES]]));
    for _ in 0..4 {
        device.take_traffic();
        for layer in &layers {
            let job = Job {
                shares_device,
                ..rig.job(layer)
            };
            rig.run_job(job).unwrap();
        }
    }
    device.take_traffic().written / LAYER_BYTES
}

#[test]
fn buffers_that_launches_take_turns_over_stay_where_a_gpu_has_room() {
    assert_eq!(layers_written_again(DeviceKind::Gpu, 1 << 30, false), 0);
    assert_eq!(layers_written_again(DeviceKind::Gpu, 80 << 20, false), 4);
    assert_eq!(layers_written_again(DeviceKind::Gpu, 1 << 30, true), 4);
    assert_eq!(layers_written_again(DeviceKind::Cpu, 1 << 30, false), 4);
}

#[test]
fn kept_memory_is_given_up_for_a_launch_that_needs_the_room() {
    let mut device = FakeDevice::new("here");
    device.room = POOL_BYTES;
    let mut rig = Rig::new(&device);
    rig.run(&over(&rig, &device, &[&pool()])).unwrap();
    let other = pattern(CHUNK, 1);
    assert!(rig.outputs(&over(&rig, &device, &[&other])) == [other]);
}

#[test]
fn a_kernel_that_has_started_is_not_run_again_for_more_room() {
    let device = FakeDevice::new("here").on_launch(|launch| match launch.earlier_launches {
        1 => Err(Fault::Abort(CL_OUT_OF_RESOURCES)),
        _ => Ok(()),
    });
    let mut rig = Rig::new(&device);
    let launch = over(&rig, &device, &[&pool()]);
    rig.run(&launch).unwrap();
    rig.run(&launch).unwrap_err();
}

#[test]
fn kept_memory_is_freed_on_request() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    rig.run(&over(&rig, &device, &[&pool()])).unwrap();
    assert_eq!(device.memory_in_use(), POOL_BYTES);

    rig.worker.release_memory(TIMEOUTS);
    assert_eq!(device.memory_in_use(), 0);
    assert_eq!(rig.worker.generation(), 1);
}

#[test]
fn read_all_and_the_simulator_copy_everything_and_keep_nothing() {
    let everything = Traffic {
        written: POOL_BYTES + LOG_BYTES,
        read: POOL_BYTES + LOG_BYTES,
    };
    for (kind, read_all) in [(DeviceKind::Cpu, true), (DeviceKind::Simulator, false)] {
        let device = logging(kind, |_, _| ());
        let mut rig = Rig::new(&device);
        rig.run(&rig.step(&device, 0)).unwrap();
        device.take_traffic();

        let job = rig.job(&rig.step(&device, 1));
        let output = rig.run_job(Job { read_all, ..job }).unwrap();
        assert_eq!(device.take_traffic(), everything);
        assert_eq!(device.memory_in_use(), 0);
        let expected = rig.allocation(Storage::Buffer, &log_before(2));
        assert_eq!(output.after[1], expected.before);
    }
}

//! Memory on its way to a device and back: views, copies of views, and pointers.

use super::support::{Rig, launch_on, rgba, set_arguments, svm_at};
use crate::worker::Departure;
use crate::worker::failure::{Cause, Feature};
use crate::worker::fake::FakeDevice;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{CHUNK, Storage};

/// The address at which the application had its shared memory.
const ADDRESS: u64 = 0x5500_0000;

/// Makes a device whose kernel adds 1 to each byte of each of its first `count` arguments.
fn incrementing(count: usize) -> FakeDevice {
    FakeDevice::new("here").on_launch(move |launch| {
        for argument in 0..count {
            let mut bytes = launch.read::<u8>(argument);
            for byte in &mut bytes {
                *byte += 1;
            }
            launch.write(argument, &bytes);
        }
        Ok(())
    })
}

/// Makes a rig and a launch whose one allocation holds `bytes`.
fn set_up(
    device: &FakeDevice,
    storage: Storage,
    bytes: &[u8],
    arguments: impl IntoIterator<Item = Value>,
) -> (Rig, Launch) {
    let rig = Rig::new(device);
    let mut launch = launch_on(device.identity());
    launch.allocations.push(rig.allocation(storage, bytes));
    set_arguments(&mut launch, arguments);
    (rig, launch)
}

fn buffer(offset: u64, size: u64) -> Value {
    Value::Buffer {
        allocation: 0,
        offset,
        size,
    }
}

fn pointer(offset: u64) -> Value {
    Value::Pointer {
        allocation: 0,
        offset,
    }
}

fn without_addresses(mut device: FakeDevice) -> FakeDevice {
    device.info.svm = 0;
    device
}

fn lacks_addresses() -> Cause {
    Cause::Lacks {
        device: "here".into(),
        feature: Feature::SharedVirtualMemory,
    }
}

#[test]
fn memory_of_several_chunks_comes_back_in_order() {
    let size = 2 * CHUNK + 5;
    let pattern = |first: usize| {
        (0..size)
            .map(|at| (first + at % 251) as u8)
            .collect::<Vec<_>>()
    };
    let arguments = [buffer(0, size as u64)];
    let (mut rig, launch) = set_up(&incrementing(1), Storage::Buffer, &pattern(0), arguments);
    assert!(rig.outputs(&launch) == [pattern(1)]);
}

#[test]
fn an_image_whose_rows_straddle_chunks_is_restored_whole() {
    let shape = rgba(1000, 300);
    let pixels: Vec<u8> = (0..shape.bytes()).map(|at| (at % 251) as u8).collect();
    let (mut rig, launch) = set_up(&incrementing(0), Storage::Image { shape }, &pixels, []);
    assert!(rig.outputs(&launch) == [pixels]);
}

#[test]
fn an_aligned_sub_buffer_shares_its_parents_memory() {
    let mut device = incrementing(1);
    device.info.sub_buffer_alignment = 2;
    let (mut rig, launch) = set_up(&device, Storage::Buffer, &[10, 20, 30, 40], [buffer(2, 1)]);
    assert_eq!(rig.outputs(&launch), [[10, 20, 31, 40]]);
    assert_eq!(rig.run(&launch).unwrap().departures, []);
}

#[test]
fn a_misaligned_sub_buffer_runs_on_a_copy_with_a_note() {
    let (mut rig, launch) = set_up(
        &incrementing(1),
        Storage::Buffer,
        &[10, 20, 30],
        [buffer(1, 1)],
    );
    assert_eq!(rig.outputs(&launch), [[10, 21, 30]]);
    let departures = rig.run(&launch).unwrap().departures;
    assert_eq!(departures, [Departure::RanOnCopy { argument: 0 }]);
}

#[test]
fn merging_a_copy_does_not_undo_writes_to_its_parent() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.write_at(0, 1, &[77u8]);
        launch.write_at(1, 1, &[88u8]);
        Ok(())
    });
    let arguments = [buffer(0, 3), buffer(1, 2)];
    let (mut rig, launch) = set_up(&device, Storage::Buffer, &[10, 20, 30], arguments);
    assert_eq!(rig.outputs(&launch), [[10, 77, 88]]);
}

#[test]
fn one_view_that_is_passed_twice_is_one_copy() {
    let arguments = [buffer(1, 1), buffer(1, 1)];
    let (mut rig, launch) = set_up(&incrementing(2), Storage::Buffer, &[10, 20], arguments);
    assert_eq!(rig.outputs(&launch), [[10, 22]]);
}

#[test]
fn the_copy_of_an_image_leaves_the_padding_of_its_rows_alone() {
    let image = Value::Image {
        allocation: 0,
        offset: 0,
        row_pitch: 6,
        shape: rgba(1, 2),
    };
    let (mut rig, launch) = set_up(&incrementing(1), Storage::Buffer, &[5; 10], [image]);
    assert_eq!(rig.outputs(&launch), [[6, 6, 6, 6, 5, 5, 6, 6, 6, 6]]);
}

#[test]
fn a_stored_pointer_is_moved_for_the_kernel_and_back_for_the_comparison() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        let stored = launch.read::<u64>(0)[0];
        assert_ne!(stored, ADDRESS);
        launch.write(0, &[stored + 4]);
        Ok(())
    });
    let (mut rig, launch) = set_up(
        &device,
        svm_at(ADDRESS),
        &ADDRESS.to_le_bytes(),
        [pointer(0)],
    );
    assert_eq!(rig.outputs(&launch), [(ADDRESS + 4).to_le_bytes()]);
    assert!(rig.run(&launch).unwrap().relocated);
}

#[test]
fn a_pointer_inside_a_struct_is_moved() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.write(0, &launch.read_at(1, 1, 8));
        Ok(())
    });
    let bytes = [&[9][..], &(ADDRESS + 2).to_le_bytes()].concat();
    let arguments = [pointer(0), Value::Bytes { bytes }];
    let (mut rig, launch) = set_up(&device, svm_at(ADDRESS), &[0; 8], arguments);
    assert_eq!(rig.outputs(&launch), [(ADDRESS + 2).to_le_bytes()]);
    assert!(rig.run(&launch).unwrap().relocated);
}

#[test]
fn allocations_that_lay_end_to_end_still_do() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.write_at(0, 2, &[99u8]);
        Ok(())
    });
    let (mut rig, mut launch) = set_up(&device, svm_at(ADDRESS), &[1, 2], [pointer(0)]);
    launch
        .allocations
        .push(rig.allocation(svm_at(ADDRESS + 2), &[3, 4]));
    assert_eq!(rig.outputs(&launch), [[1, 2], [99, 4]]);
}

#[test]
fn without_addresses_a_pointer_to_an_allocations_start_is_a_buffer() {
    let device = without_addresses(incrementing(1));
    let (mut rig, launch) = set_up(&device, svm_at(ADDRESS), &[10, 20], [pointer(0)]);
    assert_eq!(rig.outputs(&launch), [[11, 21]]);
    assert!(!rig.run(&launch).unwrap().relocated);
}

#[test]
fn without_addresses_a_pointer_into_an_allocation_is_unsupported() {
    let device = without_addresses(incrementing(1));
    let (mut rig, launch) = set_up(&device, svm_at(ADDRESS), &[10, 20], [pointer(1)]);
    assert_eq!(rig.run(&launch).unwrap_err().cause, lacks_addresses());
}

#[test]
fn without_addresses_a_stored_pointer_is_unsupported() {
    let device = without_addresses(incrementing(0));
    let (mut rig, launch) = set_up(
        &device,
        svm_at(ADDRESS),
        &ADDRESS.to_le_bytes(),
        [pointer(0)],
    );
    assert_eq!(rig.run(&launch).unwrap_err().cause, lacks_addresses());
}

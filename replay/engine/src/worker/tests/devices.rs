//! Listing devices, choosing one, and choosing how it addresses memory.

use crate::worker::device_list::Devices;
use crate::worker::fake::{self, FakeDevice};
use crate::worker::{DeviceKind, NoDevice, StartError, Worker, WorkerCommand};
use clreplay_format::launch;
use clreplay_format::memory::AddressApi;
use opencl3::device::CL_DEVICE_SVM_FINE_GRAIN_BUFFER;

fn device(name: &str, platform: &str, kind: DeviceKind) -> FakeDevice {
    let mut device = FakeDevice::new(name);
    device.info.device.platform = platform.into();
    device.info.kind = kind;
    device
}

fn listed(devices: impl IntoIterator<Item = FakeDevice>) -> Devices {
    let worker = Worker::start(&fake::command(devices)).unwrap();
    worker.devices().clone()
}

fn workstation() -> Devices {
    listed([
        device("Simulator", "Oclgrind", DeviceKind::Simulator),
        device("cpu-znver3", "Portable Computing Language", DeviceKind::Cpu),
        device("RTX 4090 Ti", "NVIDIA CUDA", DeviceKind::Gpu),
        device("RTX 4090", "NVIDIA CUDA", DeviceKind::Gpu),
        device("Arc A7", "Intel", DeviceKind::Gpu),
    ])
}

fn captured_on(name: &str, platform: &str) -> launch::Device {
    launch::Device {
        driver: "another".into(),
        ..device(name, platform, DeviceKind::Cpu).identity()
    }
}

#[test]
fn a_machine_without_devices_is_an_error() {
    let result = Worker::start(&fake::command([]));
    assert!(matches!(
        result,
        Err(StartError::NoDevice(NoDevice::NoneFound))
    ));
}

#[test]
fn a_worker_program_that_does_not_exist_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let result = Worker::start(&WorkerCommand::new(folder.path().join("absent")));
    assert!(matches!(result, Err(StartError::Spawn(_))));
}

#[test]
fn a_small_number_is_an_index() {
    assert_eq!(workstation().find("3"), Ok(3));
}

#[test]
fn a_small_number_is_never_a_part_of_a_name() {
    assert_eq!(
        workstation().find("7").unwrap_err().to_string(),
        "no device matches `7`; there is 0 (Simulator), 1 (cpu-znver3), 2 (RTX 4090 Ti), \
         3 (RTX 4090), 4 (Arc A7)"
    );
}

#[test]
fn a_large_number_is_a_part_of_a_name() {
    assert_eq!(workstation().find("4090"), Ok(2));
}

#[test]
fn a_whole_name_wins_over_a_part_of_one_in_any_case() {
    assert_eq!(workstation().find("rtx 4090"), Ok(3));
}

#[test]
fn a_device_is_found_by_its_platform() {
    assert_eq!(workstation().find("intel"), Ok(4));
}

#[test]
fn pocl_is_found_by_its_short_name() {
    assert_eq!(workstation().find("PoCL"), Ok(1));
}

#[test]
fn the_capturing_model_is_chosen_even_over_a_better_kind() {
    let captured = captured_on("cpu-znver3", "Portable Computing Language");
    assert_eq!(workstation().choose(&captured), 1);
}

#[test]
fn the_capturing_driver_is_chosen_over_another_for_the_same_model() {
    let mut newer = FakeDevice::new("twin");
    newer.info.device.driver = "2.0".into();
    let captured = newer.identity();
    assert_eq!(
        listed([FakeDevice::new("twin"), newer]).choose(&captured),
        1
    );
}

#[test]
fn a_better_kind_is_chosen_over_the_capturing_platform() {
    let captured = captured_on("cpu-haswell", "Portable Computing Language");
    assert_eq!(workstation().choose(&captured), 2);
}

#[test]
fn within_a_kind_the_capturing_platform_is_chosen() {
    assert_eq!(workstation().choose(&captured_on("Iris", "Intel")), 4);
}

#[test]
fn among_equals_the_one_with_the_most_memory_is_chosen() {
    let mut large = FakeDevice::new("large");
    large.info.memory *= 2;
    let devices = listed([FakeDevice::new("small"), large]);
    assert_eq!(devices.choose(&captured_on("Iris", "Intel")), 1);
}

#[test]
fn memory_is_addressed_in_the_applications_way_if_the_device_has_it() {
    let mut info = FakeDevice::new("here").info;
    info.extensions
        .push("cl_intel_unified_shared_memory".into());
    assert_eq!(
        info.address_api(AddressApi::UsmHost),
        Some(AddressApi::UsmHost)
    );
}

#[test]
fn svm_with_atomics_falls_back_on_fine_grain_before_coarse() {
    let mut info = FakeDevice::new("here").info;
    assert_eq!(
        info.address_api(AddressApi::SvmAtomics),
        Some(AddressApi::Svm)
    );
    info.svm |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    assert_eq!(
        info.address_api(AddressApi::SvmAtomics),
        Some(AddressApi::SvmFine)
    );
}

#[test]
fn svm_falls_back_on_an_extension() {
    let mut info = FakeDevice::new("here").info;
    info.svm = 0;
    assert_eq!(info.address_api(AddressApi::Svm), None);
    info.extensions.push("cl_ext_buffer_device_address".into());
    assert_eq!(
        info.address_api(AddressApi::Svm),
        Some(AddressApi::DeviceAddress)
    );
}

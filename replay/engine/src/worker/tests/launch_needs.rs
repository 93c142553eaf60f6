//! What a launch is found to need of a device, before it runs or once the driver has refused it.

use super::support::{Rig, elsewhere, launch_on, rgba, set_arguments, svm_at};
use crate::worker::FailureKind;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Access, Allocation, Storage};
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

/// A launch from another device, and a small device to run it on.
struct Case {
    device: FakeDevice,
    launch: Launch,
}

impl Case {
    fn new() -> Case {
        let mut device = FakeDevice::new("small");
        device.info.memory = 400;
        device.info.max_allocation = 200;
        device.info.local_memory = 100;
        device.info.max_work_group = 64;
        device.info.max_work_items = vec![64, 64, 4];
        let launch = launch_on(elsewhere());
        Case { device, launch }
    }

    /// Makes a case in which the driver refuses to enqueue the kernel.
    fn refused_with(code: i32) -> Case {
        let mut case = Case::new();
        case.device = case.device.on_launch(move |_| Err(Fault::Refuse(code)));
        case
    }

    fn captured_here(mut self) -> Case {
        self.launch.device = self.device.identity();
        self
    }

    /// Adds an allocation of zeros.
    fn with_memory(mut self, storage: Storage, size: u64) -> Case {
        self.launch.allocations.push(Allocation {
            storage,
            access: Access::ReadWrite,
            size,
            identity: None,
            before: vec![None],
            after: None,
        });
        self
    }

    fn with_buffers(self, sizes: &[u64]) -> Case {
        let add = |case: Case, &size| case.with_memory(Storage::Buffer, size);
        sizes.iter().fold(self, add)
    }

    fn with_image(mut self) -> Case {
        let shape = rgba(2, 2);
        let image = Value::Image {
            allocation: 0,
            offset: 0,
            row_pitch: 8,
            shape: shape.clone(),
        };
        set_arguments(&mut self.launch, [image]);
        self.with_memory(Storage::Image { shape }, 16)
    }

    fn with_work(mut self, global: &[u64], local: &[u64]) -> Case {
        self.launch.work.global = global.into();
        self.launch.work.local = Some(local.into());
        self
    }

    fn runs(&self) -> bool {
        Rig::new(&self.device).run(&self.launch).is_ok()
    }

    /// Returns why the launch is unsupported, which it must be.
    fn reason(&self) -> String {
        let failure = Rig::new(&self.device).run(&self.launch).unwrap_err();
        assert_eq!(failure.kind(), FailureKind::Unsupported);
        failure.without_advice()
    }
}

fn lacks(feature: &str) -> String {
    format!("it needs {feature}, which \"small\" lacks")
}

fn exceeds(needed: &str, allowed: &str) -> String {
    format!("it needs {needed}, and \"small\" allows {allowed}")
}

#[test]
fn a_launch_at_every_limit_runs() {
    let mut case = Case::new()
        .with_buffers(&[200, 200])
        .with_work(&[16, 1, 4], &[16, 1, 4]);
    set_arguments(&mut case.launch, [Value::Local { size: 100 }]);
    assert!(case.runs());
}

#[test]
fn the_byte_order_must_be_the_same() {
    let mut case = Case::new();
    case.launch.device.big_endian = true;
    assert_eq!(
        case.reason(),
        lacks("the byte order of the device that it was captured on")
    );
}

#[test]
fn the_width_of_addresses_matters_only_to_memory_that_has_them() {
    let mut case = Case::new().with_buffers(&[8]);
    case.launch.device.address_bits = 32;
    assert!(case.runs());
    assert_eq!(
        case.with_memory(svm_at(0x1000), 8).reason(),
        lacks("32-bit addresses")
    );
}

#[test]
fn a_launch_that_follows_another_needs_variables_except_on_its_own_device() {
    let mut case = Case::new();
    case.device.info.program_scope_variables = false;
    case.launch.follows = Some(0);
    assert_eq!(case.reason(), lacks("program-scope variables"));
    assert!(case.captured_here().runs());
}

#[test]
fn an_allocation_must_be_within_the_limit_except_on_its_own_device() {
    let case = Case::new().with_buffers(&[201]);
    assert_eq!(case.reason(), exceeds("an allocation of 201 B", "200 B"));
    assert!(case.captured_here().runs());
}

#[test]
fn all_allocations_together_must_fit() {
    let case = Case::new().with_buffers(&[200, 200, 1]);
    assert_eq!(case.reason(), exceeds("401 B of memory", "400 B"));
}

#[test]
fn a_launch_may_use_twice_the_memory_of_its_own_device_and_no_more() {
    let case = Case::new().captured_here().with_buffers(&[800]);
    assert!(case.runs());
    assert_eq!(
        case.with_buffers(&[1]).reason(),
        exceeds("801 B of memory", "400 B")
    );
}

#[test]
fn local_arguments_must_fit_together() {
    let mut case = Case::new();
    set_arguments(&mut case.launch, [60, 41].map(|size| Value::Local { size }));
    assert_eq!(case.reason(), exceeds("101 B of local memory", "100 B"));
}

#[test]
fn a_work_group_must_not_have_too_many_items() {
    let case = Case::new().with_work(&[16, 8], &[16, 8]);
    let expected = exceeds("a work-group size of 16x8", "64 work-items, within 64x64x4");
    assert_eq!(case.reason(), expected);
}

#[test]
fn a_work_group_must_fit_in_each_dimension() {
    let case = Case::new().with_work(&[1, 1, 8], &[1, 1, 8]);
    let expected = exceeds(
        "a work-group size of 1x1x8",
        "64 work-items, within 64x64x4",
    );
    assert_eq!(case.reason(), expected);
}

#[test]
fn an_image_needs_images() {
    let mut case = Case::new().with_image();
    case.device.info.images = false;
    assert_eq!(case.reason(), lacks("images"));
}

#[test]
fn a_sampler_needs_images() {
    let mut case = Case::new();
    case.device.info.images = false;
    let sampler = Value::Sampler {
        normalized: false,
        addressing: 0,
        filter: 0,
    };
    set_arguments(&mut case.launch, [sampler]);
    assert_eq!(case.reason(), lacks("images"));
}

#[test]
fn an_images_format_must_be_listed_except_on_its_own_device() {
    let mut case = Case::new().with_image();
    case.device.unsupported_images.push(rgba(2, 2));
    assert_eq!(
        case.reason(),
        lacks("the image format CL_RGBA, CL_UNORM_INT8")
    );
    assert!(case.captured_here().runs());
}

#[test]
fn a_refusal_is_explained_by_the_kernels_own_limit_on_work_groups() {
    let mut case = Case::refused_with(CL_OUT_OF_RESOURCES).with_work(&[8, 8], &[8, 8]);
    case.device.kernel_work_group = Some(32);
    assert_eq!(
        case.reason(),
        exceeds("a work-group size of 64", "32 for this kernel")
    );
}

#[test]
fn a_refusal_is_explained_by_the_kernels_own_local_memory() {
    let mut case = Case::refused_with(CL_OUT_OF_RESOURCES);
    case.device.kernel_local_memory = 101;
    assert_eq!(case.reason(), exceeds("101 B of local memory", "100 B"));
}

#[test]
fn a_refusal_is_explained_by_work_groups_of_unequal_size() {
    let case = Case::refused_with(CL_OUT_OF_RESOURCES).with_work(&[10], &[4]);
    assert_eq!(
        case.reason(),
        lacks("work-groups of unequal size (global 10, local 4)")
    );
}

#[test]
fn a_refusal_is_explained_by_a_want_of_memory() {
    let case = Case::refused_with(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_eq!(case.reason(), lacks("more free memory"));
}

#[test]
fn a_refusal_without_an_explanation_names_the_call_and_the_code() {
    assert_eq!(
        Case::refused_with(CL_OUT_OF_RESOURCES).reason(),
        "\"small\" refused the launch (global 1): clEnqueueNDRangeKernel failed with \
         CL_OUT_OF_RESOURCES"
    );
}

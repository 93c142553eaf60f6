//! The rules for launches, and for the programs, queues and events that they need.

use super::{assert_starts, said};
use crate::refusal::rules::arguments::{Given, GivenValue, Parameter, Takes};
use crate::refusal::rules::bindings::Bound;
use crate::refusal::rules::handles::{Found, Named, Type};
use crate::refusal::rules::*;
use opencl_sys::*;

fn parameter(takes: Takes) -> Parameter {
    Parameter {
        index: 1,
        name: Some("x".into()),
        type_name: None,
        takes,
    }
}

fn device_limits() -> work_sizes::Limits {
    work_sizes::Limits {
        per_dimension: vec![256, 256, 64],
        device_group: 256,
        kernel_group: Some(256),
        required: None,
        largest_size: u32::MAX.into(),
        has_uneven_groups: false,
    }
}

/// Returns what is said of a launch. An empty `local` stands for NULL.
fn launch(global: &[u64], local: &[u64], limits: &work_sizes::Limits, status: i32) -> String {
    let sizes = work_sizes::Sizes {
        dimensions: global.len() as u32,
        global: Some(global.into()),
        local: (!local.is_empty()).then(|| local.into()),
        offset: None,
    };
    said(work_sizes::check(&sizes, limits), status)
}

#[test]
fn work_sizes_are_held_against_the_devices_limits() {
    const GROUP: i32 = CL_INVALID_WORK_GROUP_SIZE;
    const GLOBAL: i32 = CL_INVALID_GLOBAL_WORK_SIZE;
    #[rustfmt::skip]
    let table: [(&[u64], &[u64], i32, &str); 10] = [
        (&[512], &[256], GROUP, ""),
        (&[512], &[512], GROUP, "a work-group of 512, where the device allows 256"),
        (&[512], &[512], CL_OUT_OF_HOST_MEMORY, ""),
        (&[32, 32], &[32, 32], GROUP, "a work-group of 32x32 = 1024, where"),
        (&[1, 1, 128], &[1, 1, 128], CL_INVALID_WORK_ITEM_SIZE, "a local size of 128 in dimension 2"),
        (&[100], &[8], GROUP, "the global size 100 is not a multiple of the work-group 8"),
        (&[8], &[0], GROUP, "the work-group 0 has no work-items"),
        (&[8, 0], &[], GLOBAL, "the global size 8x0 has no work-items"),
        (&[1 << 32], &[], GLOBAL, "a global size of 4294967296 is more than the 4294967295"),
        (&[1; 4], &[], CL_INVALID_WORK_DIMENSION, "`work_dim` is 4, and must be from 1 to 3"),
    ];
    for (global, local, status, expected) in table {
        assert_starts(launch(global, local, &device_limits(), status), expected);
    }
}

#[test]
fn a_kernel_may_allow_less_than_its_device_or_require_one_size() {
    let limits = work_sizes::Limits {
        kernel_group: Some(64),
        required: Some([8, 8, 1]),
        ..device_limits()
    };
    let group = |local| launch(&[128, 8], local, &limits, CL_INVALID_WORK_GROUP_SIZE);
    assert_starts(group(&[8, 8]), "");
    assert_starts(
        group(&[8, 4]),
        "a work-group of 8x4, where the kernel requires 8x8x1",
    );
    assert_starts(
        group(&[]),
        "`local_work_size` is NULL, where the kernel requires",
    );
    assert_starts(
        group(&[128, 1]),
        "a work-group of 128x1 = 128, where this kernel allows 64",
    );
}

#[test]
fn uneven_groups_that_a_device_may_allow_are_blamed_last() {
    let limits = work_sizes::Limits {
        has_uneven_groups: true,
        ..device_limits()
    };
    let blames_evenness = |local, limits| {
        launch(&[1000], &[local], limits, CL_INVALID_WORK_GROUP_SIZE).contains("not a multiple")
    };
    let without = device_limits();
    assert!(blames_evenness(64, &limits));
    assert!(!blames_evenness(512, &limits));
    assert!(blames_evenness(512, &without));
}

#[test]
fn an_argument_is_held_against_its_parameter() {
    const SIZE: i32 = CL_INVALID_ARG_SIZE;
    const VALUE: i32 = CL_INVALID_ARG_VALUE;
    const MEM: i32 = CL_INVALID_MEM_OBJECT;
    let written_image = Takes::Image {
        forbidding_flags: CL_MEM_READ_ONLY,
    };
    let other = Some(Found::Nothing);
    let image = Some(Found::Live(Type::Image));
    #[rustfmt::skip]
    let table = [
        (Takes::Value(Some(4)), 16, other, SIZE, "16 bytes for argument 1 (x), which takes 4"),
        (Takes::Value(Some(4)), 4, other, SIZE, ""),
        (Takes::Value(None), 12, other, SIZE, "12 bytes for argument 1 (x), whose type has another"),
        (Takes::Value(None), 12, other, VALUE, ""),
        (Takes::Value(Some(4)), 4, None, VALUE, "`arg_value` is NULL, and argument 1 (x) takes a"),
        (Takes::Local, 8, other, VALUE, "argument 1 (x) is local memory, so `arg_value` must be"),
        (Takes::Local, 0, None, SIZE, "argument 1 (x) is local memory, whose size may not be 0"),
        (Takes::Global, 4, other, SIZE, "4 bytes for argument 1 (x), which takes the 8 of a handle"),
        (Takes::Global, 8, Some(Found::Null), MEM, ""),
        (Takes::Global, 8, Some(Found::Unknown), MEM, ""),
        (Takes::Global, 8, other, MEM, "the value for argument 1 (x) has been released, or never"),
        (Takes::Global, 8, image, MEM, "the value for argument 1 (x) is an image, and must be a buf"),
        (Takes::Sampler, 8, image, CL_INVALID_SAMPLER, "the value for argument 1 (x) is an image"),
        (written_image, 8, image, VALUE, "the kernel writes to argument 1 (x), and the image was"),
        (Takes::Unknown, 8, other, MEM, "the value for argument 1 (x) has been released"),
        (Takes::Unknown, 8, other, VALUE, ""),
    ];
    for (takes, size, found, status, expected) in table {
        let value = found.map(|found| GivenValue {
            found,
            is_address: false,
            lacks_indirection: false,
            flags: CL_MEM_READ_ONLY,
            has_other_context: false,
        });
        let broken = arguments::check(&parameter(takes), &Given { size, value });
        assert_starts(said(broken, status), expected);
    }
}

#[test]
fn a_launchs_arguments_must_be_set_alive_and_within_the_devices_memory() {
    const ARGS: i32 = CL_INVALID_KERNEL_ARGS;
    const RESOURCES: i32 = CL_OUT_OF_RESOURCES;
    let limits = bindings::Limits {
        local_bytes: 100,
        constant_bytes: 200,
        constant_arguments: 8,
    };
    let large = Bound::Memory {
        bytes: Some(201),
        has_other_context: false,
    };
    #[rustfmt::skip]
    let table = [
        (Takes::Unknown, Bound::Unset, ARGS, "nothing is set for argument 1 (x)"),
        (Takes::Global, Bound::NoMemory, ARGS, "the memory object that was set as argument 1 (x)"),
        (Takes::Value(Some(8)), Bound::NoMemory, ARGS, ""),
        (Takes::Local, Bound::Size(101), RESOURCES, "101 bytes of local memory, where the device"),
        (Takes::Local, Bound::Size(100), RESOURCES, ""),
        (Takes::Constant, large, RESOURCES, "201 bytes of constant memory in argument 1 (x)"),
        (Takes::Global, large, RESOURCES, ""),
    ];
    for (takes, bound, status, expected) in table {
        let arguments = [(parameter(takes), bound)];
        let mut broken = bindings::check(&arguments);
        broken.extend(bindings::check_local_memory(&arguments, 0, &limits));
        broken.extend(bindings::check_constant_memory(&arguments, &limits));
        assert_starts(said(broken, status), expected);
    }
}

#[test]
fn objects_must_be_alive_of_the_right_type_and_of_one_context() {
    const MEM: i32 = CL_INVALID_MEM_OBJECT;
    let sub_buffer = Found::Live(Type::SubBuffer);
    #[rustfmt::skip]
    let table = [
        (Type::Buffer, sub_buffer, 1, MEM, ""),
        (Type::Buffer, Found::Live(Type::Memory), 1, MEM, ""),
        (Type::Buffer, Found::Nothing, 1, CL_INVALID_VALUE, ""),
        (Type::Buffer, Found::Null, 1, MEM, "`it` is NULL, and must be a buffer"),
        (Type::WholeBuffer, sub_buffer, 1, MEM, "`it` is a sub-buffer, and must be a buffer"),
        (Type::Buffer, sub_buffer, 2, CL_INVALID_CONTEXT, "`it` belongs to another context than"),
    ];
    for (wanted, found, context, status, expected) in table {
        let named = |parameter, wanted, found, context| Named {
            parameter,
            wanted,
            found,
            context: Some(context),
        };
        let queue = named("queue", Type::Queue, Found::Live(Type::Queue), 1);
        let broken = handles::check(&[queue, named("it", wanted, found, context)]);
        assert_starts(said(broken, status), expected);
    }
}

#[test]
fn a_wait_list_must_agree_with_its_count() {
    let words = |count, is_null| {
        let list = wait_lists::WaitList {
            count,
            is_null,
            needs_one: false,
            events: Vec::new(),
        };
        said(wait_lists::check(&list), CL_INVALID_EVENT_WAIT_LIST)
    };
    assert_starts(words(0, true), "");
    assert_starts(words(2, false), "");
    assert_starts(
        words(2, true),
        "the list of events is NULL, and its count is 2",
    );
    assert_starts(words(0, false), "the list of events must be NULL");
}

#[test]
fn the_kernels_that_there_are_are_named_with_the_likeliest_first() {
    let names = ["add", "blur_x", "scale"].map(String::from).to_vec();
    assert_eq!(
        said(programs::check_name("Blur", names), CL_INVALID_KERNEL_NAME),
        r#"the program has no kernel "Blur"; it has blur_x, add, scale"#
    );
}

#[test]
fn a_program_needs_an_executable_for_only_one_device() {
    use programs::Build::{Executable, Failed, NotBegun};
    let words = |builds| {
        said(
            programs::check_builds(builds),
            CL_INVALID_PROGRAM_EXECUTABLE,
        )
    };
    assert_starts(words(&[Failed, Executable]), "");
    assert_starts(words(&[Failed, NotBegun]), "the program's build has failed");
}

#[test]
fn a_queue_may_have_only_the_properties_that_its_device_offers() {
    let offer = queues::Offer {
        on_host: CL_QUEUE_PROFILING_ENABLE,
        has_device_queues: false,
    };
    let words = |it| said(queues::check(it, Some(&offer)), CL_INVALID_QUEUE_PROPERTIES);
    assert_starts(words(CL_QUEUE_PROFILING_ENABLE), "");
    assert_starts(
        words(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
        "the device does not offer CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE (",
    );
}

//! Where the device lacks what a launch needs, both exports say so, as `run` does.

use super::programs::{assert_both_exit, export_both};
use crate::bug_reports::{edit_launch, pretend_nvidia};
use crate::harness::{Driver, Sandbox, app, layer};

const NOT_JUDGED: i32 = 125;

/// Captures a work-group of two, of a kernel that takes SVM and an image.
fn captured() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = "kernel void k(global int *out, read_only image2d_t unused) { *out = 1; }";
    sandbox.write("k.cl", source);
    sandbox.write("zeros", [0; 16]);
    sandbox.write("pixel", [0; 16]);
    // The image's format is CL_RGBA of CL_UNSIGNED_INT32.
    let steps = format!("{} k.cl k '' 2/2 @zeros pixel:1x1:10b5:10dc", app("steps"));
    sandbox.capture("-o bundle", &steps).exits(0);
    sandbox
}

fn assert_none_judges(sandbox: &Sandbox, lack: &str) {
    sandbox.clreplay("bundle").exits(NOT_JUDGED);
    for finished in assert_both_exit(sandbox, "", NOT_JUDGED) {
        finished.says("NOT JUDGED: the device lacks").says(lack);
    }
}

#[test]
fn each_lack_that_the_device_states_is_named() {
    let mut sandbox = captured();
    export_both(&sandbox, "");
    sandbox.set("OPENCL_LAYERS", &layer("lacking_layer"));
    sandbox.set("LACK", "nothing");
    assert_both_exit(&sandbox, "", 0);

    for (lack, words) in [
        ("byte_order", "byte order"),
        ("address_bits", "size of addresses"),
        ("memory", "so much memory"),
        ("allocation", "so large an allocation"),
        ("work_group", "so large a work-group"),
        ("images", "images"),
        ("image_format", "an image's format"),
    ] {
        sandbox.set("LACK", lack);
        assert_none_judges(&sandbox, words);
    }
}

#[test]
fn too_little_local_memory_is_named() {
    let sandbox = captured();
    edit_launch(&sandbox, |launch| {
        let local = serde_json::json!({"kind": "local", "size": 1 << 30});
        launch["arguments"][1] = local;
    });
    export_both(&sandbox, "");
    assert_none_judges(&sandbox, "so much local memory");
}

#[test]
fn another_vendors_option_does_not_fail_the_kernel() {
    let mut sandbox = captured();
    pretend_nvidia(&sandbox);
    export_both(&sandbox, "");
    for driver in [Driver::Pocl, Driver::Rusticl] {
        sandbox.switch_to(&[driver]);
        assert_both_exit(&sandbox, "", NOT_JUDGED);
    }
}

#[test]
fn another_version_of_the_capturing_driver_may_lack_an_extension() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global half *p) { half x = *p; *p = x * x; }",
    );
    let steps = format!("{} k.cl k '' 1 out", app("steps"));
    sandbox.capture("-o bundle", &steps);
    sandbox.edit_json(&sandbox.files("bundle/builds")[0], |build| {
        build["device"]["driver"] = "other".into();
    });
    export_both(&sandbox, "");
    assert_none_judges(&sandbox, "cl_khr_fp16");
}

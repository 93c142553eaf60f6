//! A trace dumps programs and memory, injects edited ones, and changes what calls do.

use super::traced;
use crate::harness::{Driver, Finished, Sandbox, app};

#[test]
fn a_dump_holds_the_source_the_figures_and_the_machine_code() {
    let sandbox = Sandbox::new();
    sandbox
        .trace("--dump-programs d", &traced("sequence"))
        .exits(0);
    sandbox
        .shell("cat d/*/source.cl d/*/*/{options.txt,build.log,kernels.txt,device-0.asm}")
        .exits(0)
        .says("in[i] * 3 + 1")
        .says("largest work-group: ")
        .says("<_pocl_kernel_target");
}

/// Returns a sandbox with the memory of the case `images` dumped in `d`. Its kernel adds a pixel of
/// each of two images, 2 and 1, to a buffer of one word.
fn with_dumped_images() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .trace("--dump-buffers d", &traced("images"))
        .exits(0)
        .says("sum 3");
    assert_eq!(sandbox.read("d/0-target/arg1.bin").len(), 64);
    sandbox
}

#[test]
fn edited_buffers_and_images_are_injected_and_captured() {
    let sandbox = with_dumped_images();
    sandbox.write("d/0-target/arg0.bin", [20; 16]);
    sandbox.write("d/0-target/arg2.bin", 100u32.to_ne_bytes());
    let injected = sandbox.trace("--inject d --capture b", &traced("images"));
    injected.exits(0).says("sum 121");

    sandbox.clreplay("b --dump after").exits(0);
    assert_eq!(
        sandbox.read("after/0-target/arg2.bin"),
        121u32.to_ne_bytes()
    );
}

#[test]
fn an_edit_of_the_wrong_size_or_for_no_launch_is_named() {
    let sandbox = with_dumped_images();
    sandbox.write("d/0-target/arg2.bin", [0; 5]);
    sandbox.write("d/7-target/arg0.bin", [0; 16]);
    sandbox
        .trace("--inject d", &traced("images"))
        .exits(125)
        .says("it has 5 bytes, and the argument has 4")
        .says("not injected: 7-target/arg0.bin");
}

#[test]
fn only_edited_memory_is_injected_or_kept() {
    // Two launches each add 1 to a word, which starts at $START or 0.
    let application = traced("twice");
    let mut sandbox = Sandbox::new();
    let dumped = sandbox.trace("--dump-programs d --dump-buffers d", &application);
    dumped.exits(0).says("sum 2.");

    // Injecting the second launch's unedited dump would give 101.
    sandbox
        .shell("sed -i 's/+= 1/+= 100/' d/*/source.cl")
        .exits(0);
    sandbox
        .trace("--inject d", &application)
        .exits(0)
        .says("sum 200.");

    // Another dump replaces the first launch's file, and keeps the edit of the second's.
    sandbox.write("d/1-target/arg0.bin", 50u32.to_ne_bytes());
    sandbox.set("START", "7");
    let dumped = sandbox.trace("--dump-buffers d", &application);
    dumped
        .exits(0)
        .says("d/1-target/arg0.bin, which has been edited");
    assert_eq!(sandbox.read("d/0-target/arg0.bin"), 7u32.to_ne_bytes());
    assert_eq!(sandbox.read("d/1-target/arg0.bin"), 50u32.to_ne_bytes());
    sandbox
        .trace("--inject d", &application)
        .exits(0)
        .says("sum 150.");
}

#[test]
fn a_refused_launch_is_neither_dumped_nor_counted_nor_injected() {
    // The driver refuses a launch of the kernel `refused`, which comes first.
    let application = traced("twice");
    let sandbox = Sandbox::new();
    let dumped = sandbox.trace("--dump-buffers d --count 1", &application);
    dumped.exits(0).says("the memory of 1 launch");
    assert!(sandbox.path("d/0-target/arg0.bin").exists());
    assert!(!sandbox.path("d/0-refused").exists());

    sandbox.write("d/0-refused/arg0.bin", 50u32.to_ne_bytes());
    let injected = sandbox.trace("--inject d", &application).exits(125);
    injected.says("sum 2.").says("not injected: 0-refused");
}

#[test]
fn another_binary_is_injected() {
    // It builds a source, takes the binary of that, and launches a program made from the binary.
    let application = format!("{} from_binary", app("cases"));
    let sandbox = Sandbox::new();
    sandbox.trace("--dump-programs d", &application).exits(0);

    // A run with an edited source leaves the binary of that source in `f`.
    sandbox
        .shell("cp -r d e; rm -r $(dirname e/*/input.bin)")
        .exits(0);
    sandbox
        .shell("sed -i 's/3 + 1/3 + 2/' e/*/source.cl")
        .exits(0);
    let with_source = sandbox.trace("--inject e --dump-programs f", &application);
    assert_eq!(with_source.stderr.matches("wrong result").count(), 1);

    // That binary alone then makes the result wrong.
    sandbox.shell("cp f/*/input.bin d/*/input.bin").exits(0);
    let with_binary = sandbox.trace("--inject d", &application);
    assert_eq!(with_binary.stderr.matches("wrong result").count(), 1);
    with_binary.exits(1).says("/input.bin");
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn an_edited_disassembly_is_kept_and_injected_once_it_is_assembled() {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    sandbox.write("k.cl", "kernel void k(global uint *a) { a[0] = 12345; }");
    sandbox.write("out", [0; 4]);
    let compile = "clang-15 -c -target spir64 -cl-std=CL1.2 -emit-llvm k.cl -o k.bc
                   llvm-spirv-15 k.bc -o k.spv";
    sandbox.shell(compile).exits(0);
    let application = format!("{} k.spv k '' 1 out", app("steps"));
    sandbox.trace("--dump-programs d", &application).exits(0);

    // The edit alone is not injected, and the message gives the command that assembles it.
    sandbox
        .shell("sed -i 's/ 12345$/ 777/' d/*/module.spvasm")
        .exits(0);
    let refused = sandbox
        .trace("--dump-programs d --inject d", &application)
        .exits(125);
    let (_, advice) = refused.stderr.split_once("is injected; run ").unwrap();
    sandbox.shell(advice.lines().next().unwrap()).exits(0);

    sandbox
        .trace("--inject d --capture b", &application)
        .exits(0);
    sandbox.clreplay("b --dump after").exits(0);
    assert_eq!(sandbox.read("after/0-k/arg0.bin"), 777u32.to_ne_bytes());
}

#[test]
fn switches_change_options_local_sizes_and_new_buffers() {
    let sandbox = Sandbox::new();
    let application = traced("switches");
    let unpatched = sandbox.trace("", &application);
    unpatched.exits(1).says("CL_INVALID_WORK_GROUP_SIZE");

    let switches = "--null-local-size --zero-buffers --add-options -DEXTRA=5";
    sandbox
        .trace(switches, &application)
        .exits(0)
        .says("extra 5, rest 0");
}

/// Traces an application that prints the answers to some queries, with these overrides.
fn trace_queries(overrides: &[&str]) -> Finished {
    let flags = format!("--override {}", overrides.join(" --override "));
    Sandbox::new().trace(&flags, &traced("queries"))
}

#[test]
fn a_text_and_a_number_are_overridden() {
    let ran = trace_queries(&["CL_DEVICE_NAME=Fake", "CL_DEVICE_MAX_COMPUTE_UNITS=77"]);
    ran.exits(0).says("units 77, renamed 1");
}

#[test]
fn a_list_in_place_of_one_number_is_said_not_to_override() {
    let ran = trace_queries(&["CL_DEVICE_MAX_COMPUTE_UNITS=1,2"]);
    ran.exits(125).says("was not overridden");
}

#[test]
fn queries_that_the_driver_does_not_know_are_overridden() {
    let ran = trace_queries(&[
        "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV=9",
        "CL_DEVICE_GFXIP_MAJOR_AMD=11",
    ]);
    ran.exits(0).says("capability 9, gfxip 11");
}

#[test]
fn a_query_whose_size_nobody_gives_is_said_not_to_be_overridden() {
    let ran = trace_queries(&["CL_DEVICE_GFXIP_MINOR_AMD=1"]);
    ran.exits(125).says("gave the answer's size");
}

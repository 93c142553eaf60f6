//! Applications that close their OpenCL loader, or have several, and processes that the library
//! cannot get into.

use super::saved;
use super::ways_in::loader_without_layers;
use crate::harness::{Sandbox, compile};

/// Makes a sandbox with two further loaders: `private.so`, renamed as a Python wheel's is, and
/// `old/libOpenCL.so.1`, which has no layers.
fn with_loaders() -> Sandbox {
    let sandbox = Sandbox::new();
    let rename =
        r#"sed 's/libOpenCL\.so\.1/libOpenCX.so.1/' "$(cc -print-file-name=libOpenCL.so.1)""#;
    sandbox.shell(&format!("{rename} > private.so")).exits(0);
    sandbox.write("old/libOpenCL.so.1", loader_without_layers(&sandbox));
    sandbox
}

/// Returns the command line for these steps of `fixtures/apps/loaders.c`. In them `SYSTEM`,
/// `PRIVATE` and `OLD` open a loader.
fn application(steps: &str) -> String {
    let steps = steps
        .replace("SYSTEM", "open libOpenCL.so.1")
        .replace("PRIVATE", "open ./private.so")
        .replace("OLD", "open old/libOpenCL.so.1");
    format!("{} {steps}", compile("loaders", &["-ldl"]))
}

/// Asserts that the two launches of these steps are saved once each, with no warning.
#[track_caller]
fn assert_both_saved(via: &str, steps: &str) {
    let sandbox = with_loaders();
    let captured = sandbox.capture(&format!("-o b --via {via}"), &application(steps));
    let captured = captured.exits(0);
    assert!(!captured.stderr.contains("warning"), "{captured}");
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

const REOPENED: &str = "SYSTEM probe close SYSTEM make launch close SYSTEM make launch";

test_cases! {
    mod a_loader_may_be_closed;
    and_reopened_with_the_layer => assert_both_saved("layer", REOPENED);
    and_reopened_with_the_shim => assert_both_saved("shim", REOPENED);
    and_reopened_many_times => assert_both_saved(
        "auto",
        &format!("{} PRIVATE make launch launch", "PRIVATE probe close ".repeat(20)),
    );
    and_another_opened => assert_both_saved("auto", "SYSTEM make launch close PRIVATE make launch");
}

test_cases! {
    mod a_loader_that_is_only_handed_objects_is_seen;
    if_it_is_the_systems => assert_both_saved("auto", "SYSTEM PRIVATE make launch use 0 launch");
    if_it_is_private => assert_both_saved("auto", "PRIVATE SYSTEM make launch use 0 launch");
    if_it_is_the_systems_and_comes_late => assert_both_saved("auto", "PRIVATE make launch SYSTEM launch");
}

#[test]
fn a_trace_counts_the_launches_through_both_loaders() {
    let sandbox = with_loaders();
    let steps = "SYSTEM PRIVATE make launch use 0 launch";
    let traced = sandbox.trace("--calls", &application(steps)).exits(0);
    assert_eq!(
        traced.stderr.matches("clEnqueueTask(").count(),
        2,
        "{traced}"
    );
}

#[track_caller]
fn assert_loader_is_named(steps: &str, loader: &str) {
    let sandbox = with_loaders();
    let warning = format!("further OpenCL loader, {loader},");
    sandbox
        .capture("-o b", &application(steps))
        .exits(0)
        .says(&warning);
    sandbox.clreplay("show b").says(&warning);
    sandbox
        .trace("--timing", &application(steps))
        .exits(0)
        .says(&warning);
}

test_cases! {
    mod a_loader_that_may_have_passed_us_by_is_named;
    without_layers => assert_loader_is_named("PRIVATE OLD use 0 make launch use 1 launch", "old/libOpenCL.so.1");
    at_the_next_look => assert_loader_is_named("SYSTEM make PRIVATE launch use 0 make launch", "./private.so");
    at_the_exit => assert_loader_is_named("SYSTEM make launch PRIVATE launch", "./private.so");
}

/// Asserts that a child which `prefix` starts is named while it runs, with this advice.
#[track_caller]
fn assert_child_is_named(command: &str, prefix: &str, advice: &str) {
    let sandbox = with_loaders();
    // The child has a loader, and then waits for a file to open until the warning has come.
    let child = application("SYSTEM open ./pipe");
    let job = format!(
        "mkfifo pipe
         {prefix} {child} &
         until grep -q 'are not seen' log; do sleep 0.02; done
         : > pipe
         wait"
    );
    sandbox.write("job", job);
    sandbox.shell(&format!("clreplay {command} -- sh job 2> log"));
    let log = sandbox.read_to_string("log");
    assert!(log.contains("(loaders)"), "{log}");
    assert!(log.contains(advice), "{log}");
}

test_cases! {
    mod a_child_that_the_library_cannot_reach_is_named;
    by_a_capture => assert_child_is_named("capture -o b", "env -i", "environment variables");
    by_a_trace => assert_child_is_named("trace --timing", "env -i", "environment variables");
    for_its_loader => assert_child_is_named("list", "LD_LIBRARY_PATH=old", "without layers");
}

#[test]
fn a_trace_names_a_process_that_is_left_before_it_has_called_opencl() {
    let sandbox = Sandbox::new();
    // The subshell waits for the pipe, and starts no program meanwhile.
    sandbox.write("job", "mkfifo pipe; (: < pipe) &");
    let traced = sandbox.trace("--timing", "sh job");
    sandbox.write("pipe", "");
    traced.says("the application left process");
}

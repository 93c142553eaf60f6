//! What the application does to its own process neither harms it nor stops the capture.

use super::saved;
use crate::harness::{Sandbox, app, compile};

/// The variables that capture into `b` without the launcher, after `clreplay library lib`.
const WITHOUT_LAUNCHER: &str = "OPENCL_LAYERS=$PWD/lib/libclreplay.so CLREPLAY_OUTPUT=b";

fn own_process(case: &str) -> String {
    format!("{} {case}", app("own_process"))
}

#[track_caller]
fn assert_all_saved(case: &str) {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &own_process(case)).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2, 3]);
}

test_cases! {
    mod every_launch_is_saved_of_an_application_that;
    reuses_every_descriptor => assert_all_saved("reuses_every_descriptor");
    uses_up_its_descriptors => assert_all_saved("uses_up_its_descriptors");
    uses_up_its_memory => assert_all_saved("uses_up_its_memory");
    leaves_its_folder_and_environment => assert_all_saved("leaves_its_folder_and_environment");
}

#[test]
fn a_trace_and_its_dumps_leave_reused_descriptors_alone() {
    let sandbox = Sandbox::new();
    let application = own_process("reuses_every_descriptor");
    sandbox.trace("--dump-buffers dumps", &application).exits(0);
    let files = sandbox.files("dumps");
    assert!(
        files.iter().any(|file| file.contains("3-target")),
        "{files:?}"
    );
}

#[test]
fn the_library_keeps_no_descriptor() {
    let sandbox = Sandbox::new();
    let application = own_process("counts_its_descriptors");
    let alone = sandbox.shell(&application).exits(0);
    let captured = sandbox.capture("-o b", &application).exits(0);
    assert_eq!(captured.stdout, alone.stdout);
    sandbox
        .trace("--timing", &application)
        .exits(0)
        .says(&alone.stdout);
}

#[test]
fn stop_reaches_a_process_that_has_closed_its_descriptors() {
    let sandbox = Sandbox::new();
    // The shell does not pass the signal on, and the lock would keep the bundle from being sealed.
    let job = format!("{} & wait", own_process("serves_without_descriptors"));
    sandbox.write("job", job);
    sandbox.capture("-o b --count 4 --stop", "sh job").exits(0);
    assert!(!sandbox.path("b/spool").exists());
}

#[test]
fn a_warning_is_not_written_to_a_file_that_has_taken_the_place_of_standard_error() {
    let sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    let application = own_process("reuses_standard_error_and_limits_files");
    sandbox
        .shell(&format!("{WITHOUT_LAUNCHER} {application}"))
        .exits(0);
    sandbox.clreplay("b").exits(125);
}

#[test]
fn a_warning_that_nobody_reads_does_not_kill_the_application() {
    let sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    let application = own_process("limits_files");
    // Descriptor 4 is the writing end of a pipe whose only reader is closed again.
    let script = format!(
        "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-
         {WITHOUT_LAUNCHER} env --default-signal=PIPE {application} 2>&4"
    );
    sandbox.shell(&script).exits(0);
}

fn plugin_host() -> String {
    compile("plugin_host", &["-rdynamic", "-lOpenCL", "-ldl"])
}

#[test]
fn a_library_may_launch_while_it_is_being_loaded() {
    let library = compile("launching_library", &["-shared", "-fPIC"]);
    let application = format!("{} {library}", plugin_host());
    let captured = Sandbox::new().capture("-o b", &application);
    captured.exits(0).says("saved 2 launches");
}

#[test]
fn a_device_without_threads_is_not_called_from_ours() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_DEVICES", "basic");
    sandbox.capture("-o b", &plugin_host()).exits(0);
}

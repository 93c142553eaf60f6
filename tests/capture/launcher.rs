//! The launcher leaves the application its signals, and waits for every process that is selected.

use super::{ending, saved, scene};
use crate::harness::{Sandbox, app};

#[test]
fn each_signal_reaches_the_application_once() {
    // It sends one signal to the launcher and one to the whole group, and counts those that it
    // gets.
    let application = format!("{} counts_signals", app("rare"));
    let captured = Sandbox::new().capture("-o b", &application);
    captured.exits(0).says("2 signals");
}

#[test]
fn ignored_signals_stay_ignored_and_the_status_is_kept() {
    const IGNORE_SOME: &str = "env --ignore-signal=PIPE,XFSZ,CHLD,HUP";
    const PRINT_IGNORED: &str = "grep SigIgn /proc/self/status";
    let sandbox = Sandbox::new();
    let alone = sandbox.shell(&format!("{IGNORE_SOME} {PRINT_IGNORED}"));
    let captured = sandbox.shell(&format!(
        "{IGNORE_SOME} clreplay capture -o b -- {PRINT_IGNORED}"
    ));
    assert_eq!(captured.exits(125).stdout, alone.exits(0).stdout);
}

#[test]
fn a_process_left_in_the_background_is_captured_and_a_daemon_is_named() {
    let sandbox = Sandbox::new();
    let application = scene("sequence");
    let job = format!(
        "{application}
         (sleep 0.3; {application}) &
         sleep 60 & echo $! > daemon"
    );
    sandbox.write("job", job);
    let captured = sandbox.capture("-o b", "sh job");
    sandbox.shell("kill $(cat daemon)").exits(0);
    captured
        .exits(0)
        .says("2 launches of 2 processes")
        .says("the application left process");
}

#[test]
fn stop_waits_for_each_process_that_is_named() {
    let sandbox = Sandbox::new();
    let application = scene("sequence 2");
    let job = format!(
        "PMI_RANK=0 {application}
         sleep 0.3
         PMI_RANK=1 {application}
         exec sleep 60"
    );
    sandbox.write("job", job);
    sandbox
        .capture("-o b --rank 0,1 --count 1 --stop", "sh job")
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 0]);
}

#[test]
fn a_bundle_with_the_name_of_a_command_is_suggested_as_a_path() {
    let captured = Sandbox::new().capture("-o show", &scene("sequence 1"));
    captured.exits(0).says("replay it with: clreplay ./show");
}

#[test]
fn a_warning_is_printed_once_and_stays_in_the_bundle() {
    let sandbox = Sandbox::new();
    let application = ending("returns");
    let job =
        format!("sh -c '{application}; export CLREPLAY_COUNT=x; {application}; {application}'");
    let captured = sandbox.capture("-o b", &job);
    assert_eq!(captured.stderr.matches("CLREPLAY_COUNT").count(), 1);
    sandbox.clreplay("show b").says("CLREPLAY_COUNT: invalid");
}

#[test]
fn a_trace_with_a_capture_says_once_that_it_saw_no_call() {
    let traced = Sandbox::new().trace("--capture b", "true").exits(125);
    assert_eq!(traced.stderr.matches("no OpenCL call").count(), 1);
}

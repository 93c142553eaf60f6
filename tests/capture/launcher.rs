//! The launcher leaves the application its signals, and waits for every process that is selected.

use super::saved;
use crate::harness::{Sandbox, app};

#[test]
fn each_signal_reaches_the_application_once() {
    Sandbox::new()
        .clreplay(&format!("capture -o b -- {} counts_signals", app("rare")))
        .exits(0)
        .says("2 signals");
}

#[test]
fn ignored_signals_stay_ignored_and_the_status_is_kept() {
    let (sandbox, ignoring) = (Sandbox::new(), "env --ignore-signal=PIPE,XFSZ,CHLD,HUP");
    let alone = sandbox
        .shell(&format!("{ignoring} grep SigIgn /proc/self/status"))
        .exits(0)
        .stdout;
    let captured = sandbox.shell(&format!(
        "{ignoring} clreplay capture -o b -- grep SigIgn /proc/self/status"
    ));
    assert_eq!(captured.exits(125).stdout, alone);
}

#[test]
fn a_process_left_in_the_background_is_captured_and_a_daemon_is_named() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.write(
        "job",
        format!("{scenes} sequence; (sleep 0.3; {scenes} sequence) & sleep 60 & echo $! > daemon"),
    );
    let captured = sandbox.clreplay("capture -o b -- sh job");
    sandbox.shell("kill $(cat daemon)").exits(0);
    captured
        .exits(0)
        .says("2 launches of 2 processes")
        .says("the application left process");
}

#[test]
fn stop_waits_for_each_process_that_is_named() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.write(
        "job",
        format!("PMI_RANK=0 {scenes} sequence 2; sleep 0.3; PMI_RANK=1 {scenes} sequence 2; exec sleep 60"),
    );
    sandbox
        .clreplay("capture -o b --rank 0,1 --count 1 --stop -- sh job")
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 0]);
}

//! Output that could not be written is never a success, and a closed pipe is no such loss.

use super::support::{NUDGE, SCALE_STEP};
use crate::harness::{Finished, Sandbox, app};

/// Opens descriptor 3 on a pipe whose reader has gone.
const CLOSED_PIPE: &str = "rm -f pipe; mkfifo pipe; exec 4<>pipe 3>pipe 4<&-";

/// Runs `clreplay` beside the bundle `b`. In `line`, `APP` is the application that made it.
fn run(sandbox: &Sandbox, line: &str) -> Finished {
    let line = line.replace("APP", &format!("{} {SCALE_STEP}", app("steps")));
    sandbox.shell(&format!("{CLOSED_PIPE}; clreplay {line}"))
}

fn is_lost(line: &str, status: i32) {
    run(&Sandbox::with_scale(1), line)
        .exits(status)
        .says("cannot write");
}

fn is_quiet(line: &str, status: i32) {
    let finished = run(&Sandbox::with_scale(1), line).exits(status);
    assert!(!finished.stderr.contains("error"), "{finished}");
}

test_cases! {
    mod on_a_full_disk;
    run => is_lost("b >/dev/full", 2);
    show => is_lost("show b >/dev/full", 2);
    verify => is_lost("verify b >/dev/full", 2);
    diff => is_lost("diff b b >/dev/full", 2);
    accept => is_lost("accept b >/dev/full", 2);
    pack => is_lost("pack b --dry-run >/dev/full", 2);
    devices => is_lost("devices >/dev/full", 2);
    list => is_lost("list -- APP >/dev/full", 2);
    help => is_lost("--help >/dev/full", 2);
    the_log_of_a_trace => is_lost("trace --calls --log - -- APP >/dev/full", 125);
}

test_cases! {
    mod without_standard_output;
    text => is_lost("show b >&-", 2);
    a_report => is_lost("b --junit - >&-", 2);
    a_timeline => is_lost("trace --timeline - -- APP >&-", 125);
    one_that_is_open_for_reading => is_lost("show b 1</dev/null", 2);
    nothing_to_print => is_quiet("show b --json shown.json >&-", 0);
}

test_cases! {
    mod on_a_closed_pipe;
    a_pass => is_quiet("b >&3", 0);
    a_failure => is_quiet(&format!("b {NUDGE} >&3"), 1);
    a_report => is_quiet("b --json - >&3", 0);
    a_timeline => is_quiet("trace --timeline - -- APP >&3", 0);
}

#[test]
fn a_trace_whose_log_is_lost_on_standard_error_is_not_whole() {
    run(&Sandbox::with_scale(1), "trace --calls -- APP 2>/dev/full").exits(125);
}

#[test]
fn a_report_states_the_status_that_lost_text_leads_to() {
    let sandbox = Sandbox::with_scale(1);
    for command in ["run b", "diff b b"] {
        run(&sandbox, &format!("{command} --json r.json >/dev/full")).exits(2);
        assert_eq!(sandbox.json("r.json")["status"], 2, "{command}");
    }
}

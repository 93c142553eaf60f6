//! `run --jobs`: several workers report what one does, and end with the command.

use crate::harness::{Sandbox, Started, wait_for};
use rustix::process::{Signal, kill_process, kill_process_group};
use serde_json::Value;
use std::fs;

/// Its kernels each add to `data`. `-DBROKEN` makes them go wrong in the ways that they are named
/// for, and makes the compiler print a warning.
const KERNELS: &str = r#"
#ifdef BROKEN
#warning broken
#else
#define BROKEN 0
#endif
kernel void prints(global int *data) { printf("found %d\n", data[0]++); }
kernel void differs(global int *data) { data[0] += 1 + BROKEN; }
kernel void crashes(global int *data) { data[(long)BROKEN << 44] += 1; }
kernel void hangs(volatile global int *data) { do data[0] += 1; while (BROKEN); }
"#;

fn with_launches(kernels: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNELS);
    sandbox.write("data", [0; 4]);
    let step = |kernel| format!("k.cl {kernel} '' 1 data");
    let steps: Vec<_> = kernels.iter().map(step).collect();
    sandbox.capture_steps("b", &steps.join(" + "));
    sandbox
}

/// Replays a suite of two bundles, and returns its JSON without the times. It dumps to `dump-JOBS`.
fn report_of_suite(sandbox: &Sandbox, jobs: usize) -> Value {
    let line = format!("run b b --add-options -DBROKEN -j {jobs} --dump dump-{jobs} --npy");
    let mut report = sandbox.report(&line, 1);
    for launch in report["launches"].as_array_mut().unwrap() {
        launch["seconds"] = Value::Null;
    }
    report
}

/// Returns the ids of the children of all of a program's threads.
fn children_of(program: &Started) -> Vec<String> {
    let threads = format!("/proc/{}/task", program.pid().as_raw_nonzero());
    let mut children = Vec::new();
    for thread in fs::read_dir(threads).unwrap().flatten() {
        let list = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children.extend(list.split_whitespace().map(String::from));
    }
    children
}

/// Starts three workers on kernels that hang, has `end` end the command, and waits for them to die.
fn assert_workers_end(end: fn(&Started)) {
    let sandbox = with_launches(&["hangs"; 3]);
    let replay = sandbox.start_clreplay("run b --add-options -DBROKEN -j 3 --timeout 600");
    wait_for("the workers", || children_of(&replay).len() == 3);
    let workers = children_of(&replay);
    end(&replay);
    assert_ne!(replay.finish().status, 0);
    let is_dead = |worker: &String| fs::read_link(format!("/proc/{worker}/cwd")).is_err();
    wait_for("the workers to end", || workers.iter().all(is_dead));
}

#[test]
fn three_workers_report_and_dump_what_one_does() {
    let sandbox = with_launches(&["prints", "differs", "prints", "crashes", "prints"]);
    let expected = report_of_suite(&sandbox, 1);
    assert_eq!(expected["launches"][4]["log"], "found 4\n");
    assert_eq!(report_of_suite(&sandbox, 3), expected);
    assert_eq!(sandbox.snapshot("dump-3"), sandbox.snapshot("dump-1"));
}

#[test]
fn ctrl_c_ends_every_worker() {
    assert_workers_end(|replay| kill_process_group(replay.pid(), Signal::INT).unwrap());
}

#[test]
fn no_worker_outlives_a_killed_command() {
    assert_workers_end(|replay| kill_process(replay.pid(), Signal::KILL).unwrap());
}

#[test]
fn an_error_ends_the_command_while_another_workers_kernel_hangs() {
    let sandbox = with_launches(&["differs", "hangs"]);
    sandbox.write(
        "dump/0-differs",
        "a file where the first launch's folder belongs",
    );
    let line = "run b --add-options -DBROKEN -j 2 --timeout 600 --dump dump";
    sandbox.clreplay(line).exits(2).says("0-differs");
}

#[test]
fn a_bad_number_of_workers_is_refused() {
    for jobs in ["0", "-1", "100000"] {
        let refused = Sandbox::new().clreplay(&format!("run b --jobs {jobs}"));
        refused.exits(2).says("from 1 to 256");
    }
}

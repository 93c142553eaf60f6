//! What a trace logs, counts and reports, while it leaves the application as it is.

use super::{row, traced};
use crate::harness::{Driver, Finished, Sandbox, app};
use serde_json::{Value, json};

/// Traces an application that must succeed, and returns the JSON report.
#[track_caller]
fn json_report(sandbox: &Sandbox, flags: &str, application: &str) -> Value {
    sandbox
        .trace(&format!("{flags} --json t.json"), application)
        .exits(0);
    sandbox.json("t.json")
}

#[track_caller]
fn assert_logs_calls(via: &str) {
    let ran = Sandbox::new().trace(&format!("--calls --via {via}"), &traced("sequence"));
    assert_eq!(ran.stderr.matches("clEnqueueNDRangeKernel(").count(), 3);
    ran.exits(0)
        .says("flags=CL_MEM_COPY_HOST_PTR, size=1024")
        .says("global_work_size={256}")
        .says("CL_SUCCESS, launch 1");
}

test_cases! {
    mod calls_are_logged_by_name;
    through_the_layer => assert_logs_calls("layer");
    through_the_shim => assert_logs_calls("shim");
}

#[test]
fn timing_counts_calls_failures_launches_and_bytes() {
    let sandbox = Sandbox::new();
    let ran = sandbox.trace("--json t.json", &traced("sequence"));
    ran.exits(0).says("CL_INVALID_WORK_DIMENSION");

    let report = sandbox.json("t.json");
    let enqueues = row(&report, "calls", "clEnqueueNDRangeKernel");
    assert_eq!(enqueues["count"], 3);
    assert_eq!(enqueues["failed"], 1);
    assert_eq!(row(&report, "kernels", "target")["count"], 2);
    let writes = row(&report, "transfers", "clEnqueueWriteBuffer");
    assert_eq!(writes["bytes"], 1024);
}

#[test]
fn the_suggested_command_captures_the_slowest_launch() {
    let sandbox = Sandbox::new();
    let report = json_report(&sandbox, "", &traced("sequence"));
    let slowest = &row(&report, "kernels", "target")["slowest"];
    sandbox.shell(slowest["capture"].as_str().unwrap()).exits(0);

    let number = slowest["launch"].as_u64().unwrap();
    let verdicts = sandbox.verdicts(&format!("target-{number}"), 0);
    assert_eq!(verdicts, [(number, "identical".into())]);
}

#[test]
fn the_suggested_command_repeats_the_patches() {
    let sandbox = Sandbox::new();
    let patches = "--add-options -DPATCHED --in-order --override CL_DEVICE_MAX_COMPUTE_UNITS=1";
    let report = json_report(&sandbox, patches, &traced("sequence"));
    let slowest = &row(&report, "kernels", "target")["slowest"];
    let command = slowest["capture"].as_str().unwrap();
    assert!(command.replace('\'', "").contains(patches), "{command}");

    sandbox.shell(command).exits(0);
    sandbox
        .shell("clreplay show target-*")
        .exits(0)
        .says("-DPATCHED");
}

#[test]
fn a_trace_and_a_capture_share_one_run() {
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    let report = json_report(&sandbox, "--capture b -n 1", &traced("sequence"));
    // The capture's own reads are not among the application's calls.
    assert_eq!(row(&report, "calls", "clEnqueueReadBuffer")["count"], 1);
    assert_eq!(sandbox.verdicts("b", 0), [(1, "identical".into())]);
}

#[track_caller]
fn assert_queries_are_unchanged(flags: &str) {
    let sandbox = Sandbox::new();
    let application = traced("queries");
    // The queue is out of order, and has no profiling (CL_PROFILING_INFO_NOT_AVAILABLE is -7).
    let alone = sandbox
        .shell(&application)
        .exits(0)
        .says("flags 1,")
        .says("profiling -7")
        .says("the child sees 1");
    let under_trace = sandbox.trace(flags, &application).exits(0);
    assert_eq!(under_trace.stdout, alone.stdout);
}

test_cases! {
    mod the_applications_queries_do_not_show;
    profiling => assert_queries_are_unchanged("--timing");
    a_queue_made_to_run_in_order => assert_queries_are_unchanged("--finish-each --in-order");
}

#[test]
fn the_report_and_the_call_in_progress_survive_a_crash() {
    let sandbox = Sandbox::new();
    let flags = "--calls --timing --finish-each --json t.json";
    let ran = sandbox.trace(flags, &format!("{} crash", app("workloads")));
    ran.exits(139).says("did not return");

    let report = sandbox.json("t.json");
    let unfinished = report["unfinished_calls"][0].as_str().unwrap();
    assert!(unfinished.starts_with("clEnqueueNDRangeKernel("));
    assert_eq!(report["kernels"][0]["count"], 3);
}

#[test]
fn no_record_is_lost_when_threads_fill_the_ring_many_times() {
    const THREADS: u64 = 3;
    const LAUNCHES_IN_EACH: u64 = 5000;
    const ARGUMENTS: u64 = 4;
    let sandbox = Sandbox::new();
    let application = format!("{} small {LAUNCHES_IN_EACH} {THREADS}", app("workloads"));
    let report = json_report(&sandbox, "--calls --interval 0.01 --log log", &application);

    let launches = THREADS * LAUNCHES_IN_EACH;
    assert_eq!(report["kernels"][0]["count"], launches);
    assert_eq!(
        row(&report, "calls", "clSetKernelArg")["count"],
        launches * ARGUMENTS
    );
    assert!(sandbox.read_to_string("log").contains("so far:"));
}

#[test]
fn leaks_are_what_was_never_released() {
    let sandbox = Sandbox::new();
    // A leak names the place in the application that made it.
    let ran = sandbox.trace("--leaks --json t.json", &traced("leaks"));
    ran.exits(0).says("traced+0x");

    let report = sandbox.json("t.json");
    let mut leaks = Vec::new();
    for leak in report["leaks"].as_array().unwrap() {
        let (function, _arguments) = leak["call"].as_str().unwrap().split_once('(').unwrap();
        leaks.push((function, leak["bytes"].as_u64().unwrap()));
    }
    assert_eq!(leaks, [("clCreateBuffer", 200), ("clSVMAlloc", 400)]);
}

#[test]
fn names_are_demangled_and_the_applications_text_stays_inert() {
    const ESCAPE: char = '\x1b';
    let ran = Sandbox::new().trace("", &traced("hostile")).exits(0);
    // What comes before our first line is the driver's own.
    let (_, ours) = ran.stderr.split_once("clBuildProgram(").unwrap();
    assert!(!ours.contains(ESCAPE), "{ours}");
    ran.says("void scale<float>()")
        .says("build log on")
        .says("CL_INVALID_ARG_SIZE");
}

#[test]
fn a_program_may_be_released_by_the_callback_of_its_build() {
    let mut sandbox = Sandbox::new();
    // Freed memory is overwritten, so that using it crashes.
    sandbox.set("MALLOC_PERTURB_", "165");
    let application = traced("released_by_callbacks");
    let flags = "--errors --leaks --dump-programs d --json t.json";
    sandbox
        .trace(flags, &application)
        .exits(0)
        .says("build log on");

    let report = sandbox.json("t.json");
    let leaks = report["leaks"].as_array().unwrap().iter();
    assert_eq!(leaks.filter(|leak| leak["kind"] == "program").count(), 1);
    sandbox.capture("-o b", &application).exits(0);
}

/// Waiting inside a callback could deadlock, so a launch from one is timed, but is not dumped.
#[track_caller]
fn assert_callback_may_call(driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    let application = traced("calls_from_a_callback");
    let report = json_report(&sandbox, "--timing --finish-each", &application);
    assert_eq!(report["unfinished_commands"], json!([]));

    let dumped = sandbox.trace("--dump-buffers d -n 1", &application);
    dumped.exits(125).says("enqueued from a callback");
}

test_cases! {
    mod a_callback_may_ask_and_enqueue;
    on_rusticl => assert_callback_may_call(Driver::Rusticl);
    #[ignore = "needs Intel's runtime from conda-forge"]
    on_intel => assert_callback_may_call(Driver::Intel);
}

#[test]
fn timing_does_not_hold_destructors_back() {
    let report = json_report(&Sandbox::new(), "", &traced("destructors"));
    assert_eq!(row(&report, "transfers", "clEnqueueFillBuffer")["count"], 4);
}

#[test]
fn a_log_that_cannot_be_written_is_a_problem_in_the_json() {
    let sandbox = Sandbox::new();
    sandbox
        .trace("--json t.json --log /dev/full", &traced("leaks"))
        .exits(125);
    let report = sandbox.json("t.json");
    let problem = report["problems"][0].as_str().unwrap();
    assert!(problem.starts_with("cannot write /dev/full"), "{problem}");
}

/// Traces an application that makes no OpenCL call.
fn trace_true(flags: &str) -> Finished {
    Sandbox::new().trace(flags, "true")
}

test_cases! {
    mod a_trace_is_no_success_if;
    it_sees_no_call => trace_true("").exits(125).says("no OpenCL call");
    its_application_is_missing => Sandbox::new().trace("", "./missing").exits(127);
    its_timeline_is_a_folder => trace_true("--timeline .").exits(2).says("it is a folder");
    its_injections_are_missing => trace_true("--inject missing").exits(2).says("no such folder");
    it_overrides_no_query => trace_true("--override CL_DEVICE_COLOUR=1").exits(2).says("not a query");
}

//! `trace --hazards` names each mistake of `fixtures/apps/hazards.c`, and nothing in correct code.

use crate::harness::{Driver, Finished, Sandbox, app, repository};
use serde_json::{Value, json};

/// The exit status of a case that needs a feature which the driver lacks.
const LACKS_FEATURE: i32 = 77;

/// Traces a case, and returns the exit status and the hazards.
fn trace(sandbox: &Sandbox, application: &str) -> (i32, Vec<Value>) {
    let traced = sandbox.trace("--hazards --json report.json", application);
    let report = sandbox.json("report.json");
    (traced.status, report["hazards"].as_array().unwrap().clone())
}

fn case(name: &str) -> String {
    format!("{} {name}", app("hazards"))
}

/// Asserts that a case has one hazard, which these functions take part in, and that its mended form
/// has none. `verdict` is the hazard's certainty and its code.
#[track_caller]
fn assert_found_on(driver: Driver, name: &str, verdict: &str, functions: &[&str]) {
    let sandbox = Sandbox::on(&[driver]);
    let (status, hazards) = trace(&sandbox, &case(name));
    let [hazard] = &hazards[..] else {
        panic!("{hazards:#?}");
    };
    let (certainty, code) = verdict.split_once(' ').unwrap();
    assert_eq!([&hazard["certainty"], &hazard["code"]], [certainty, code]);
    let calls = hazard["calls"].as_array().unwrap().iter();
    let named: Vec<_> = calls.map(|it| it["function"].as_str().unwrap()).collect();
    assert_eq!(named, functions);
    // The driver may have killed the application, whose status then counts.
    assert_eq!(status != 0, certainty == "certain", "{status}");

    assert_eq!(trace(&sandbox, &(case(name) + " mended")), (0, Vec::new()));
}

#[track_caller]
fn assert_found(name: &str, verdict: &str, functions: &[&str]) {
    assert_found_on(Driver::Pocl, name, verdict, functions);
}

const LAUNCH: &str = "clEnqueueNDRangeKernel";
const READ: &str = "clEnqueueReadBuffer";
const WRITE: &str = "clEnqueueWriteBuffer";
const WRITE_IMAGE: &str = "clEnqueueWriteImage";
const CREATE: &str = "clCreateBuffer";
const SET_EVENT: &str = "clSetUserEventStatus";
const RACE: &str = "certain race";
const RELEASED: &str = "certain released";

test_cases! {
    mod a_hazard_is_found_only_in_the_faulty_form_of;
    a_polled_event => assert_found("no_poll", RACE, &[LAUNCH, LAUNCH]);
    a_callback => assert_found("no_callback", RACE, &[LAUNCH, LAUNCH]);
    a_wait_on_a_thread => assert_found("no_wait_on_a_thread", RACE, &[LAUNCH, LAUNCH]);
    a_barrier => assert_found("no_barrier", RACE, &[WRITE, LAUNCH]);
    a_user_event => assert_found("user_event_set_early", RACE, &[LAUNCH, LAUNCH]);
    two_rectangles => assert_found("rectangles_overlap", RACE, &[WRITE_IMAGE, WRITE_IMAGE]);
    a_command_buffer =>
        assert_found("command_buffer_unordered", RACE, &["clEnqueueCommandBufferKHR", READ]);
    a_reused_source => assert_found("source_reused", "certain host_memory", &[WRITE, WRITE]);
    a_freed_target => assert_found("target_freed", "certain host_memory", &[READ, SET_EVENT]);
    a_reused_target => assert_found("target_reused", "possible host_memory", &[READ, SET_EVENT]);
    a_released_argument =>
        assert_found("argument_released", RELEASED, &[CREATE, "clReleaseMemObject", LAUNCH]);
    freed_svm => assert_found("svm_freed_in_use", RELEASED, &[LAUNCH, "clSVMFree"]);
    a_mapping => assert_found("never_unmapped", "certain mapped", &["clEnqueueMapBuffer", LAUNCH]);
    a_sum => assert_found("sums_not_cleared", "certain unset", &[CREATE, LAUNCH]);
    a_short_upload => assert_found("upload_too_short", "possible unset", &[CREATE, LAUNCH]);
}

#[test]
fn a_hazard_names_the_launches_the_bytes_and_the_places() {
    let sandbox = Sandbox::new();
    sandbox
        .trace("--hazards --json report.json", &case("no_poll"))
        .exits(1)
        .says("certain hazard [race]")
        .says("bytes 0 to 1023 of buffer")
        .says("written by launch 0 of produce, argument 0 (made)")
        .says("read by launch 1 of consume, argument 0 (given)")
        .says("at launch_in")
        .says("hazards+0x");

    let report = sandbox.json("report.json");
    let read = &report["hazards"][0]["calls"][1];
    let fields = ["kernel", "launch", "argument_name", "action"].map(|name| &read[name]);
    assert_eq!(json!(fields), json!(["consume", 1, "given", "reads"]));
    assert_eq!(read["callers"][0]["function"], "launch_in");
}

#[test]
fn a_call_deep_in_a_library_is_followed_to_the_program() {
    let sandbox = Sandbox::new();
    let library = repository("fixtures/apps/hazards.c");
    sandbox.write(
        "program.c",
        "int in_library(int, char **);
         int main(int argc, char **argv) { return in_library(argc, argv); }",
    );
    let build = format!(
        "cc -shared -fPIC -Dmain=in_library -o library.so '{}' -lOpenCL -lpthread &&
         cc -o program program.c ./library.so",
        library.display()
    );
    sandbox.shell(&build).exits(0);

    let (_, hazards) = trace(&sandbox, "./program no_poll");

    let callers = hazards[0]["calls"][1]["callers"].as_array().unwrap();
    assert_eq!(callers.len(), 4);
    assert_eq!(callers[3]["function"], "main");
}

#[test]
fn a_patch_that_hides_a_race_does_not_hide_its_hazard() {
    let flags = "--hazards --in-order --finish-each --timing";
    Sandbox::new().trace(flags, &case("no_barrier")).exits(1);
}

/// Traces a race between `produce` and `consume`.
fn trace_race(flags: &str) -> Finished {
    Sandbox::new().trace(flags, &case("no_poll"))
}

test_cases! {
    mod a_suppression;
    clears_the_status => trace_race("--hazards --suppress race:cons*").exits(0).says("1 suppressed");
    needs_a_known_code => trace_race("--hazards --suppress racy").exits(2).says("race, host_memory");
    needs_hazards => trace_race("--suppress race").exits(2).says("--hazards");
}

/// The only hazards in the applications that the capture tests use: case, certainty and code.
const KNOWN_HAZARDS: [[&str; 3]; 2] = [
    // Two kernels share a buffer without order, and use different halves of it.
    ["halves_on_an_out_of_order_queue", "possible", "race"],
    // It writes to a read-only buffer on purpose.
    [
        "every_write_between_launches_counts",
        "certain",
        "read_only_write",
    ],
];

/// Asserts that no case of an application has another hazard than those, or fails without one.
fn assert_no_false_alarm(driver: Driver, application: &str) {
    let application = app(application);
    let listing = Sandbox::new().run(&application, &[] as &[&str]).stdout;
    let mut alarms = Vec::new();
    for name in listing.lines() {
        let (status, hazards) = trace(&Sandbox::on(&[driver]), &format!("{application} {name}"));
        let is_known = |hazard: &Value| {
            let [certainty, code] = ["certainty", "code"].map(|it| hazard[it].as_str().unwrap());
            KNOWN_HAZARDS.contains(&[name, certainty, code])
        };
        let has_certain = hazards.iter().any(|it| it["certainty"] == "certain");
        let has_right_status = status == i32::from(has_certain) || status == LACKS_FEATURE;
        if !has_right_status || !hazards.iter().all(is_known) {
            alarms.push(format!("{name} gave {status} and {}", json!(hazards)));
        }
    }
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

test_cases! {
    mod there_is_no_false_alarm_in;
    the_cases => assert_no_false_alarm(Driver::Pocl, "cases");
    the_patterns => assert_no_false_alarm(Driver::Pocl, "patterns");
    #[ignore = "needs Intel's runtime from conda-forge"]
    exhaustive_the_patterns_on_intel => assert_no_false_alarm(Driver::Intel, "patterns");
}

//! The cases of `fixtures/apps/rare.c`, each of which needs a particular driver or moment.

use super::saved;
use crate::harness::{Driver, Sandbox, app, layer, repository};

/// Returns the command line of a case.
fn rare(case: &str) -> String {
    format!("{} {case}", app("rare"))
}

/// Captures a case of one launch into `b`. Its replay must reproduce the result that the
/// application checked against the host.
#[track_caller]
fn assert_replays(sandbox: &Sandbox, case: &str) {
    // As the shim, the library is above any layer that the test has added.
    sandbox.capture("-o b --via shim", &rare(case)).exits(0);
    assert_eq!(saved(sandbox, "b --dump out"), [0]);
    assert!(sandbox.holds_copy_of("out", "result.bin"));
}

#[test]
fn a_kernel_that_the_index_has_no_room_for_is_captured() {
    assert_replays(&Sandbox::new(), "thousands_of_kernels");
}

#[test]
fn a_launch_on_the_second_device_of_a_context_is_captured() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_DEVICES", "basic pthread");
    assert_replays(&sandbox, "second_of_two_devices");
    sandbox.clreplay("show b").says("captured on  pthread");
}

#[test]
fn a_built_in_kernel_replays_where_the_device_has_it() {
    let mut sandbox = Sandbox::new();
    let frozen = repository("fixtures/format-1/built_in")
        .display()
        .to_string();
    let without_it = sandbox.clreplay(&frozen).exits(125);
    without_it.says("it needs the built-in kernels add_bytes");

    sandbox.set("OPENCL_LAYERS", &layer("built_in_layer"));
    assert_replays(&sandbox, "built_in_kernel");
    assert_eq!(saved(&sandbox, &frozen), [0]);
    sandbox.clreplay("show b").says("built-in");
}

test_cases! {
    mod a_callback_that_enqueues_during_a_capture_does_not_deadlock;
    on_pocl => assert_replays(&Sandbox::new(), "callback_during_capture");
    on_rusticl => assert_replays(&Sandbox::on(&[Driver::Rusticl]), "callback_during_capture");
}

#[test]
fn a_queue_that_enqueues_a_wait_for_a_staged_kernel_cannot_overwrite_its_outputs_first() {
    let mut sandbox = Sandbox::new();
    sandbox.set("OPENCL_LAYERS", &layer("wait_for_events_layer"));
    assert_replays(&sandbox, "waits_for_events_then_overwrites");
}

#[test]
fn a_launch_that_would_be_staged_during_exit_runs_and_is_a_gap() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &rare("launched_during_exit"))
        .exits(125)
        .says("launch 2 (target): cannot be replayed: it was launched during exit");
    assert_eq!(saved(&sandbox, "b -n 0-1"), [0, 1]);
}

#[track_caller]
fn assert_failed_user_event_is_a_gap(driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    let application = rare("user_event_fails");
    let alone = sandbox.shell(&application).exits(0);
    let captured = sandbox.capture("-o b", &application).exits(125);
    assert_eq!(captured.stdout, alone.stdout);
    captured.says("depend on failed");
    sandbox.clreplay("b").exits(125).says("1 unsupported");
}

test_cases! {
    mod a_launch_behind_a_user_event_that_fails_is_a_gap;
    on_pocl => assert_failed_user_event_is_a_gap(Driver::Pocl);
    #[ignore = "needs a driver that reports terminated commands as complete, from conda-forge"]
    on_intel => assert_failed_user_event_is_a_gap(Driver::Intel);
}

#[test]
fn an_application_that_opens_our_files_loses_no_launch() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &rare("scans_its_folder")).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

#[test]
fn refused_launches_do_not_push_the_last_one_out() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b --last 1", &rare("refused_after_one"))
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
}

#[test]
fn the_application_does_not_wait_for_the_sealing_of_what_was_lost() {
    let application = rare("journal_outgrows_a_limit");
    let captured = Sandbox::new().capture("-o b --spool-size 1M", &application);
    captured.exits(125).says("could not be written");
}

#[test]
fn a_thread_may_be_cancelled_while_it_is_captured() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &rare("thread_is_cancelled"))
        .exits(0);
    assert!(saved(&sandbox, "b").len() > 10);
}

#[test]
fn a_queue_that_could_not_be_waited_for_is_a_doubt() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &rare("beside_a_busy_queue"))
        .exits(0);
    let has_doubt = |number: u64| {
        let launch = sandbox.json(&format!("b/launches/0-{number:06}.json"));
        !launch["doubts"].is_null()
    };
    // The other queue is busy only at launch 1.
    assert_eq!([0, 1, 2].map(has_doubt), [false, true, false]);
}

#[test]
fn a_destructor_that_frees_svm_does_not_wait_for_its_own_thread() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_MAX_PTHREAD_COUNT", "1");
    let captured = sandbox.capture("-o b", &rare("destructor_frees_svm"));
    // The application prints only if the free stalls.
    assert_eq!(captured.exits(0).stdout, "");
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

#[test]
#[ignore = "needs images of images, from conda-forge"]
fn an_image_of_an_image_replays_on_intel() {
    assert_replays(&Sandbox::on(&[Driver::Intel]), "image_of_an_image");
}

#[test]
#[ignore = "needs SPIR-V, from conda-forge"]
fn spirv_that_is_given_through_the_extension_replays_on_intel() {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    let frozen = repository("fixtures/format-1/spirv_with_specialization");
    let copy_module = format!("cp '{}'/programs/*/*.spv module.spv", frozen.display());
    sandbox.shell(&copy_module).exits(0);
    assert_replays(&sandbox, "il_through_the_extension");
}

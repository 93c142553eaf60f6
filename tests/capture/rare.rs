//! The cases of `rare.c`, each of which needs a particular driver or moment.

use super::saved;
use crate::harness::{Driver, Finished, Sandbox, app, compile, repository};

/// The replay must reproduce the result that the application checked against the host.
#[track_caller]
fn replays(sandbox: &Sandbox, case: &str) {
    // As the stand-in we are above any layer.
    sandbox
        .clreplay(&format!(
            "capture -o b --via shim -- {} {case}",
            app("rare")
        ))
        .exits(0);
    assert_eq!(
        sandbox.verdicts("b --dump out", 0),
        [(0, "identical".into())]
    );
    assert!(
        sandbox
            .files("out")
            .iter()
            .any(|file| sandbox.read(file) == sandbox.read("result.bin"))
    );
}

#[test]
fn a_kernel_that_the_index_has_no_room_for_is_captured() {
    replays(&Sandbox::new(), "thousands_of_kernels");
}

#[test]
fn a_launch_on_the_second_device_of_a_context_is_captured() {
    let mut sandbox = Sandbox::new();
    replays(
        sandbox.set("POCL_DEVICES", "basic pthread"),
        "second_of_two_devices",
    );
    sandbox.clreplay("show b").says("captured on  pthread");
}

#[test]
fn a_built_in_kernel_replays_where_the_device_has_it() {
    let (mut sandbox, frozen) = (
        Sandbox::new(),
        repository("fixtures/format-1/built_in")
            .display()
            .to_string(),
    );
    sandbox
        .clreplay(&frozen)
        .exits(125)
        .says("it needs the built-in kernels add_bytes");
    replays(
        sandbox.set(
            "OPENCL_LAYERS",
            &compile("built_in_layer", &["-shared", "-fPIC"]),
        ),
        "built_in_kernel",
    );
    assert_eq!(saved(&sandbox, &frozen), [0]);
    sandbox.clreplay("show b").says("built-in");
}

#[test]
fn a_callback_that_enqueues_during_a_capture_does_not_deadlock_it() {
    for driver in [Driver::Pocl, Driver::Rusticl] {
        replays(&Sandbox::on(&[driver]), "callback_during_capture");
    }
}

#[test]
fn a_launch_that_would_be_staged_during_exit_runs_and_is_a_gap() {
    let sandbox = Sandbox::new();
    let captured = sandbox.clreplay(&format!(
        "capture -o b -- {} launched_during_exit",
        app("rare")
    ));
    captured
        .exits(125)
        .says("launch 2 (target): cannot be replayed: it was launched during exit");
    assert_eq!(saved(&sandbox, "b -n 0-1"), [0, 1]);
}

fn capture(sandbox: &Sandbox, flags: &str, case: &str) -> Finished {
    sandbox.clreplay(&format!("capture -o b {flags} -- {} {case}", app("rare")))
}

#[track_caller]
fn a_failed_user_event_is_a_gap(driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    let alone = sandbox
        .run(&app("rare"), &["user_event_fails"])
        .exits(0)
        .stdout;
    assert_eq!(
        capture(&sandbox, "", "user_event_fails")
            .exits(125)
            .says("depend on failed")
            .stdout,
        alone
    );
    sandbox.clreplay("b").exits(125).says("1 unsupported");
}

#[test]
fn a_launch_behind_a_user_event_that_fails_is_a_gap() {
    a_failed_user_event_is_a_gap(Driver::Pocl);
}

#[test]
#[ignore = "needs a driver that reports terminated commands as complete, from conda-forge"]
fn a_launch_behind_a_user_event_that_fails_is_a_gap_on_intel() {
    a_failed_user_event_is_a_gap(Driver::Intel);
}

#[test]
fn an_application_that_opens_our_files_loses_no_launch() {
    let sandbox = Sandbox::new();
    capture(&sandbox, "", "scans_its_folder").exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

#[test]
fn refused_launches_do_not_push_the_last_one_out() {
    let sandbox = Sandbox::new();
    capture(&sandbox, "--last 1", "refused_after_one").exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
}

#[test]
fn the_application_does_not_wait_for_the_sealing_of_what_was_lost() {
    capture(
        &Sandbox::new(),
        "--spool-size 1M",
        "journal_outgrows_a_limit",
    )
    .exits(125)
    .says("could not be written");
}

#[test]
fn a_thread_may_be_cancelled_while_it_is_captured() {
    let sandbox = Sandbox::new();
    capture(&sandbox, "", "thread_is_cancelled").exits(0);
    assert!(saved(&sandbox, "b").len() > 10);
}

#[test]
fn a_queue_that_could_not_be_waited_for_is_a_doubt() {
    let sandbox = Sandbox::new();
    capture(&sandbox, "", "beside_a_busy_queue").exits(0);
    let has_doubt =
        |number| !sandbox.json(&format!("b/launches/0-00000{number}.json"))["doubts"].is_null();
    assert_eq!([0, 1, 2].map(has_doubt), [false, true, false]);
}

#[test]
fn a_destructor_that_frees_svm_does_not_wait_for_its_own_thread() {
    let mut sandbox = Sandbox::new();
    assert_eq!(
        capture(
            sandbox.set("POCL_MAX_PTHREAD_COUNT", "1"),
            "",
            "destructor_frees_svm"
        )
        .exits(0)
        .stdout,
        ""
    );
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

#[test]
#[ignore = "needs SPIR-V and images of images, from conda-forge"]
fn il_through_the_extension_and_images_of_images_replay_on_intel() {
    replays(&Sandbox::on(&[Driver::Intel]), "image_of_an_image");
    let sandbox = Sandbox::on(&[Driver::Intel]);
    let bundle = repository("fixtures/format-1/spirv_with_specialization");
    sandbox
        .shell(&format!(
            "cp '{}'/programs/*/*.spv module.spv",
            bundle.display()
        ))
        .exits(0);
    replays(&sandbox, "il_through_the_extension");
}

//! Which launches are saved.

use super::{SEGFAULT, saved, scene};
use crate::harness::{Sandbox, app, wait_for};
use rustix::process::{Signal, kill_process};
use std::thread;
use std::time::Duration;

/// Asserts that a selection takes these of twelve launches, both when it is given to `capture` and
/// when it is given to `run`. Launch N runs `add`, `add_twice` or `scale`, by N % 3.
#[track_caller]
fn assert_selects(selection: &str, numbers: &[u64]) {
    let sandbox = Sandbox::new();
    let application = scene("sequence 12");
    sandbox
        .capture(&format!("-o some {selection}"), &application)
        .exits(0);
    assert_eq!(saved(&sandbox, "some"), numbers);

    sandbox
        .capture("-o all", &application)
        .exits(0)
        .says("saved 12 launches");
    assert_eq!(saved(&sandbox, &format!("all {selection}")), numbers);
}

test_cases! {
    mod capture_and_replay_select_alike_by;
    one_number => assert_selects("-n 4", &[4]);
    lists_of_ranges => assert_selects("-n 1-2,10- -n 5", &[1, 2, 5, 10, 11]);
    a_kernels_whole_name => assert_selects("-k add", &[0, 3, 6, 9]);
    patterns_within_a_range => assert_selects("-k 'add_*' -k scale -n 0-5", &[1, 2, 4, 5]);
    unique_kernels => assert_selects("--unique", &[0, 1, 2]);
    unique_kernels_after_numbers_and_before_skip => assert_selects("--unique -n 4- --skip 1", &[5, 6]);
    skip_and_count_after_a_pattern => assert_selects("-k 'add*' --skip 3 --count 2", &[4, 6]);
}

#[test]
fn a_refused_launch_takes_no_number_and_no_place() {
    let sandbox = Sandbox::new();
    let application = format!("{} refused_calls_change_nothing", app("patterns"));
    sandbox.capture("-o b --count 1", &application).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
}

#[test]
fn list_numbers_launches_and_groups_many() {
    let sandbox = Sandbox::new();
    let list = |arguments| {
        let line = format!("list -- {}", scene(arguments));
        sandbox.clreplay(&line).exits(0).stdout
    };
    let few = list("sequence 4");
    let many = list("sequence 100");
    insta::assert_snapshot!(few + &many);
    assert!(sandbox.files("").is_empty());
}

/// Returns a sandbox with the script `job`, which starts ranks 1 to 3 at once. Rank N makes N
/// launches.
fn with_three_ranks() -> Sandbox {
    let sandbox = Sandbox::new();
    let rank = scene("sequence $r");
    sandbox.write(
        "job",
        format!("for r in 1 2 3; do OMPI_COMM_WORLD_RANK=$r {rank} & done; wait"),
    );
    sandbox
}

#[test]
fn processes_land_in_one_bundle_and_can_be_told_apart() {
    let sandbox = with_three_ranks();
    let captured = sandbox.capture("-o all", "sh job");
    captured.exits(0).says("saved 6 launches of 3 processes");
    assert_eq!(saved(&sandbox, "all").len(), 6);
    assert_eq!(saved(&sandbox, "all --rank 2"), [0, 1]);

    // Which rank gets which process number is left to chance.
    let mut counts = [0, 1, 2].map(|process| saved(&sandbox, &format!("all -p {process}")).len());
    counts.sort();
    assert_eq!(counts, [1, 2, 3]);
}

#[test]
fn one_rank_can_be_captured_alone() {
    let sandbox = with_three_ranks();
    sandbox.capture("-o one --rank 3", "sh job").exits(0);
    assert_eq!(saved(&sandbox, "one"), [0, 1, 2]);
}

#[test]
fn asking_for_a_rank_without_mpi_is_explained() {
    let captured = Sandbox::new().capture("-o none --rank 0", &scene("sequence"));
    captured.exits(125).says("no process has an MPI");
}

/// Waits until the scene `service` pauses before this launch, as it does before every tenth.
fn wait_for_pause(sandbox: &Sandbox, launch: u32) {
    let marker = sandbox.path(&format!("at-{launch}"));
    wait_for("the application to pause", || marker.exists());
}

/// Lets the scene `service` go on from its pause before this launch.
fn resume(sandbox: &Sandbox, launch: u32) {
    sandbox.write(&format!("go-{launch}"), "");
}

#[test]
fn on_demand_saves_only_what_triggers_ask_for() {
    let sandbox = Sandbox::new();
    let line = format!("capture -o b --on-demand -- {}", scene("service 30"));
    let capture = sandbox.start_clreplay(&line);
    wait_for_pause(&sandbox, 0);
    resume(&sandbox, 0);

    wait_for_pause(&sandbox, 10);
    sandbox.clreplay("trigger b").exits(0);
    resume(&sandbox, 10);

    wait_for_pause(&sandbox, 20);
    sandbox.clreplay("trigger b -k add --count 2").exits(0);
    sandbox
        .clreplay("trigger b -n 3")
        .exits(2)
        .says("launch 3 has passed");
    // What the first trigger asked for can be replayed while the application runs.
    wait_for("a launch to replay", || sandbox.clreplay("b").status == 0);
    resume(&sandbox, 20);

    capture.finish().exits(0);
    assert_eq!(saved(&sandbox, "b"), [10, 21, 24]);
    sandbox
        .clreplay("trigger b")
        .exits(2)
        .says("no capture is running");
}

/// Asserts that `--stop` ends an application which would pause for ever before launch 10, and which
/// a shell has started. The selection must take launches 3 and 4.
#[track_caller]
fn assert_stops(selection: &str) {
    let sandbox = Sandbox::new();
    resume(&sandbox, 0);
    let application = format!("sh -c '{}; true'", scene("service 30"));
    sandbox
        .capture(&format!("-o b --stop {selection}"), &application)
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [3, 4]);
}

test_cases! {
    mod stop_ends_the_application_after;
    the_last_number => assert_stops("-n 3-4");
    the_count => assert_stops("--skip 3 --count 2");
}

#[test]
fn last_keeps_the_launches_before_a_crash_and_nothing_older() {
    let sandbox = Sandbox::new();
    // With a negative count, the last launch crashes.
    sandbox
        .capture("-o b --last 3", &scene("noise -60"))
        .exits(SEGFAULT);
    let expected = [
        (57, "identical".into()),
        (58, "identical".into()),
        (59, "crashed".into()),
    ];
    assert_eq!(sandbox.verdicts("b", 1), expected);
    assert_eq!(sandbox.files("b/chunks").len(), 3);
}

#[test]
fn max_size_bounds_the_bundle_and_says_what_is_left_out() {
    const MAX_BYTES: usize = 4608 * 1024;
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b --max-size 4.5M", &scene("noise 20"));
    captured.exits(125).says("left out 16 selected");

    let files = sandbox.files("b");
    let bytes: usize = files.iter().map(|file| sandbox.read(file).len()).sum();
    assert!(bytes <= MAX_BYTES, "it has {bytes} bytes");
    assert_eq!(saved(&sandbox, "b --allow-unjudged"), [0, 1, 2, 3]);
}

#[test]
fn the_application_waits_while_sealing_is_behind() {
    /// Time in which an application that did not wait would overfill the spool.
    const TIME_TO_OVERFILL: Duration = Duration::from_millis(500);

    let sandbox = Sandbox::new();
    let noise = scene("noise 30");
    sandbox.write(
        "job",
        format!("touch started; until [ -e go ]; do sleep 0.01; done; {noise}; touch ended"),
    );
    let capture = sandbox.start_clreplay("capture -o b --spool-size 3M -- sh job");
    wait_for("the application", || sandbox.path("started").exists());

    // The sealer is halted before the first launch. Each launch spools one file of 1 MiB.
    kill_process(capture.pid(), Signal::STOP).unwrap();
    sandbox.write("go", "");
    let data_files = || {
        let files = sandbox.files("b/spool");
        files.iter().filter(|file| file.contains("data-")).count()
    };
    wait_for("the spool to fill", || data_files() >= 3);
    thread::sleep(TIME_TO_OVERFILL);
    assert!(data_files() <= 4);
    assert!(!sandbox.path("ended").exists());

    kill_process(capture.pid(), Signal::CONT).unwrap();
    capture.finish().exits(0);
    assert_eq!(saved(&sandbox, "b").len(), 30);
}

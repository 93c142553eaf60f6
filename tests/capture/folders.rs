//! A folder belongs to one capture, and replacing a bundle loses nothing to a kill.

use super::{capture_ending, ending, saved, scene, start_paused, without_launcher};
use crate::harness::{Sandbox, wait_for};

#[test]
fn of_captures_that_start_together_one_gets_the_folder() {
    const CAPTURES: usize = 6;
    let sandbox = Sandbox::new();
    let line = format!("capture -o b -- {}", ending("returns"));
    let started = [(); CAPTURES].map(|()| sandbox.start_clreplay(&line));
    let mut statuses = started.map(|capture| capture.finish().status);
    statuses.sort_unstable();
    assert_eq!(statuses, [0, 2, 2, 2, 2, 2]);
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2]);
}

#[test]
fn nobody_gets_into_the_folder_of_a_running_capture() {
    let mut sandbox = Sandbox::new();
    let capture = start_paused(&sandbox);
    let other = ending("returns");
    let in_use = "another capture is writing to b";
    sandbox.capture("-f -o b", &other).exits(2).says(in_use);
    sandbox
        .trace("-f --capture b", &other)
        .exits(2)
        .says(in_use);
    let alone = without_launcher(&sandbox, "b", &other);
    alone.exits(0).says("belongs to another capture");
    sandbox.set("OMPI_COMM_WORLD_RANK", "1");
    let rank = sandbox.capture("-o b", &other);
    rank.exits(2).says("put clreplay in front of mpirun");

    sandbox.write("go", "");
    capture.finish().exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2]);
}

#[test]
fn a_process_that_is_passed_only_the_documented_variables_is_no_stranger() {
    let sandbox = Sandbox::new();
    let passed_on = ["OCL_ICD_VENDORS", "OPENCL_LAYERS", "CLREPLAY_OUTPUT"];
    let passed_on = passed_on.map(|name| format!("{name}=${name}")).join(" ");
    let application = ending("returns");
    sandbox.write(
        "job",
        format!("env -i PATH=$PATH {passed_on} {application}"),
    );
    sandbox.capture("-o b", "sh job").says("saved 3 launches");
}

#[test]
fn without_the_launcher_a_later_run_says_that_it_adds_to_an_earlier_one() {
    let sandbox = Sandbox::new();
    let application = ending("returns");
    without_launcher(&sandbox, "b", &application).exits(0);
    let later = without_launcher(&sandbox, "b", &application);
    later.exits(0).says("this one adds to them");

    let of_hashes = format!("CLREPLAY_HASHES_ONLY=1 {application}");
    let kept_apart = without_launcher(&sandbox, "b", &of_hashes);
    kept_apart.exits(0).says("belongs to another capture");
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2, 0, 1, 2]);
    sandbox.clreplay("diff b/job-2 b/job-2").exits(0);
}

#[test]
fn a_dump_into_the_folder_of_a_running_dump_gets_a_warning() {
    let sandbox = Sandbox::new();
    let other = ending("returns");
    sandbox.capture("-o b", &other).exits(0);
    let both = "--dump-programs d --dump-buffers ./d/";
    let trace = sandbox.start_clreplay(&format!("trace {both} -- {}", ending("pauses")));
    wait_for("the pause", || sandbox.path("paused").exists());

    let second_trace = format!("trace --dump-buffers d -- {other}");
    for line in [
        &second_trace,
        "b --dump d",
        "b --shard 1/2 --dump d",
        "show b --dump d",
    ] {
        let warned = sandbox.clreplay(line);
        warned.exits(0).says("another clreplay is writing to");
    }
    sandbox.write("go", "");
    trace.finish().exits(0);
    let alone = sandbox.clreplay("b --dump d").exits(0);
    assert!(!alone.stderr.contains("another clreplay"));
    sandbox
        .trace("--capture e --dump-programs e", &other)
        .exits(0);
}

/// Returns a sandbox in which a capture with these flags was killed after three launches, while it
/// replaced the bundle `b`. That had one launch, and rules.
fn with_killed_replacement(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &scene("sequence 1")).exits(0);
    sandbox.write("b/clreplay.toml", "");
    capture_ending(&sandbox, &format!("-f {flags}"), "is_killed_with_its_group");
    sandbox
}

/// Returns what is in `b` that a replacement has put there.
fn leftovers(sandbox: &Sandbox) -> String {
    assert!(sandbox.path("b/clreplay.toml").exists());
    let listed = sandbox.shell("ls b | grep 'replac\\|lock\\|spool' || true");
    listed.stdout.trim().into()
}

#[test]
fn a_killed_replacement_says_that_it_is_partial_and_where_the_old_bundle_is() {
    let sandbox = with_killed_replacement("");
    let replayed = sandbox.clreplay("b").exits(125);
    let old = format!("b/{}", leftovers(&sandbox));
    replayed.says("its capture lost launches").says(&old);
    assert_eq!(saved(&sandbox, &old), [0]);

    sandbox.capture("-f -o b", &ending("returns")).exits(0);
    assert_eq!(leftovers(&sandbox), "");
}

#[test]
fn a_killed_replacement_that_saved_nothing_leaves_the_old_bundle() {
    let sandbox = with_killed_replacement("-n 7");
    let replayed = sandbox.clreplay("b");
    replayed.exits(0).says("this is the earlier bundle");
    assert_eq!(saved(&sandbox, "b"), [0]);
    assert_eq!(leftovers(&sandbox), "");
}

#[test]
fn a_killed_replacement_that_saved_all_it_was_asked_for_is_the_new_bundle() {
    let sandbox = with_killed_replacement("--count 2");
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
    assert_eq!(leftovers(&sandbox), "");
}

#[test]
fn a_replacement_whose_application_is_killed_keeps_the_old_bundle() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &scene("sequence 1")).exits(0);
    sandbox.write("b/clreplay.toml", "");
    let captured = capture_ending(&sandbox, "-f", "is_killed");
    let old = format!("b/{}", leftovers(&sandbox));
    captured.says(&format!("the earlier bundle is in {old};"));
    assert_eq!(saved(&sandbox, &old), [0]);
}

#[test]
fn a_replacement_spares_a_bundle_in_one_of_its_own_folders() {
    let sandbox = Sandbox::new();
    let one_launch = scene("sequence 1");
    sandbox.capture("-o b", &one_launch).exits(0);
    sandbox.capture("-o b/devices/gpu", &one_launch).exits(0);
    sandbox.capture("-f -o b", &ending("returns")).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2]);
    sandbox.clreplay("verify b b/devices/gpu").exits(0);
}

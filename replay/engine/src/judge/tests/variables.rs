//! The verdicts of launches whose program has program-scope variables.

use super::scene::{Scene, reason};
use crate::judge::Reason;
use crate::replay::{Prepared, Replayer};
use crate::verdict::Verdict;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::{Doubt, Gap, Launch};
use std::sync::Arc;

/// More programs than a worker keeps the builds of.
const MORE_THAN_ARE_CACHED: usize = 1100;

/// Makes a scene whose kernels count their launches in a variable, and write the count. The
/// kernel named `crash` crashes, and `count_twice` counts for two.
fn counting_scene() -> Scene {
    let device = FakeDevice::new("fake").on_launch(|launch| {
        if launch.kernel == "crash" {
            return Err(Fault::Crash);
        }
        if launch.kernel == "count_twice" {
            launch.variables.push(0);
        }
        launch.variables.push(0);
        let count = launch.variables.len() as f32;
        launch.write(0, &[count]);
        Ok(())
    });
    let mut scene = Scene::on(device);
    scene.bundle.program_mut().variables = true;
    scene
}

/// Adds the launch with this number, which follows the one before it.
fn record<'a>(scene: &'a mut Scene, number: u64, kernel: &str) -> &'a mut Launch {
    let count = (number + 1) as f32;
    let launch = scene.bundle.launch(kernel, &[0.0], &[count]);
    launch.number = number;
    launch.follows = number.checked_sub(1);
    launch
}

fn scene_of_three_launches() -> Scene {
    let mut scene = counting_scene();
    record(&mut scene, 0, "a");
    record(&mut scene, 1, "b");
    record(&mut scene, 2, "c");
    scene
}

/// Replays these launches on one replayer, each of which must be identical.
fn replay_in_turn(scene: &mut Scene, numbers: &[usize]) {
    let input = scene.bundle.open();
    let entries = input.bundle.manifest.entries();
    let mut replayer = scene.replayer();
    for &number in numbers {
        let replay = replayer.replay(&input, entries[number], &scene.options);
        assert_eq!(replay.outcome.verdict, Verdict::Identical);
    }
}

#[test]
fn the_predecessors_of_a_launch_run_before_it() {
    let mut scene = scene_of_three_launches();
    replay_in_turn(&mut scene, &[2]);
    assert_eq!(scene.device.launched(), ["a", "b", "c"]);
}

#[test]
fn launches_that_are_replayed_in_order_run_once_each() {
    let mut scene = scene_of_three_launches();
    replay_in_turn(&mut scene, &[0, 1, 2]);
    assert_eq!(scene.device.launched(), ["a", "b", "c"]);
}

#[test]
fn repeated_launches_cost_their_runs_and_not_all_their_predecessors_each_time() {
    let mut scene = counting_scene();
    for number in 0..20 {
        record(&mut scene, number, "k");
    }
    scene.options.runs = 3;
    replay_in_turn(&mut scene, &Vec::from_iter(0..20));
    // The two further workers each run the first launch once more.
    assert_eq!(scene.device.launches(), 3 * 20 + 2);
    assert_eq!(scene.device.builds(), 3 + 2);
}

#[test]
fn a_launchs_log_lacks_what_its_predecessors_printed() {
    let mut scene = scene_of_three_launches();
    scene.device = scene.device.on_launch(|launch| {
        launch.print(launch.kernel);
        Ok(())
    });
    assert_eq!(scene.outcome().log, "c");
}

#[test]
fn going_back_to_an_earlier_launch_starts_from_the_first() {
    let mut scene = scene_of_three_launches();
    replay_in_turn(&mut scene, &[2, 1]);
    assert_eq!(scene.device.launched(), ["a", "b", "c", "a", "b"]);
}

#[test]
fn a_missing_predecessor_excuses_wrong_outputs() {
    let mut scene = counting_scene();
    record(&mut scene, 1, "b");
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Unsupported);
    let Some(Reason::Excused(excuse)) = outcome.reason else {
        panic!("it has no excuse");
    };
    assert_eq!(excuse.doubts(), [Doubt::UnknownVariables]);
}

#[test]
fn a_predecessor_with_a_gap_is_not_run_and_excuses_wrong_outputs() {
    let mut scene = counting_scene();
    record(&mut scene, 0, "a").gaps.push(Gap::SystemSvm);
    record(&mut scene, 1, "b");
    assert_eq!(scene.outcome().verdict, Verdict::Unsupported);
    assert_eq!(scene.device.launched(), ["b"]);
}

#[test]
fn a_predecessor_that_crashes_gives_its_verdict_and_is_named() {
    let mut scene = counting_scene();
    record(&mut scene, 0, "crash");
    record(&mut scene, 1, "b");
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Crashed);
    let opening = "launch 0, which sets its program-scope variables, failed: ";
    assert!(reason(&outcome).starts_with(opening));
}

/// Replays the first of two launches, calls `disturb`, and returns the verdict of the second.
fn verdict_after(disturb: impl FnOnce(&mut Replayer, Prepared)) -> Verdict {
    let mut scene = counting_scene();
    record(&mut scene, 0, "a");
    record(&mut scene, 1, "b");
    let input = scene.bundle.open();
    let entries = input.bundle.manifest.entries();
    let mut replayer = scene.replayer();
    let first = replayer.replay(&input, entries[0], &scene.options);
    disturb(&mut replayer, first.prepared.unwrap());
    let second = replayer.replay(&input, entries[1], &scene.options);
    second.outcome.verdict
}

#[test]
fn variables_are_set_again_after_another_program_has_crashed_the_worker() {
    let verdict = verdict_after(|replayer, mut other| {
        Arc::make_mut(&mut other.program).variables = false;
        other.launch.kernel = "crash".into();
        replayer.run(&other).unwrap_err();
    });
    assert_eq!(verdict, Verdict::Identical);
}

#[test]
fn variables_are_set_again_after_a_predecessor_has_run_in_another_form() {
    let verdict = verdict_after(|replayer, mut changed| {
        changed.launch.kernel = "count_twice".into();
        replayer.run(&changed).unwrap();
    });
    assert_eq!(verdict, Verdict::Identical);
}

#[test]
fn variables_outlast_the_builds_of_any_number_of_other_programs() {
    let verdict = verdict_after(|replayer, mut other| {
        for number in 0..MORE_THAN_ARE_CACHED {
            let program = Arc::make_mut(&mut other.program);
            program.variables = false;
            program.options = Some(format!("-DN={number}"));
            replayer.run(&other).unwrap();
        }
    });
    assert_eq!(verdict, Verdict::Identical);
}

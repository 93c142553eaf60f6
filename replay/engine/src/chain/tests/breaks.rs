//! What is no chain, and what ends one.

use super::{Scene, run_on_device};
use crate::chain::{Break, Broken};
use crate::flow::story::floats;
use crate::verdict::{Status, Verdict};
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::{Doubt, Gap, Launch};

/// Returns a scene of four launches, of which the third has been altered.
fn with_third(alter: impl FnOnce(&mut Launch)) -> Scene {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0]);
    scene.bump(&data);
    scene.bump(&data);
    alter(scene.bump(&data));
    scene.bump(&data);
    scene
}

/// Returns why a scene is refused, which must be before anything runs.
fn refusal(mut scene: Scene, is_selected: fn(u64) -> bool) -> Broken {
    let broken = scene.try_run(is_selected).err().unwrap();
    assert_eq!(scene.device.launches(), 0);
    broken
}

/// Returns why a scene's chain ends early.
fn early_end(mut scene: Scene) -> Broken {
    let ran = scene.try_run(|_| true).unwrap();
    let broken = ran.broken.unwrap();
    assert_eq!(ran.outcomes.len() as u64, broken.at.number);
    assert_eq!(broken.status(), Status::NotJudged);
    broken
}

#[test]
fn a_launch_that_the_selection_leaves_out_is_bad_usage() {
    let broken = refusal(with_third(|_| {}), |number| number != 2);
    assert_eq!(broken.status(), Status::BadInput);
    let expected = "the chain cannot reach launch 3: launch 2 is missing from the selection; \
                    select consecutive launches. -n 0-1 stops before it";
    assert_eq!(broken.to_string(), expected);
}

#[test]
fn launches_that_the_bundle_lacks_leave_it_unjudged() {
    let broken = refusal(with_third(|launch| launch.number = 9), |it| it != 3);
    assert!(matches!(&broken.cause, Break::NotSaved(missing) if *missing == (2..9)));
    assert_eq!(broken.status(), Status::NotJudged);
}

#[test]
fn each_want_in_the_record_is_refused() {
    let cause = |alter: fn(&mut Launch)| refusal(with_third(alter), |_| true).cause;
    assert!(matches!(
        cause(|it| it.commands = None),
        Break::UnknownCommands
    ));
    assert!(matches!(
        cause(|it| it.gaps.push(Gap::SystemSvm)),
        Break::Gaps(_)
    ));
    assert!(matches!(
        cause(Launch::forget_reference),
        Break::NoReference
    ));
    assert!(matches!(
        cause(|it| it.allocations[0].identity = None),
        Break::NoIdentities
    ));

    let mut scene = with_third(|_| {});
    scene.story.bundle.manifest_mut().hashes_only = true;
    assert!(matches!(refusal(scene, |_| true).cause, Break::HashesOnly));
}

#[test]
fn the_first_launch_needs_no_commands_and_the_last_no_reference() {
    let ran = with_third(|it| it.commands = None)
        .try_run(|it| it >= 2)
        .unwrap();
    assert!(ran.broken.is_none());
    let ran = with_third(Launch::forget_reference)
        .try_run(|it| it <= 2)
        .unwrap();
    assert!(ran.broken.is_none());
    assert_eq!(ran.outcomes[2].verdict, Verdict::Unchecked);
}

#[test]
fn nothing_runs_after_a_crash() {
    let mut scene = with_third(|_| {});
    scene.device = FakeDevice::new("off").on_launch(|launch| match launch.earlier_launches {
        1 => Err(Fault::Crash),
        _ => run_on_device(launch, 0.0),
    });
    let broken = early_end(scene);
    assert_eq!(broken.at.number, 2);
    assert!(matches!(broken.cause, Break::NoOutputs(Verdict::Crashed)));
}

#[test]
fn inputs_that_do_not_follow_from_the_recorded_outputs_end_even_an_exact_chain() {
    let mut scene = Scene::on(FakeDevice::new("exact").on_launch(|it| run_on_device(it, 0.0)));
    let [data, copy] = [[0.0; 2]; 2].map(|it| scene.story.create(&it));
    scene.bump(&data);
    scene.story.store(&floats(data.object, 1, 1), &[7.0]);
    scene.story.copy(&data, &copy);
    scene.bump(&copy);
    assert!(matches!(early_end(scene).cause, Break::Unexplained(name) if name == "data[1]"));
}

#[test]
fn an_unordered_command_ends_a_chain_only_if_that_differs_in_its_bytes() {
    let mut scene = Scene::new();
    let [data, other, copy] = [[0.0]; 3].map(|it| scene.story.create(&it));
    scene.bump(&data);
    scene.story.copy(&other, &copy).is_unordered = true;
    scene.bump(&data);
    // The launch that follows this copy may have run before it.
    scene.story.copy(&other, &copy).is_unordered = true;
    scene.bump(&other);
    scene.bump(&copy);
    let broken = early_end(scene);
    assert_eq!(broken.at.number, 3);
    assert!(matches!(broken.cause, Break::UnorderedCommand(_)));
}

#[test]
fn a_launch_beside_other_commands_is_not_given_other_inputs() {
    let scene = with_third(|launch| launch.doubts.push(Doubt::ConcurrentCommands));
    assert!(matches!(early_end(scene).cause, Break::UnorderedLaunch));
}

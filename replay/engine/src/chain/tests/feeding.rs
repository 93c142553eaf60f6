//! A chain gives what the application would have given on that device.

use super::{ERROR, Scene, run_on_device};
use crate::chain::kept::SPARE_CHUNKS;
use crate::flow::story::{floats, rows};
use crate::verdict::Verdict;
use crate::worker::fake::FakeDevice;
use clreplay_format::commands::Extent;
use clreplay_format::memory::CHUNK;
use proptest::prelude::*;

#[test]
fn errors_add_up_from_the_first_selected_launch() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0]);
    for _ in 0..40 {
        scene.bump(&data);
    }
    assert_eq!(scene.run().last_outputs, [40.0 + 40.0 * ERROR]);
    let from_30 = scene.try_run(|number| number >= 30).unwrap();
    assert_eq!(from_30.last_outputs, [40.0 + 10.0 * ERROR]);
}

#[test]
fn an_error_outlasts_the_dropping_of_unused_chunks() {
    let mut scene = Scene::new();
    let [waiting, busy] = [[-5.0], [0.0]].map(|it| scene.story.create(&it));
    scene.bump(&waiting);
    for _ in 0..=SPARE_CHUNKS {
        scene.bump(&busy);
    }
    scene.bump(&waiting);
    assert_eq!(scene.run().last_outputs, [-3.0 + 2.0 * ERROR]);
}

#[test]
fn a_write_and_a_fill_end_an_error_and_a_copy_moves_it() {
    let mut scene = Scene::new();
    let [one, other] = [[0.0; 4]; 2].map(|it| scene.story.create(&it));
    scene.bump(&one);
    // Both store the very value that the recording had there.
    scene.story.write(&floats(one.object, 0, 1), &[1.0]);
    scene.story.fill(&floats(one.object, 1, 1), 1.0);
    (scene.story).copy(&floats(one.object, 0, 3), &floats(other.object, 1, 3));
    scene.bump(&other);
    assert_eq!(scene.run().last_outputs, [1.25, 2.25, 2.25, 2.5]);
}

#[test]
fn an_error_moves_across_the_borders_of_chunks() {
    let count = (CHUNK / size_of::<f32>()) as u64;
    let mut scene = Scene::new();
    let pool = scene.story.create_unset(count + 8);
    scene.bump(&floats(pool.object, 3, count + 2));
    scene.bump(&floats(pool.object, count - 1, 8));
    let mut expected = [2.5; 8];
    expected[6..].fill(1.25);
    assert_eq!(scene.run().last_outputs, expected);
}

#[test]
fn program_scope_variables_keep_what_the_chain_gave_them() {
    // The kernel's error is the float that the launch before it left.
    let mut scene = Scene::on(FakeDevice::new("remembering").on_launch(|launch| {
        let kept = launch.variables[..].try_into().map(f32::from_ne_bytes);
        run_on_device(launch, kept.unwrap_or(ERROR))?;
        *launch.variables = launch.read::<u8>(0);
        Ok(())
    }));
    scene.story.bundle.program_mut().variables = true;
    let data = scene.story.create(&[0.0]);
    for number in 0..3_u64 {
        scene.bump(&data).follows = number.checked_sub(1);
    }
    assert_eq!(scene.run().last_outputs, [8.0]);
    assert_eq!(scene.device.launches(), 3);

    // Past the understudies, each further run would start from the recorded predecessors.
    scene.options.runs = 20;
    let ran = scene.try_run(|_| true).unwrap();
    assert_eq!(ran.outcomes[2].verdict, Verdict::Unsupported);
}

/// The floats in each of the two buffers of a random application.
const LENGTH: u64 = 24;

#[derive(Clone, Debug)]
enum Action {
    Bump(Extent),
    Step([u64; 2], u64),
    Fill(Extent),
    Copy(Extent, Extent),
}

/// Returns rectangles of either buffer with this many floats in a row, and this many rows.
fn rectangles(width: u64, count: u64) -> impl Strategy<Value = Extent> {
    let placed = move |(object, first, gap)| rows(floats(object, first, width), count, width + gap);
    (0..2_u64, 0..6_u64, 0..3_u64).prop_map(placed)
}

fn actions() -> impl Strategy<Value = Action> {
    let runs = (0..2_u64, 0..12_u64, 1..12_u64);
    let copies = (1..4_u64, 1..4_u64).prop_flat_map(|(a, b)| (rectangles(a, b), rectangles(b, a)));
    prop_oneof![
        runs.prop_map(|(object, first, count)| Action::Bump(floats(object, first, count))),
        ([0..12_u64, 0..12_u64], 1..12_u64).prop_map(|(firsts, count)| Action::Step(firsts, count)),
        rectangles(2, 3).prop_map(Action::Fill),
        copies.prop_map(|(source, target)| Action::Copy(source, target)),
    ]
}

/// Runs an application whose kernels have this error, and returns it with its first buffer.
fn acted(actions: &[Action], error: f32) -> (Scene, Vec<f32>) {
    let mut scene = Scene::new();
    scene.recorded_error = error;
    let [first, _] = [(); 2].map(|()| scene.story.create_unset(LENGTH));
    for action in actions {
        match action {
            Action::Bump(data) => _ = scene.bump(data),
            &Action::Step([now, next], count) => {
                scene.launch("step", &[&floats(1, now, count), &floats(0, next, count)]);
            }
            Action::Fill(target) => scene.story.fill(target, 1.0),
            Action::Copy(source, target) => _ = scene.story.copy(source, target),
        }
    }
    scene.bump(&first);
    let result = scene.story.floats(&first);
    (scene, result)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_application_ends_as_it_would_on_the_device(
        actions in prop::collection::vec(actions(), 0..24),
    ) {
        let (mut exact, _) = acted(&actions, 0.0);
        let (_, expected) = acted(&actions, ERROR);
        prop_assert_eq!(exact.run().last_outputs, expected);
    }
}

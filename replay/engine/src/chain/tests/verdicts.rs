//! The verdicts of a chain's launches, and its report.

use super::{ERROR, Scene};
use crate::verdict::Verdict;

fn verdicts(scene: &mut Scene) -> Vec<Verdict> {
    scene.run().outcomes.iter().map(|it| it.verdict).collect()
}

#[test]
fn the_report_names_the_first_launch_beyond_the_tolerance_among_few_others() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0]);
    for _ in 0..100 {
        scene.bump(&data);
    }
    scene.options.tolerance.abs = Some(f64::from(42.0 * ERROR));
    let growth = scene.run().report.growth;
    assert_eq!(growth.first_difference, Some(0));
    assert_eq!(growth.first_beyond_tolerance, Some(42));

    let numbers: Vec<u64> = growth.points.iter().map(|it| it.number).collect();
    assert!(numbers.len() <= 15 && [0, 42, 99].iter().all(|it| numbers.contains(it)));
    for point in &growth.points {
        assert_eq!(
            point.max_abs,
            Some((point.number + 1) as f64 * f64::from(ERROR))
        );
    }
}

#[test]
fn an_error_is_not_held_against_a_launch_that_only_reads_it_as_another_type() {
    let mut scene = Scene::new();
    let [data, other] = [[0.0]; 2].map(|it| scene.story.create(&it));
    scene.bump(&data);
    scene.launch("peek", &[&data, &other]);
    scene
        .story
        .bundle
        .rules("[[rule]]\nkernel = 'bump'\nabs = 1\n");
    assert_eq!(verdicts(&mut scene), [Verdict::Close, Verdict::Identical]);
}

#[test]
fn an_error_grows_where_the_recording_stands_still() {
    let mut scene = Scene::new();
    scene.recorded_error = -1.0;
    let data = scene.story.create(&[5.0]);
    scene.bump(&data);
    scene.bump(&data);
    scene.options.tolerance.abs = Some(2.0);
    assert_eq!(verdicts(&mut scene), [Verdict::Close, Verdict::Differs]);
}

#[test]
fn each_repetition_starts_from_the_chains_inputs() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0]);
    scene.bump(&data);
    scene.bump(&data);
    scene.options.runs = 3;
    let ran = scene.run();
    assert_eq!(ran.last_outputs, [2.0 + 2.0 * ERROR]);
    assert_eq!(
        (ran.outcomes[1].runs, ran.outcomes[1].disagreeing_runs),
        (3, 0)
    );
}

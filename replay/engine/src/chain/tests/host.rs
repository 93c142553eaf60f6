//! What a chain makes of the host's work.

use super::{Scene, run_on_device};
use crate::chain::Caveat;
use crate::flow::story::floats;
use crate::worker::fake::FakeDevice;
use clreplay_format::commands::Change;

#[test]
fn a_map_replaces_only_the_values_that_the_host_changed() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0, 0.0]);
    scene.bump(&data);
    scene.story.store(&floats(data.object, 1, 1), &[7.0]);
    scene.story.unmap(&data);
    scene.bump(&data);
    assert_eq!(scene.run().last_outputs, [2.5, 8.25]);
}

#[test]
fn a_store_replaces_a_whole_float_although_some_of_its_bytes_stay() {
    let device = FakeDevice::new("nudging").on_launch(|launch| {
        let is_first = launch.earlier_launches == 0;
        run_on_device(launch, if is_first { f32::EPSILON } else { 0.0 })
    });
    let mut scene = Scene::on(device);
    let data = scene.story.create_on_array(&[0.0, 0.0]);
    scene.bump(&data);
    // 1 and -1 differ only in their highest byte, and the chain's 1 only in its lowest.
    scene.story.store(&floats(data.object, 0, 1), &[-1.0]);
    scene.bump(&data);
    let ran = scene.run();
    assert_eq!(ran.last_outputs[0], 0.0);
    assert_eq!(ran.report.caveats, [Caveat::OpenToHost { launch: 1 }]);
}

#[test]
fn a_store_into_memory_between_two_copies_is_noticed() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0, 0.0]);
    let staging = scene.story.create_on_array(&[0.0, 0.0]);
    scene.bump(&data);
    scene.story.copy(&data, &staging);
    scene.story.store(&floats(staging.object, 0, 1), &[7.0]);
    scene.story.copy(&staging, &data);
    scene.bump(&data);
    let ran = scene.run();
    assert_eq!(ran.last_outputs, [8.25, 2.5]);
    assert!(matches!(
        ran.report.caveats[..],
        [Caveat::Read { launch: 1, .. }]
    ));
}

#[test]
fn a_read_is_a_caveat_only_if_the_chain_differs_in_its_bytes() {
    let mut scene = Scene::new();
    let data = scene.story.create(&[0.0, 0.0]);
    let [first, second] = [0, 1].map(|index| floats(data.object, index, 1));
    scene.bump(&data);
    scene.story.write(&first, &[5.0]);
    scene.story.record("harmless", first, Change::Read);
    scene.bump(&data);
    scene.story.record("telling", second.clone(), Change::Read);
    scene.bump(&data);
    scene.story.write(&second, &[6.0]);
    scene.bump(&data);
    let expected = Caveat::Read {
        launch: 2,
        call: "telling".into(),
        next_write: Some(3),
    };
    assert_eq!(scene.run().report.caveats, [expected]);
}

#[test]
fn a_chain_that_does_not_differ_has_no_caveat() {
    let mut scene = Scene::on(FakeDevice::new("exact").on_launch(|it| run_on_device(it, 0.0)));
    let data = scene.story.create_on_array(&[0.0]);
    scene.bump(&data);
    scene.story.record("read", data.clone(), Change::Read);
    scene.story.store(&data, &[7.0]);
    scene.bump(&data);
    let report = scene.run().report;
    assert_eq!(report.caveats, []);
    assert_eq!(report.growth.first_difference, None);
}

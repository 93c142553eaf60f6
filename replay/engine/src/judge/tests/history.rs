//! A verdict does not depend on what the worker has kept from earlier launches.

use super::scene::Scene;
use crate::input::Input;
use crate::replay::{Options, Replayer};
use crate::verdict::Verdict;
use crate::worker::DeviceKind;
use crate::worker::fake::{FakeDevice, Scans};
use clreplay_format::memory::{CHUNK, ChunkId};
use std::fs;
use walkdir::WalkDir;

const FLOATS: usize = CHUNK / size_of::<f32>();

/// Returns a chunk of floats that all have this value.
fn all(value: f32) -> Vec<f32> {
    vec![value; FLOATS]
}

/// Makes a scene with one launch, which turns a chunk of ones into twos.
fn doubling() -> Scene {
    let mut scene = Scene::on(FakeDevice::new("fake").on_launch(|launch| {
        launch.write(0, &all(2.0));
        Ok(())
    }));
    scene.bundle.launch("k", &all(1.0), &all(2.0));
    scene
}

/// Flips a bit in the file of the chunk whose floats all have this value.
fn damage(input: &Input, value: f32) {
    let name = ChunkId::sha256(bytemuck::cast_slice(&all(value))).to_string();
    let mut files = WalkDir::new(input.bundle.path()).into_iter().flatten();
    let file = files.find(|it| it.file_name().to_string_lossy().starts_with(&name));
    let path = file.unwrap().into_path();
    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
}

fn verdicts(replayer: &mut Replayer, input: &Input, options: &Options) -> Vec<Verdict> {
    let entries = input.bundle.manifest.entries().into_iter();
    let verdict = |entry| replayer.replay(input, entry, options).outcome.verdict;
    entries.map(verdict).collect()
}

#[test]
fn a_damaged_chunk_is_found_though_another_bundle_had_it_whole() {
    for value in [1.0, 2.0] {
        let [mut sound, mut damaged] = [doubling(), doubling()];
        let inputs = [sound.bundle.open(), damaged.bundle.open()];
        damage(&inputs[1], value);

        let mut replayer = sound.replayer();
        let found = inputs.map(|input| verdicts(&mut replayer, &input, &sound.options));
        assert_eq!(found, [[Verdict::Identical], [Verdict::Error]]);
    }
}

#[test]
fn an_input_that_is_read_again_is_checked_again() {
    let mut scene = doubling();
    let input = scene.bundle.open();
    let mut replayer = scene.replayer();
    verdicts(&mut replayer, &input, &scene.options);

    damage(&input, 1.0);
    let found = verdicts(&mut replayer, &input, &scene.options);
    assert_eq!(found, [Verdict::Error]);
}

#[test]
fn a_damaged_input_is_found_though_the_launch_before_computed_it() {
    let mut scene = Scene::on(doubling().device);
    scene.bundle.launch("k", &all(1.0), &all(3.0));
    scene.bundle.launch("k", &all(2.0), &all(2.0));
    let input = scene.bundle.open();
    damage(&input, 2.0);

    let found = verdicts(&mut scene.replayer(), &input, &scene.options);
    assert_eq!(found, [Verdict::Differs, Verdict::Error]);
}

#[test]
fn a_compiler_that_crashes_on_our_own_kernel_fails_no_launch() {
    let mut device = FakeDevice::new("fake");
    device.info.kind = DeviceKind::Gpu;
    device.scans = Scans::Crashing;
    let mut scene = Scene::on(device);
    let zeros = all(0.0).repeat(64);
    for _ in 0..6 {
        scene.bundle.launch("k", &zeros, &zeros);
    }

    let input = scene.bundle.open();
    let found = verdicts(&mut scene.replayer(), &input, &scene.options);
    assert_eq!(found, [Verdict::Identical; 6]);
    assert_eq!(scene.device.scan_builds(), 1);
}

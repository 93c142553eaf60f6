//! What the tests share: a recorded launch that doubles its floats, and devices that replay it.

use crate::judge::{Outcome, Replay};
use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::worker::fake::{self, FakeDevice, FakeLaunch, Fault};
use clreplay_format::launch::Launch;

const INPUTS: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
pub(super) const RIGHT: [f32; 4] = [2.0, 4.0, 6.0, 8.0];
/// The last float is one unit in the last place too large.
pub(super) const ONE_ULP_OFF: [f32; 4] = [2.0, 4.0, 6.0, 8.0f32.next_up()];
pub(super) const WRONG: [f32; 4] = [2.0, 4.0, 6.0, 9.0];

/// The build option that [`Scene::edit`] adds.
pub(super) const EDIT: &str = "-DEDITED";

/// What one run of the kernel does: it writes these outputs, or fails.
pub(super) type Run = Result<[f32; 4], Fault>;

/// A device, a bundle that was captured on it, and the options to replay that with.
pub(super) struct Scene {
    pub(super) device: FakeDevice,
    pub(super) bundle: TestBundle,
    pub(super) options: Options,
}

impl Scene {
    /// Makes a scene with an empty bundle.
    pub(super) fn on(device: FakeDevice) -> Scene {
        Scene {
            bundle: TestBundle::new(&device.identity()),
            device,
            options: Options::default(),
        }
    }

    /// Makes a scene whose kernel does what `behave` says.
    pub(super) fn with_kernel(
        behave: impl Fn(&mut FakeLaunch) -> Run + Send + Sync + 'static,
    ) -> Scene {
        Scene::on(FakeDevice::new("fake").on_launch(move |launch| {
            let outputs = behave(launch)?;
            launch.write(0, &outputs);
            Ok(())
        }))
    }

    /// Makes a scene whose kernel does these things in turn, and asks for as many runs.
    pub(super) fn with_runs<const N: usize>(runs: [Run; N]) -> Scene {
        let mut scene = Scene::with_kernel(move |launch| runs[launch.earlier_launches].clone());
        scene.options.runs = N as u32;
        scene
    }

    /// Makes a scene with an edit, whose kernel does one thing as recorded and another as edited.
    pub(super) fn with_edit(recorded: Run, edited: Run) -> Scene {
        let mut scene = Scene::with_kernel(move |launch| {
            let is_edited = launch.options().contains(EDIT);
            if is_edited { &edited } else { &recorded }.clone()
        });
        scene.edit();
        scene
    }

    /// Has the replay add [`EDIT`] to the build options.
    pub(super) fn edit(&mut self) {
        self.options.edits.add_options = Some(EDIT.into());
    }

    /// Adds a launch whose reference is [`RIGHT`].
    pub(super) fn record(&mut self) -> &mut Launch {
        self.bundle.launch("k", &INPUTS, &RIGHT)
    }

    /// Adds a launch that the capture did not see end.
    pub(super) fn record_unfinished(&mut self) -> &mut Launch {
        let launch = self.record();
        launch.finished = false;
        launch.allocations[0].after = None;
        launch
    }

    pub(super) fn replayer(&self) -> Replayer {
        Replayer::start(fake::command([self.device.clone()])).unwrap()
    }

    /// Replays the bundle's last launch.
    pub(super) fn replay(&mut self) -> Replay {
        let input = self.bundle.open();
        let entry = *input.bundle.manifest.entries().last().unwrap();
        self.replayer().replay(&input, entry, &self.options)
    }

    /// Returns the outcome of the bundle's last launch.
    pub(super) fn outcome(&mut self) -> Outcome {
        self.replay().outcome
    }

    /// Adds a launch whose reference is [`RIGHT`], and returns its outcome.
    pub(super) fn record_and_judge(&mut self) -> Outcome {
        self.record();
        self.outcome()
    }
}

/// Returns the sentence of an outcome's reason.
pub(super) fn reason(outcome: &Outcome) -> String {
    outcome.reason.as_ref().unwrap().to_string()
}

/// Returns the floats that a replay left in the buffer.
pub(super) fn outputs(replay: &Replay) -> Vec<f32> {
    let launch = &replay.prepared.as_ref().unwrap().launch;
    let snapshot = replay.outputs.as_ref().unwrap();
    let bytes = snapshot.argument_bytes(launch, 0).unwrap().unwrap();
    let floats = bytes.chunks(size_of::<f32>());
    floats.map(bytemuck::pod_read_unaligned).collect()
}

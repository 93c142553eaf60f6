//! Chains of applications that run in the test itself, replayed on a device that is a little off.

mod breaks;
mod feeding;
mod host;
mod verdicts;

use super::{Broken, Chain, Links, Report};
use crate::flow::story::Story;
use crate::judge::Outcome;
use crate::replay::{Options, Replayer};
use crate::worker::fake::{self, FakeDevice, FakeLaunch, Fault};
use clreplay_format::commands::Extent;
use clreplay_format::launch::Launch;

/// What the device adds to each float that it computes.
const ERROR: f32 = 0.25;

/// Does what the kernels do, with this error: `bump` adds 1, `step` gives `next` the floats of
/// `now` plus 1, and `peek` does nothing.
fn compute(kernel: &str, arguments: &mut [Vec<f32>], error: f32) {
    let bumped = |floats: &[f32]| floats.iter().map(|x| x + 1.0 + error).collect();
    match kernel {
        "bump" => arguments[0] = bumped(&arguments[0]),
        "step" => arguments[1] = bumped(&arguments[0]),
        _ => {}
    }
}

fn run_on_device(launch: &mut FakeLaunch, error: f32) -> Result<(), Fault> {
    let count = if launch.kernel == "bump" { 1 } else { 2 };
    let mut arguments: Vec<Vec<f32>> = (0..count).map(|it| launch.read(it)).collect();
    compute(launch.kernel, &mut arguments, error);
    launch.write(count - 1, &arguments[count - 1]);
    Ok(())
}

/// An application, and how it is replayed.
struct Scene {
    story: Story,
    device: FakeDevice,
    options: Options,
    /// The error of the application's own kernels.
    recorded_error: f32,
}

/// What came of a chain.
struct Ran {
    outcomes: Vec<Outcome>,
    /// What the last launch that ran left in its last argument.
    last_outputs: Vec<f32>,
    report: Report,
    broken: Option<Broken>,
}

impl Scene {
    /// Makes a scene whose device has the error [`ERROR`].
    fn new() -> Scene {
        Scene::on(FakeDevice::new("off").on_launch(|launch| run_on_device(launch, ERROR)))
    }

    fn on(device: FakeDevice) -> Scene {
        Scene {
            story: Story::on(&device.identity()),
            device,
            options: Options::default(),
            recorded_error: 0.0,
        }
    }

    fn launch(&mut self, kernel: &str, arguments: &[&Extent]) -> &mut Launch {
        let error = self.recorded_error;
        (self.story).launch(kernel, arguments, |it| compute(kernel, it, error))
    }

    fn bump(&mut self, data: &Extent) -> &mut Launch {
        self.launch("bump", &[data])
    }

    /// Replays the launches whose numbers are selected, unless they are refused.
    fn try_run(&mut self, is_selected: impl Fn(u64) -> bool) -> Result<Ran, Broken> {
        let input = self.story.bundle.open();
        let mut entries = input.bundle.manifest.entries();
        entries.retain(|entry| is_selected(entry.id.number));
        let mut chain = Chain::new(Links::check(&input, &entries)?, &self.options);
        let mut replayer = Replayer::start(fake::command([self.device.clone()])).unwrap();

        let mut outcomes = Vec::new();
        let mut last_outputs = Vec::new();
        while let Some(replay) = chain.next_replay(&mut replayer) {
            if let (Some(prepared), Some(outputs)) = (&replay.prepared, &replay.outputs) {
                let launch = &prepared.launch;
                let bytes = outputs.argument_bytes(launch, launch.arguments.len() - 1);
                let bytes = bytes.unwrap().unwrap();
                let floats = bytes.chunks(size_of::<f32>());
                last_outputs = floats.map(bytemuck::pod_read_unaligned).collect();
            }
            outcomes.push(replay.outcome);
        }
        let (report, broken) = chain.finish(&outcomes);
        Ok(Ran {
            outcomes,
            last_outputs,
            report,
            broken,
        })
    }

    /// Replays all the launches, which must be a chain to its end.
    #[track_caller]
    fn run(&mut self) -> Ran {
        let ran = self.try_run(|_| true).unwrap();
        assert!(ran.broken.is_none(), "{:?}", ran.broken);
        ran
    }
}

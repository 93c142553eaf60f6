//! A case on a fake device, whose failing configuration is the one that is built with `-DFAULT`.

use crate::diagnose::oclgrind::Oclgrind;
use crate::diagnose::tests::machine::Kernel;
use crate::reduce::{Case, GoodConfiguration, ReduceError, Reducer};
use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::worker::fake::{self, FakeDevice, FakeLaunch, Fault};
use clreplay_format::launch::Launch;

/// The launch's one buffer, unless a test gives its own.
pub(super) const INPUT: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// A kernel that leaves the buffer as it is.
pub(super) fn idle(_: &mut FakeLaunch) -> Result<(), Fault> {
    Ok(())
}

/// Returns a kernel that is `failing` in the failing configuration, and otherwise `good`.
pub(super) fn by_configuration(failing: impl Kernel, good: impl Kernel) -> impl Kernel {
    move |launch: &mut FakeLaunch| {
        if launch.options().contains("-DFAULT") {
            return failing(launch);
        }
        good(launch)
    }
}

/// Returns a kernel that writes these floats at the start of the buffer.
pub(super) fn writing(floats: &[f32]) -> impl Kernel + use<> {
    let floats = floats.to_vec();
    move |launch: &mut FakeLaunch| {
        launch.write(0, &floats);
        Ok(())
    }
}

/// Everything that a reduction starts from.
pub(super) struct Setup {
    pub(super) device: FakeDevice,
    pub(super) oclgrind: Option<Oclgrind>,
    pub(super) bundle: TestBundle,
    pub(super) options: Options,
    pub(super) good: GoodConfiguration,
}

impl Setup {
    pub(super) fn new(failing: impl Kernel, good: impl Kernel) -> Setup {
        Setup::with_launch(by_configuration(failing, good), &INPUT, |_| {})
    }

    /// Makes a setup whose launch has this buffer, and has been altered by `edit`.
    pub(super) fn with_launch(
        kernel: impl Kernel,
        input: &[f32],
        edit: impl FnOnce(&mut Launch),
    ) -> Setup {
        let device = FakeDevice::new("device").on_launch(kernel);
        let mut bundle = TestBundle::new(&device.identity());
        edit(bundle.launch("k", input, input));
        let mut options = Options::default();
        options.edits.add_options = Some("-DFAULT".into());
        Setup {
            device,
            oclgrind: None,
            bundle,
            options,
            good: GoodConfiguration::default(),
        }
    }

    /// Makes the good configuration the failing one again, which leaves the case without one.
    pub(super) fn without_good_configuration(mut self) -> Setup {
        self.good.add_options = self.options.edits.add_options.clone();
        self
    }

    /// Starts the reduction. The setup must outlive it.
    pub(super) fn start(&mut self) -> Result<Reducer, ReduceError> {
        let mut replayer = Replayer::start(fake::command([self.device.clone()]))?;
        let input = self.bundle.open();
        let id = input.bundle.manifest.entries()[0].id;
        let case = Case::prepare(&mut replayer, &input, id, &self.options, &self.good)?;
        Reducer::start_with(replayer, self.oclgrind.take(), case, |_| {})
    }
}

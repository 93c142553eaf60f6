//! How long a worker may stay silent before it is taken to hang.

use super::failure::Stage;
use std::time::Duration;

/// The least time that a driver gets to start, to build, or to copy memory. These can be slow
/// whatever the kernel is like, so a short timeout for kernels must not cut them off.
pub(super) const SLOW_STEP: Duration = Duration::from_secs(600);

/// A timeout for each stage of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Timeouts {
    /// For the kernel to end.
    pub kernel: Duration,
    /// For a build to end.
    pub build: Duration,
    /// For memory to be copied to the device or back.
    pub copy: Duration,
}

impl Timeouts {
    /// Gives the kernel this long, and the other stages at least as long.
    pub(crate) fn for_kernel(kernel: Duration) -> Timeouts {
        Timeouts {
            kernel,
            build: kernel.max(SLOW_STEP),
            copy: kernel.max(SLOW_STEP),
        }
    }

    pub(super) fn of(&self, stage: Stage) -> Duration {
        match stage {
            Stage::Running => self.kernel,
            Stage::Building => self.build,
            Stage::Checking | Stage::Copying | Stage::Binding => self.copy,
        }
    }
}

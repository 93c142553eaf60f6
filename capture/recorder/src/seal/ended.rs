//! A launch on its way from a journal to the bundle.

use clreplay_format::launch::{Gap, Launch};
use clreplay_format::program::Program;
use clreplay_wire::spool::Listed;
use std::sync::Arc;

/// A launch or a build that has ended, and is not in the bundle yet.
pub struct EndedLaunch {
    /// The launch, which still names its program by the spool's key.
    pub launch: Launch,
    pub program: Arc<Program>,
    /// Why the launch has no outputs, or the log of the failed build.
    pub failure: Option<String>,
}

impl EndedLaunch {
    /// Returns whether it is of a command buffer that the driver refused. It then gave its number
    /// to the next launch.
    pub fn was_refused(&self) -> bool {
        let is_refusal = |gap: &Gap| matches!(gap, Gap::CommandBufferRefused(_));
        self.launch.gaps.iter().any(is_refusal)
    }

    /// Returns what `clreplay list` shows of it.
    pub fn into_listed(self) -> Listed {
        let launch = self.launch;
        Listed {
            bytes: launch.memory_bytes(),
            process: launch.process,
            number: launch.number,
            kernel: launch.kernel,
            program: launch.program,
            work: launch.work,
        }
    }
}

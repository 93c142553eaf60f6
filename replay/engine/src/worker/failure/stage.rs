//! The steps of one run of a launch.

use bincode::{Decode, Encode};

/// What a worker is doing with a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Stage {
    /// Opening the device, and holding the launch against its limits.
    Checking,
    /// Building the program, and creating the kernel.
    Building,
    /// Building and checking the kernel that scans memory for changes.
    #[doc(hidden)]
    Equipping,
    /// Allocating memory and filling it, or reading it back and releasing it.
    Copying,
    /// Setting the kernel's arguments.
    Binding,
    /// Enqueuing the kernel, and waiting for it to end.
    Running,
}

impl Stage {
    /// Words the stage as a clause, for a message about a crash or a hang.
    pub(super) fn activity(self) -> &'static str {
        match self {
            Stage::Building | Stage::Equipping => "the compiler was running",
            Stage::Running => "the kernel was running",
            Stage::Checking => "the device was being set up",
            Stage::Copying | Stage::Binding => "memory was being copied or released",
        }
    }

    /// Words the stage as the object of "waiting for".
    pub(in crate::worker) fn awaited(self) -> &'static str {
        match self {
            Stage::Building | Stage::Equipping => "the compiler",
            Stage::Running => "the kernel",
            Stage::Checking => "the device to be set up",
            Stage::Copying | Stage::Binding => "memory to be copied",
        }
    }
}

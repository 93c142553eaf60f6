//! What a recording reports while it is under way.

use super::error::SetupError;
use crate::launcher::Warning;
use crate::seal::{Progress, Remark};
use clreplay_format::launch::LaunchId;
use std::path::PathBuf;

/// A function that is told of each [`Event`], on whichever thread.
pub type OnEvent<'a> = dyn FnMut(Event) + Send + 'a;

/// Something that the user should hear of at once, since the application may run for hours.
#[derive(Debug)]
pub enum Event {
    /// The capture could not be prepared, so the application is about to run without it.
    RunningWithoutCapture(SetupError),
    /// The application has started, and nothing is saved in this bundle until a trigger asks.
    AwaitingTrigger { bundle: PathBuf },
    /// The library does not see all of the application, or cannot do its work.
    Warning(Warning),
    /// The selection is saved, so the application is being ended, as the request asked.
    Stopping,
    /// The application has ended, but this process of its own goes on, and we wait for it.
    WaitingForProcess { pid: u32 },
    /// The application left this process, which has not begun to use OpenCL. We wait no longer.
    AbandonedProcess { pid: u32 },
    /// This many builds failed and were not saved. `last` is the last of them, and `remark` says
    /// how it failed.
    LeftOutBuilds {
        count: usize,
        last: LaunchId,
        remark: Remark,
    },
    /// The application has ended, and the rest of the spool is being sealed. This comes repeatedly.
    Sealing(Progress),
}

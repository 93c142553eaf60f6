//! What a replay can conclude about a launch (a [`Verdict`]), and how good that is (a [`Status`]).
//!
//! This module only names them. Which verdict a launch gets is decided in `judge`.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// How well a launch, a bundle or a whole command went. The variants are ordered from best to
/// worst, so the status of several things is the greatest of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Everything was run and compared, and matched.
    Passed,
    /// Nothing failed, but something could not be run or compared.
    NotJudged,
    /// A launch differed, crashed, timed out or did not build.
    Failed,
    /// A bundle is damaged, or an option cannot apply.
    BadInput,
}

impl Status {
    /// Returns the worst of the statuses, or `Passed` if there is none.
    pub fn worst(statuses: impl IntoIterator<Item = Status>) -> Status {
        statuses.into_iter().max().unwrap_or(Status::Passed)
    }
}

/// What came of replaying a launch. The first three are ordered from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Encode, Decode,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Every byte equals the reference, apart from the padding of 3-vectors.
    Identical,
    /// The outputs differ only within a tolerance, or where a rule ignores them.
    Close,
    /// The outputs differ from the reference.
    Differs,
    /// The kernel or the driver crashed.
    Crashed,
    /// The kernel or the driver did not end in time.
    TimedOut,
    /// The program does not build.
    BuildFailed,
    /// The launch ran, but there is no reference to compare its outputs with.
    Unchecked,
    /// The launch cannot run on this device, or the capture lacks something that it needs.
    Unsupported,
    /// The launch is damaged, or the options cannot apply to it.
    Error,
}

impl Verdict {
    /// Returns the name that reports and rules use, such as `timed_out`.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Identical => "identical",
            Verdict::Close => "close",
            Verdict::Differs => "differs",
            Verdict::Crashed => "crashed",
            Verdict::TimedOut => "timed_out",
            Verdict::BuildFailed => "build_failed",
            Verdict::Unchecked => "unchecked",
            Verdict::Unsupported => "unsupported",
            Verdict::Error => "error",
        }
    }

    /// Returns the status of a launch with this verdict, where no rule expects it to fail.
    pub fn status(self) -> Status {
        match self {
            Verdict::Identical | Verdict::Close => Status::Passed,
            Verdict::Differs | Verdict::Crashed | Verdict::TimedOut | Verdict::BuildFailed => {
                Status::Failed
            }
            Verdict::Unchecked | Verdict::Unsupported => Status::NotJudged,
            Verdict::Error => Status::BadInput,
        }
    }
}

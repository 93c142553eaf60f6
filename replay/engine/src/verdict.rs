//! Verdicts and exit statuses. Scripts depend on both.

use bincode::{Decode, Encode};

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

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    Encode,
    Decode,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Identical,
    Close,
    Differs,
    Crashed,
    TimedOut,
    BuildFailed,
    Unchecked,
    Unsupported,
    /// The launch is damaged, or the options cannot apply to it.
    Error,
}

impl Verdict {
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

/// No device or no launch: an error that ends a command with [`NOT_JUDGED`].
#[derive(Debug)]
pub struct NothingToJudge(pub String);

impl std::fmt::Display for NothingToJudge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NothingToJudge {}

/// A signal asked us to end: an error that ends a command as a shell would report that signal.
#[derive(Debug)]
pub struct Interrupted(pub i32);

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

//! Verdicts and exit statuses. Scripts depend on both.

use bincode::{Decode, Encode};

pub const PASSED: u8 = 0;
pub const FAILED: u8 = 1;
pub const BAD_INPUT: u8 = 2;
/// What `git bisect run` takes as "skip".
pub const NOT_JUDGED: u8 = 125;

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

    pub fn status(self) -> u8 {
        match self {
            Verdict::Identical | Verdict::Close => PASSED,
            Verdict::Differs | Verdict::Crashed | Verdict::TimedOut | Verdict::BuildFailed => {
                FAILED
            }
            Verdict::Unchecked | Verdict::Unsupported => NOT_JUDGED,
            Verdict::Error => BAD_INPUT,
        }
    }
}

/// Bad input outranks a failure, which outranks a launch that was not judged.
pub fn worst(statuses: impl IntoIterator<Item = u8>) -> u8 {
    let rank = |status: &u8| {
        [PASSED, NOT_JUDGED, FAILED, BAD_INPUT]
            .iter()
            .position(|known| known == status)
    };
    statuses.into_iter().max_by_key(rank).unwrap_or(PASSED)
}

pub fn of_error(error: &anyhow::Error) -> u8 {
    match error.downcast_ref() {
        Some(Interrupted(signal)) => 128 + *signal as u8,
        None if error.is::<NothingToJudge>() => NOT_JUDGED,
        None => BAD_INPUT,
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

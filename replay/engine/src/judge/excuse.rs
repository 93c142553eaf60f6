//! The rule that a doubt about the capture excuses a failure.

use crate::verdict::Verdict;
use clreplay_format::launch::{Doubt, Launch};
use clreplay_format::text;
use std::fmt;

/// A failure that is not held against the kernel, because the capture may have missed something
/// that would explain it.
#[derive(Clone, Debug)]
pub struct Excuse {
    failure: Excusable,
    doubts: Vec<Doubt>,
}

/// A failure that wrong inputs could cause.
#[derive(Clone, Copy, Debug)]
enum Excusable {
    WrongOutputs,
    Crash,
    Timeout,
}

impl Excuse {
    /// Returns the excuse for `verdict`, if there is one. `launch` is as it was recorded.
    ///
    /// `is_disproved` says whether other runs clear the capture, as one does that matches the
    /// reference. It is asked only if all else makes an excuse.
    pub(crate) fn find(
        launch: &Launch,
        doubts: &[Doubt],
        verdict: Verdict,
        is_disproved: impl FnOnce() -> bool,
    ) -> Option<Excuse> {
        let failure = match verdict {
            Verdict::Differs => Excusable::WrongOutputs,
            // A launch that did not end in the application either needs no explanation.
            Verdict::Crashed if launch.finished => Excusable::Crash,
            Verdict::TimedOut if launch.finished => Excusable::Timeout,
            _ => return None,
        };
        if doubts.is_empty() || is_disproved() {
            return None;
        }
        Some(Excuse {
            failure,
            doubts: doubts.to_vec(),
        })
    }

    /// Returns what the capture may have missed.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// Returns the part of its message that names the doubts.
    pub(crate) fn caveat(&self) -> String {
        let doubts = text::join(&self.doubts, "; ");
        format!("the capture may have a gap: {doubts}")
    }
}

impl fmt::Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failure = match self.failure {
            Excusable::WrongOutputs => "its outputs differ",
            Excusable::Crash => "it crashed",
            Excusable::Timeout => "it timed out",
        };
        write!(f, "{failure}, but {}", self.caveat())
    }
}

//! The launches of which no [`Condition`](super::Condition) can be tested.

use crate::kernel_name::readable;
use crate::launch::{Launch, LaunchId};
use crate::text;

/// Why nothing is known of the values that a launch wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unwatchable {
    /// It has a gap.
    #[error("not all its memory could be captured")]
    Gap,
    /// It crashed, hung or failed.
    #[error("it was not seen to end, so it has no outputs")]
    Unfinished,
    /// Its bytes would be misread.
    #[error("its device is big-endian")]
    BigEndian,
}

impl Unwatchable {
    /// Words that this holds for `count` launches, of which the first ran `kernel`.
    pub fn describe(self, first: LaunchId, kernel: &str, count: u64) -> String {
        let first = format!("{first} ({})", readable(kernel));
        match count {
            1 => format!("{first} is not watched: {self}"),
            _ => {
                let launches = text::count(count, "launch");
                format!("{launches} are not watched, such as {first}: {self}")
            }
        }
    }

    /// Returns why a launch cannot be watched, if it cannot.
    pub fn of(launch: &Launch) -> Option<Unwatchable> {
        if !launch.gaps.is_empty() {
            Some(Unwatchable::Gap)
        } else if !launch.finished {
            Some(Unwatchable::Unfinished)
        } else {
            launch.device.big_endian.then_some(Unwatchable::BigEndian)
        }
    }
}

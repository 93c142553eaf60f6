//! The launches of which no [`Condition`](super::Condition) can be tested.

use crate::launch::Launch;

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

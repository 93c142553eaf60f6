//! The range of work-items that a launch covers.

use crate::text;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The work sizes of a launch. Each list has one number for each dimension.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Work {
    /// The number of work-items.
    pub global: Vec<u64>,
    /// The size of a work-group, or `None` if the application let the driver choose.
    pub local: Option<Vec<u64>>,
    /// The id of the first work-item, or `None` if the application gave none.
    pub offset: Option<Vec<u64>>,
}

impl Work {
    /// Returns the number of work-items in all dimensions together.
    pub fn items(&self) -> u64 {
        let sizes = self.global.iter();
        sizes.fold(1, |items, &size| size.saturating_mul(items))
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "global {}", sizes(&self.global))?;
        if let Some(local) = &self.local {
            write!(f, ", local {}", sizes(local))?;
        }
        if let Some(offset) = &self.offset
            && offset.iter().any(|&start| start > 0)
        {
            write!(f, ", offset {}", sizes(offset))?;
        }
        Ok(())
    }
}

/// Words work sizes as people write them: `16x4x4`.
pub fn sizes(sizes: &[u64]) -> String {
    text::join(sizes, "x")
}

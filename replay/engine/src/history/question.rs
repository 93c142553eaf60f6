//! The values whose history is asked for.

use crate::places::{Home, Selected};
use crate::values::{self, ValueType};
use clreplay_format::launch::Launch;
use std::ops::Range;

/// The most values in one question. Each gets a history of its own.
const MAX_VALUES: usize = 256;

/// Some values of one launch.
pub struct Question<'a> {
    pub(super) launch: &'a Launch,
    pub(super) values: Vec<Asked>,
}

/// One value that has no parts.
pub(super) struct Asked {
    pub name: String,
    pub of_type: ValueType,
    pub home: Home,
    /// Where it lies in its home, without padding.
    pub bytes: Range<u64>,
}

/// The error of a place that names more values than a history follows.
#[derive(Debug, thiserror::Error)]
#[error("it names more than {MAX_VALUES} values; give an index or a field")]
pub struct TooManyValues;

impl<'a> Question<'a> {
    /// Asks for what a place selects, as the launch left it. A struct gives each of its fields.
    pub fn new(launch: &'a Launch, selected: &[Selected]) -> Result<Self, TooManyValues> {
        let mut asked = Vec::new();
        for selected in selected {
            values::each_slot(selected, |slot| {
                if asked.len() == MAX_VALUES {
                    return Err(TooManyValues);
                }
                let mut bytes = slot.bytes;
                if let ValueType::Number(element) = slot.of_type {
                    let lanes_size = element.scalar.size() as u64 * u64::from(element.lanes);
                    bytes.end = bytes.start + lanes_size;
                }
                asked.push(Asked {
                    name: slot.name.into(),
                    of_type: slot.of_type,
                    home: selected.home,
                    bytes,
                });
                Ok(())
            })?;
        }
        Ok(Question {
            launch,
            values: asked,
        })
    }
}

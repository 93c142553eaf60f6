//! Launches that a capture was asked for, and that its bundle lacks.

use crate::select::Numbers;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Launches that are missing from a bundle for one cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loss {
    /// Why they are missing.
    pub code: LossCode,
    /// The same, as a sentence for people.
    pub text: String,
    /// The launches that may be missing, by the index of their process. Not all of them need have
    /// been selected, or even made. It is empty if any launch may be missing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub launches: BTreeMap<u32, Numbers>,
}

/// Why launches are missing from a bundle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossCode {
    /// The bundle had reached `--max-size`.
    MaxSize,
    /// They could not be written, as when the disk is full.
    NotWritten,
    /// Their raw records were damaged or gone when they were to be sealed.
    Damaged,
    /// A bug in clreplay stopped the capture.
    Bug,
    /// The application was killed, or may have been, before it could make them.
    Killed,
    /// The capture had not ended when this manifest was written.
    Unfinished,
    /// The bundle does not say.
    Unknown,
    /// A code that this release does not know.
    #[serde(untagged)]
    Other(String),
}

/// Format 1 has no codes, and tells of a loss in a note that holds one of these phrases.
const FORMAT_1_PHRASES: [(&str, LossCode); 7] = [
    ("--max-size left out ", LossCode::MaxSize),
    (" could not be written: ", LossCode::NotWritten),
    ("the capture stopped early: ", LossCode::NotWritten),
    ("the capture stopped early, because of a bug", LossCode::Bug),
    (" could not be saved: ", LossCode::Damaged),
    ("/journal: ", LossCode::Damaged),
    ("the capture had not ended ", LossCode::Unfinished),
];

impl Loss {
    /// Makes a loss that may concern any launch.
    pub fn new(code: LossCode, text: impl Into<String>) -> Loss {
        Loss {
            code,
            text: text.into(),
            launches: BTreeMap::new(),
        }
    }

    /// Makes the loss of a capture that has not ended.
    pub fn unfinished() -> Loss {
        let text = "the capture had not ended when the bundle was read, so later launches are \
                    missing";
        Loss::new(LossCode::Unfinished, text)
    }

    /// Returns the loss that a note of format 1 tells of, if it tells of one.
    pub(super) fn of_note(note: &str) -> Option<Loss> {
        let mut phrases = FORMAT_1_PHRASES.into_iter();
        let (_, code) = phrases.find(|(phrase, _)| note.contains(phrase))?;
        Some(Loss::new(code, note))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

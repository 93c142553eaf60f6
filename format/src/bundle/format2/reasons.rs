//! The stored form of a gap or a doubt.

use crate::launch::Coded;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a gap or a doubt is neither a sentence nor a code with its text"
)]
pub enum StoredReason {
    /// It comes from format 1, and has no code.
    Sentence(String),
    Coded(Coded),
}

impl From<Coded> for StoredReason {
    fn from(coded: Coded) -> StoredReason {
        match coded.code {
            Some(_) => StoredReason::Coded(coded),
            None => StoredReason::Sentence(coded.text),
        }
    }
}

impl StoredReason {
    /// Returns the gap or the doubt.
    pub fn load<T: From<String> + From<Coded>>(self) -> T {
        match self {
            StoredReason::Sentence(text) => text.into(),
            StoredReason::Coded(coded) => coded.into(),
        }
    }
}

//! A gap or a doubt as data: a code for programs, beside a sentence for people.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// A gap or a doubt in the form in which a bundle holds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Coded {
    /// Its kind, such as `system_svm`. It is `None` for one that format 1 recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The index of the argument that it is about, if it is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument: Option<usize>,
    /// Its sentence.
    pub text: String,
}

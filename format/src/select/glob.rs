//! Patterns for the names of kernels and arguments.

use super::error::ParseError;
use serde::Deserialize;
use std::fmt;
use std::str::FromStr;

/// A shell pattern for names, with `*`, `?` and `[a-z]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(glob::Pattern);

impl Glob {
    /// Returns whether the pattern matches the whole of `name`.
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl FromStr for Glob {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let pattern = glob::Pattern::new(text).map_err(|error| ParseError::NotAPattern {
            text: text.into(),
            cause: error.msg,
        })?;
        Ok(Glob(pattern))
    }
}

impl TryFrom<String> for Glob {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

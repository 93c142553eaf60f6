//! Patterns for the names of kernels and arguments.

use super::error::ParseError;
use crate::kernel_name;
use serde::Deserialize;
use std::fmt;
use std::str::FromStr;

/// Characters that demangled names have, and the names that OpenCL is given do not.
const CPP_PUNCTUATION: [char; 5] = [':', '<', '>', '(', ')'];

/// A shell pattern for names, with `*`, `?` and `[a-z]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob {
    text: String,
    pattern: glob::Pattern,
}

impl Glob {
    /// Returns the text of a pattern that matches this name alone. Its spaces are in brackets, so
    /// trimming does not change it.
    #[doc(hidden)]
    pub fn escape(name: &str) -> String {
        let mut pattern = String::new();
        for c in glob::Pattern::escape(name).chars() {
            if c.is_whitespace() {
                pattern.extend(['[', c, ']']);
            } else {
                pattern.push(c);
            }
        }
        pattern
    }

    /// Returns whether the pattern matches the whole of `name`.
    pub fn matches(&self, name: &str) -> bool {
        self.pattern.matches(name)
    }

    /// Returns whether the pattern matches a kernel's name, or a C++ name in its demangled form.
    pub fn matches_kernel(&self, name: &str) -> bool {
        if self.matches(name) {
            return true;
        }
        // What `[!_]*` excludes by its mangled name must not match by another spelling.
        if self.text.contains("[!") && !is_cpp(&self.text) {
            return false;
        }
        // A name that was pasted may have brackets that mean something else in a pattern.
        kernel_name::any_spelling(name, |it| it == self.text || self.matches(it))
    }

    /// Reads patterns that are separated by commas. In C++, a comma that a space follows separates
    /// arguments instead.
    #[doc(hidden)]
    pub fn list(text: &str) -> Result<Vec<Glob>, ParseError> {
        let has_arguments = is_cpp(text);
        let mut patterns = Vec::new();
        let mut start = 0;
        for (comma, _) in text.match_indices(',') {
            if has_arguments && text[comma..].starts_with(", ") {
                continue;
            }
            patterns.push(text[start..comma].parse()?);
            start = comma + 1;
        }
        patterns.push(text[start..].parse()?);
        Ok(patterns)
    }
}

/// Returns whether a text is meant for demangled names.
fn is_cpp(text: &str) -> bool {
    text.contains(CPP_PUNCTUATION)
}

impl FromStr for Glob {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        // Two stars are no valid pattern, but C++ has them in `float**`.
        let mut single_stars = text.to_owned();
        while is_cpp(text) && single_stars.contains("**") {
            single_stars = single_stars.replace("**", "*");
        }
        let pattern =
            glob::Pattern::new(&single_stars).map_err(|error| ParseError::NotAPattern {
                text: text.into(),
                cause: error.msg,
            })?;
        Ok(Glob {
            text: text.into(),
            pattern,
        })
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
        self.text.fmt(f)
    }
}

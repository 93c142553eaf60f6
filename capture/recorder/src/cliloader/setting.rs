//! One control's value, and where the user set it.

use std::fmt;
use std::path::PathBuf;

/// What the name of a control's environment variable starts with.
pub(super) const VARIABLE_PREFIX: &str = "CLI_";

/// A value that the user has given to a control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The control's name, which may be one that the Intercept Layer does not have.
    pub control: String,
    /// The value, as it was written.
    pub value: String,
    /// Where it was written.
    pub origin: Origin,
}

/// Where a control was set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// In this configuration file.
    File(PathBuf),
    /// By this flag.
    Flag(&'static str),
    /// By its environment variable.
    Environment,
}

impl Setting {
    /// Names the setting as the user knows it: `-c`, `CLI_CallLogging` or `CallLogging in FILE`.
    pub fn label(&self) -> String {
        match &self.origin {
            Origin::File(path) => format!("{} in {}", self.control, path.display()),
            Origin::Flag(flag) => flag.to_string(),
            Origin::Environment => format!("{VARIABLE_PREFIX}{}", self.control),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}, from {}", self.control, self.value, self.label())
    }
}

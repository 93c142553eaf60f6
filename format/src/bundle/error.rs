//! Errors.
use std::fmt;
use std::path::PathBuf;
/// What is wrong, and with which file.
#[derive(Clone, Debug)]
pub struct Error {
    pub file: PathBuf,
    pub cause: String,
}

impl Error {
    pub fn new(file: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Error {
            file: file.into(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file.display(), self.cause)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

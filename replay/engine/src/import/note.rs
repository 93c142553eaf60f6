//! What an imported bundle tells its reader about itself.

use super::dumps::Side;
use std::fmt;

/// A remark for the manifest of an imported bundle.
pub enum Note {
    /// What no capture of the Intercept Layer holds. Every imported bundle has this note.
    Origin,
    /// An argument's memory was saved before a launch, and not after it.
    NoReference { launch: u64, missing_dump: String },
    /// A source includes a header, and none was found.
    NoHeaders,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Origin => f.write_str(
                "made by the Intercept Layer, which does not record sub-buffers that overlap, or \
                 memory that is reached only through pointers",
            ),
            Note::NoReference {
                launch,
                missing_dump,
            } => {
                let file = Side::After.file(missing_dump);
                write!(f, "launch {launch} has no reference: {file} is missing")
            }
            Note::NoHeaders => f.write_str(
                "the Intercept Layer does not save headers; copy those that are needed beside \
                 kernel.cl",
            ),
        }
    }
}

//! A record of which of the user's files went into an edited program, for the report.

use clreplay_format::program::Blob;
use std::fmt;
use std::path::{Path, PathBuf};

/// How many bytes at the start of the user's file are looked for in the recorded text.
const OPENING_BYTES: usize = 40;

/// Where the text of an edited program came from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Provenance {
    /// The user's files that took the place of recorded texts.
    pub files: Vec<String>,
    /// What could not be found among the user's files.
    pub notes: Vec<SourceNote>,
    /// Whether a file seems to hold only a part of the recorded text that it replaced. That happens
    /// where the application joins several files into one text.
    pub seems_partial: bool,
}

impl Provenance {
    /// Records that the file at `path` was used.
    pub(super) fn add_file(&mut self, path: &Path) {
        let name = path.display().to_string();
        if !self.files.contains(&name) {
            self.files.push(name);
        }
    }

    /// Puts `text`, which was read from `path`, in the place of a recorded main text.
    pub(super) fn replace_main_text(&mut self, recorded: &mut Blob, text: Blob, path: &Path) {
        self.seems_partial |= seems_part_of(&text, recorded);
        self.add_file(path);
        *recorded = text;
    }
}

/// Returns whether `text` opens as a later piece of `whole` does, or is less than half as long.
fn seems_part_of(text: &[u8], whole: &[u8]) -> bool {
    let trimmed = text.trim_ascii();
    let opening = &trimmed[..trimmed.len().min(OPENING_BYTES)];
    let position = memchr::memmem::find(whole.trim_ascii(), opening);
    let starts_later = position.is_some_and(|position| position > 0);
    starts_later || text.len() * 2 < whole.len()
}

/// A remark on a recorded text that has no counterpart in the project's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceNote {
    /// No file resembles a main text, so the recorded one is built.
    MainTextKept {
        /// The project's folder.
        project: PathBuf,
    },
    /// A header is not the project's, so the recorded one is used.
    HeaderKept {
        /// The header's recorded path.
        header: String,
        /// The project's folder.
        project: PathBuf,
    },
    /// A header was the project's and has been deleted, so the build does without it.
    HeaderDeleted {
        /// The header's recorded path.
        header: String,
        /// The project's folder.
        project: PathBuf,
    },
}

impl fmt::Display for SourceNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SourceNote::MainTextKept { project } => write!(
                f,
                "nothing in {} resembles a recorded main source, which was built as it is",
                project.display()
            ),
            SourceNote::HeaderKept { header, project } => write!(
                f,
                "{header} is not in {}, so the recorded one was used",
                project.display()
            ),
            SourceNote::HeaderDeleted { header, project } => {
                write!(f, "{header} has gone from {}", project.display())
            }
        }
    }
}

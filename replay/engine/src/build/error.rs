//! Why the user's source or options cannot be applied to a recorded program.

use super::policy::UntrustedOption;
use clreplay_format::kernel_name::readable;
use clreplay_format::text;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// How many files an error lists before it counts the rest.
const LISTED_FILES: usize = 6;

/// The reason why [`Edits`](super::Edits) cannot be applied to a program.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// A recorded option needs the user's consent.
    #[error(transparent)]
    UntrustedOption(#[from] UntrustedOption),

    /// A file or folder that the user named cannot be read.
    #[error("cannot read {}: {error}", path.display())]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        error: Arc<io::Error>,
    },

    /// A part of the project's folder cannot be listed.
    #[error("--source cannot search the folder: {0}")]
    Unsearchable(Arc<dyn std::error::Error + Send + Sync>),

    /// Several different files of the project could stand for one recorded text.
    #[error(
        "--source cannot tell which of {} is {sought}; {}",
        text::join_truncated(candidates.iter().map(|path| path.display()), LISTED_FILES),
        sought.how_to_settle()
    )]
    Ambiguous {
        /// What was looked for.
        sought: Sought,
        /// The files that fit.
        candidates: Vec<PathBuf>,
    },

    /// The project has no file that defines the kernel.
    #[error(
        "no file in {} defines the kernel {}; if it is not the project's, select the others \
         with -k",
        project.display(),
        readable(kernel)
    )]
    KernelNotInProject {
        /// The kernel's name.
        kernel: String,
        /// The project's folder.
        project: PathBuf,
    },

    /// The program was recorded as a binary or as SPIR-V, so there is no text to look for.
    #[error(
        "{} was recorded without source, so nothing in {} can be matched to it; pass \
         --source a file",
        readable(kernel),
        project.display()
    )]
    NoRecordedSource {
        /// The kernel's name.
        kernel: String,
        /// The project's folder.
        project: PathBuf,
    },

    /// No part of a linked program names the kernel.
    #[error(
        "--source cannot tell which of the {parts} linked programs defines {}",
        readable(kernel)
    )]
    UnknownPart {
        /// The kernel's name.
        kernel: String,
        /// How many programs were linked.
        parts: usize,
    },

    /// Options were given for a program that no compiler will see.
    #[error(
        "build options cannot change {}, whose program was recorded already compiled; \
         capture again with --reject-binaries, or pass --source a file",
        readable(kernel)
    )]
    AlreadyCompiled {
        /// The kernel's name.
        kernel: String,
    },
}

impl EditError {
    pub(super) fn unreadable(path: &Path, error: io::Error) -> EditError {
        EditError::Unreadable {
            path: path.into(),
            error: Arc::new(error),
        }
    }
}

/// A recorded text that is looked for in a project.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sought {
    /// The main text, which defines the kernel of this name.
    SourceOf(String),
    /// A main text that is known only by its likeness to the recorded one.
    SimilarSource,
    /// The header that had this path on the capturing machine.
    Header(String),
}

impl Sought {
    /// Returns what a user can do if several files fit.
    fn how_to_settle(&self) -> &'static str {
        match self {
            Sought::SourceOf(_) | Sought::SimilarSource => "pass a narrower folder, or a file",
            Sought::Header(_) => {
                "pass a narrower folder, or name the right one's with --add-options '-I FOLDER'"
            }
        }
    }
}

impl fmt::Display for Sought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Sought::SourceOf(kernel) => write!(f, "the source of {}", readable(kernel)),
            Sought::SimilarSource => write!(f, "the recorded source"),
            Sought::Header(path) => write!(f, "the header {path}"),
        }
    }
}

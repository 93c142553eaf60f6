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
    /// What could not be found among the user's files, and what may not be the file that is meant.
    pub notes: Vec<SourceNote>,
    /// Whether a file seems to hold only a part of the recorded text that it replaced. That happens
    /// where the application joins several files into one text.
    pub seems_partial: bool,
}

impl Provenance {
    /// Returns whether there is a sign of an edit that is not built, so that a pass proves nothing.
    pub fn may_hide_edit(&self) -> bool {
        let mut notes = self.notes.iter();
        notes.any(|note| matches!(note, SourceNote::UnbuiltEdit(_)))
    }

    /// Records that the file at `path` was used.
    pub(super) fn add_file(&mut self, path: &Path) {
        let name = path.display().to_string();
        if !self.files.contains(&name) {
            self.files.push(name);
        }
    }

    pub(super) fn add_note(&mut self, note: SourceNote) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Puts the text of a user's file in the place of a recorded main text.
    pub(super) fn replace_main_text(&mut self, recorded: &mut Blob, text: &Blob) {
        self.seems_partial |= seems_part_of(text, recorded);
        *recorded = text.clone();
    }
}

/// Returns whether `text` is a piece of `whole`, opens as a later piece does, or is less than half
/// as long.
fn seems_part_of(text: &[u8], whole: &[u8]) -> bool {
    let text = text.trim_ascii();
    let whole = whole.trim_ascii();
    let opening = &text[..text.len().min(OPENING_BYTES)];
    let starts_later = memchr::memmem::find(whole, opening).is_some_and(|position| position > 0);
    let is_first_piece = text.len() < whole.len() && whole.starts_with(text);
    starts_later || is_first_piece || text.len() * 2 < whole.len()
}

/// A remark on a text that was built, where that may not be what the user means by today's source.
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
    /// A header is neither beside the user's file nor above it, so the recorded one is used.
    HeaderNotNear {
        /// The header's recorded path.
        header: String,
        /// The user's file.
        file: PathBuf,
    },
    /// A header has left its place in the project, and a file of its name is built.
    HeaderMoved {
        /// The header's recorded path.
        header: String,
        /// The file that is built.
        file: PathBuf,
    },
    /// A header that is built lies outside the project's folder.
    OutsideFolder {
        /// The header's file.
        file: PathBuf,
        /// The project's folder.
        project: PathBuf,
    },
    /// A file that is built lies in a folder that a build fills.
    InBuildFolder {
        /// The file.
        file: PathBuf,
    },
    /// Two files could be one header, and the one that lies more like the recorded one is built.
    NamesakePassedOver {
        /// The file that is built.
        file: PathBuf,
        /// The other one.
        namesake: PathBuf,
    },
    /// The user's file replaces one part of a linked program, and another keeps its main text.
    OtherPartKept,
    /// A part of a linked program has no source to replace.
    CompiledPartKept,
    /// An edit may not have been built, so the launch cannot pass.
    UnbuiltEdit(UnbuiltEdit),
}

/// A sign that today's source differs from the one that is built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnbuiltEdit {
    /// A header is built as it was recorded, and a file that may be today's version differs.
    HeaderChanged {
        /// The header's recorded path.
        header: String,
        /// The file that differs.
        file: PathBuf,
    },
    /// A header is built as it was recorded, and has gone from a folder that is still there.
    HeaderMissing {
        /// The header's recorded path.
        header: String,
    },
    /// A file that the recorded program seems to have been made from is not built.
    FileLeftOut {
        /// The file.
        file: PathBuf,
    },
}

impl From<UnbuiltEdit> for SourceNote {
    fn from(edit: UnbuiltEdit) -> SourceNote {
        SourceNote::UnbuiltEdit(edit)
    }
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
            SourceNote::HeaderNotNear { header, file } => write!(
                f,
                "{header} is not beside or above {}, so the recorded one was used",
                file.display()
            ),
            SourceNote::HeaderMoved { header, file } => write!(
                f,
                "{header} has gone from its folder, so {} was used in its place",
                file.display()
            ),
            SourceNote::OutsideFolder { file, project } => write!(
                f,
                "{} is not in {}, and was used as it is today",
                file.display(),
                project.display()
            ),
            SourceNote::InBuildFolder { file } => write!(
                f,
                "{} was used, and seems to be made by a build; see that it is up to date",
                file.display()
            ),
            SourceNote::NamesakePassedOver { file, namesake } => write!(
                f,
                "{} was used, and not the similar {}",
                file.display(),
                namesake.display()
            ),
            SourceNote::OtherPartKept => f.write_str(
                "another linked part was built as it was recorded; pass --source a folder to \
                 replace every part",
            ),
            SourceNote::CompiledPartKept => {
                f.write_str("a linked part was recorded without source, and was used as it is")
            }
            SourceNote::UnbuiltEdit(edit) => edit.fmt(f),
        }
    }
}

impl fmt::Display for UnbuiltEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            UnbuiltEdit::HeaderChanged { header, file } => write!(
                f,
                "the recorded {header} was used, and today's {} differs from it; to build that, \
                 name its folder with --add-options '-I FOLDER'",
                file.display()
            ),
            UnbuiltEdit::HeaderMissing { header } => write!(
                f,
                "{header} has gone from its folder, and the recorded one was used; if it has \
                 moved, name its folder with --add-options '-I FOLDER'"
            ),
            UnbuiltEdit::FileLeftOut { file } => write!(
                f,
                "{} seems to be a part of the program, and was not built; pass --source a folder \
                 that holds every part, or a file that includes all that the application joins",
                file.display()
            ),
        }
    }
}

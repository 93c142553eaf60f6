//! The folders that build options name with `-I` and its like.
//!
//! A recorded folder is a path of the capturing machine, and leads to the bundle's headers. A
//! folder that the user types is a path of this machine, and its headers must be read from disk.

use super::error::EditError;
use clreplay_format::program::Blob;
use clreplay_format::{limits, text};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{join, normalize};
use clreplay_wire::trace::dump::edited_text;
use std::ops::Range;
use std::path::Path;

/// An option that names a folder to search for headers.
pub(super) struct FolderOption {
    /// Where the option and its value stand in the text.
    span: Range<usize>,
    pub(super) folder: String,
}

/// Returns the options in `text` that name a folder, in order.
pub(super) fn folder_options(text: &str) -> Vec<FolderOption> {
    let mut found = Vec::new();
    for option in options::split(text) {
        if let OptionKind::Folder(_, folder) = option.kind {
            found.push(FolderOption {
                span: option.span,
                folder,
            });
        }
    }
    found
}

/// Returns the options without those that name no folder. This is what `--options` keeps of the
/// recorded ones, so that the bundle's headers are still found.
pub(super) fn only_folder_options(options: &str) -> String {
    let kept = folder_options(options).into_iter();
    text::join(kept.map(|option| &options[option.span]), " ")
}

/// The folders of this machine that the user's options name, as absolute paths.
pub(super) struct UserFolders(Vec<String>);

impl UserFolders {
    /// Removes from `typed` the options that name a folder of this machine, and returns the
    /// folders.
    pub(super) fn extract(typed: &mut String, recorded: &str) -> Result<UserFolders, EditError> {
        let recorded_folders = folder_options(recorded);
        let mut folders = Vec::new();
        // From last to first, so that removing one leaves the spans of the others right.
        for FolderOption { span, folder } in folder_options(typed).into_iter().rev() {
            let is_recorded = recorded_folders.iter().any(|known| known.folder == folder);
            let path = Path::new(&folder);
            // A recorded folder that does not exist here stands for the bundle's copy of it.
            if is_recorded && !path.is_dir() {
                continue;
            }
            let absolute =
                std::path::absolute(path).map_err(|error| EditError::unreadable(path, error))?;
            folders.push(normalize(&absolute.to_string_lossy()));
            typed.replace_range(span, "");
        }
        folders.reverse();
        Ok(UserFolders(folders))
    }

    /// Returns the options that make a compiler search these folders.
    pub(super) fn to_options(&self) -> String {
        text::join(self.0.iter().map(|folder| format!("-I \"{folder}\"")), " ")
    }

    /// Reads the file at `path`, if that is in one of these folders.
    pub(super) fn read(&self, path: &str) -> Option<Blob> {
        let is_inside = |folder: &String| path.starts_with(&join(folder, ""));
        if !self.0.iter().any(is_inside) {
            return None;
        }
        read_if_file(path.as_ref())
    }

    /// Returns the path and the text of the first file that `#include <name>` finds in them.
    pub(super) fn find(&self, name: &str) -> Option<(String, Blob)> {
        self.0.iter().find_map(|folder| {
            let path = normalize(&join(folder, name));
            let text = read_if_file(path.as_ref())?;
            Some((path, text))
        })
    }
}

/// Reads a regular file as a compiler needs it. Anything else, such as a pipe that would block,
/// counts as absent, and so does a file that is too large for a program.
pub(super) fn read_if_file(path: &Path) -> Option<Blob> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > limits::PROGRAM_BYTES {
        return None;
    }
    Some(edited_text(&std::fs::read(path).ok()?).into())
}

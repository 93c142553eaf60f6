//! Finds the headers of an edited source again, since an edit may include other ones.
//!
//! The search goes by the paths of the capturing machine. For each path that a compiler would try,
//! it asks what should be found there today.

use super::options::{UserFolders, folder_options, read_if_file};
use super::provenance::Provenance;
use clreplay_format::program::{Blob, Header, Source};
use clreplay_source::paths::{join, normalize, parent};
use std::path::Path;

/// Replaces the headers of `source` with those that `read` supplies. `read` is given the source
/// with its recorded headers, and a path. `main_file` is the user's file for the main text, if any.
pub(super) fn replace_headers(
    source: &mut Source,
    options: &str,
    main_file: Option<&Path>,
    mut read: impl FnMut(&Source, &str) -> Option<Blob>,
) {
    // A source that read no header from disk was recorded without a working directory.
    let had_working_dir = !source.working_dir.is_empty();
    if !had_working_dir {
        source.working_dir = folder_of(main_file);
    }
    source.headers = source.find_headers(options, &mut |path| read(source, path));
    // A source that has not changed must stay equal to the recorded one.
    if !had_working_dir && source.headers.is_empty() {
        source.working_dir.clear();
    }
}

/// Returns the absolute path of the folder that holds `file`, or else the root.
fn folder_of(file: Option<&Path>) -> String {
    let absolute = file.and_then(|file| std::path::absolute(file).ok());
    normalize(parent(&absolute.unwrap_or_default().to_string_lossy()))
}

/// Takes each header from the first place that has it: the folders that the user named with `-I`,
/// the folder of the user's `main_file`, and the bundle.
pub(super) fn prefer_user_headers(
    source: &mut Source,
    options: &str,
    user_folders: &UserFolders,
    main_file: Option<&Path>,
    provenance: &mut Provenance,
) {
    replace_headers(source, options, main_file, |source, path| {
        user_folders
            .read(path)
            .or_else(|| read_beside(main_file?, source, options, path, provenance))
            .or_else(|| Some(recorded_header(source, path)?.text.clone()))
    });
}

/// Reads the header beside the user's `main_file` that stands for `path`. Such a header takes the
/// place of the bundle's, in whichever of the searched folders that one is.
fn read_beside(
    main_file: &Path,
    source: &Source,
    options: &str,
    path: &str,
    provenance: &mut Provenance,
) -> Option<Blob> {
    let searched = searched_folders(source, options);
    let is_recorded = |path: &str| recorded_header(source, path).is_some();
    // The names by which an `#include` can have led to `path`.
    let names = searched
        .iter()
        .filter_map(|folder| path.strip_prefix(folder));
    for name in names {
        let is_recorded_elsewhere = !is_recorded(path)
            && searched
                .iter()
                .any(|folder| is_recorded(&join(folder, name)));
        if is_recorded_elsewhere {
            continue;
        }
        let neighbour = main_file.parent()?.join(name);
        if let Some(text) = read_if_file(&neighbour) {
            provenance.add_file(&neighbour);
            return Some(text);
        }
    }
    None
}

/// Returns the folders that the options name and then the working directory, each ending in `/`.
fn searched_folders(source: &Source, options: &str) -> Vec<String> {
    let named = folder_options(options).into_iter();
    named
        .map(|option| join(&source.working_dir, &option.folder))
        .chain([source.working_dir.clone()])
        .map(|folder| join(&folder, ""))
        .collect()
}

fn recorded_header<'a>(source: &'a Source, path: &str) -> Option<&'a Header> {
    let path = normalize(path);
    let mut headers = source.headers.iter();
    headers.find(|header| normalize(&header.path) == path)
}

//! Finds the headers of an edited source again, since an edit may include other ones.
//!
//! The search goes by the paths of the capturing machine. For each path that a compiler would try,
//! it asks what should be found there today.

use super::error::EditError;
use super::options::{UserFolders, folder_options};
use super::provenance::Provenance;
use clreplay_format::program::{Blob, Header, Source};
use clreplay_source::paths::{join, normalize, parent};
use std::path::Path;

/// A place where a compiler looks for a header.
pub(super) struct Attempt<'a> {
    /// The normalized path on the capturing machine, or the name of an embedded header.
    pub(super) path: String,
    /// The relative names by which an `#include` can have led there.
    pub(super) names: Vec<String>,
    /// The header that was recorded there, if one was.
    pub(super) recorded: Option<&'a Header>,
    /// Whether that header was handed to `clCompileProgram`, and so lay in no folder.
    pub(super) is_embedded: bool,
    /// The source, with its recorded headers.
    pub(super) source: &'a Source,
    /// The folders that the options name and then the working directory, each ending in `/`.
    pub(super) searched: &'a [String],
}

/// Says what an [`Attempt`] finds, where the folders that the user has named with `-I` do not.
pub(super) trait HeaderSupply {
    fn supply(
        &mut self,
        attempt: &Attempt,
        provenance: &mut Provenance,
    ) -> Result<Option<Blob>, EditError>;
}

/// The supply of a source that stays as it was recorded.
pub(super) struct RecordedHeaders;

impl HeaderSupply for RecordedHeaders {
    fn supply(&mut self, attempt: &Attempt, _: &mut Provenance) -> Result<Option<Blob>, EditError> {
        Ok(attempt.recorded.map(|header| header.text.clone()))
    }
}

/// Where the headers of an edited source come from.
pub(super) struct HeaderSources<'a, S> {
    /// These win over all else.
    pub(super) user_folders: &'a UserFolders,
    pub(super) supply: &'a mut S,
    pub(super) provenance: &'a mut Provenance,
}

impl<S: HeaderSupply> HeaderSources<'_, S> {
    /// Replaces the headers of `source`. `main_file` is the user's file for the main text, if any.
    pub(super) fn replace_headers(
        &mut self,
        source: &mut Source,
        options: &str,
        main_file: Option<&Path>,
    ) -> Result<(), EditError> {
        // A source that read no header from disk was recorded without a working directory.
        let had_working_dir = !source.working_dir.is_empty();
        if !had_working_dir {
            source.working_dir = folder_of(main_file);
        }
        let recorded = source.clone();
        source.embedded = self.embedded_headers(&recorded)?;
        source.headers = self.disk_headers(source, &recorded, options)?;
        // A source that has not changed must stay equal to the recorded one.
        if !had_working_dir && source.headers.is_empty() {
            source.working_dir.clear();
        }
        Ok(())
    }

    fn embedded_headers(&mut self, recorded: &Source) -> Result<Vec<Header>, EditError> {
        let mut headers = recorded.embedded.clone();
        for (header, as_recorded) in headers.iter_mut().zip(&recorded.embedded) {
            let attempt = Attempt {
                path: normalize(&header.path),
                names: vec![header.path.trim_start_matches('/').into()],
                recorded: Some(as_recorded),
                is_embedded: true,
                source: recorded,
                searched: &[],
            };
            if let Some(text) = self.find(&attempt)? {
                header.text = text;
            }
        }
        Ok(headers)
    }

    /// Follows the includes of `edited`.
    fn disk_headers(
        &mut self,
        edited: &Source,
        recorded: &Source,
        options: &str,
    ) -> Result<Vec<Header>, EditError> {
        let searched = searched_folders(recorded, options);
        // The scanner of includes cannot be stopped, so an error waits until it has finished.
        let mut first_error = None;
        let headers = edited.find_headers(options, &mut |tried| {
            let path = normalize(tried);
            let names = searched.iter().filter_map(|it| tried.strip_prefix(it));
            let attempt = Attempt {
                names: names.map(|it| it.trim_start_matches('/').into()).collect(),
                recorded: (recorded.headers.iter()).find(|it| normalize(&it.path) == path),
                is_embedded: false,
                source: recorded,
                searched: &searched,
                path,
            };
            self.find(&attempt).unwrap_or_else(|error| {
                first_error.get_or_insert(error);
                None
            })
        });
        first_error.map_or(Ok(headers), Err)
    }

    fn find(&mut self, attempt: &Attempt) -> Result<Option<Blob>, EditError> {
        let user_folders = self.user_folders;
        if let Some(text) = user_folders.read(&attempt.path) {
            self.provenance.add_file(attempt.path.as_ref());
            return Ok(Some(text));
        }
        let mut names = attempt.names.iter();
        let Some((path, text)) = names.find_map(|name| user_folders.find(name)) else {
            return self.supply.supply(attempt, self.provenance);
        };
        // A driver may look elsewhere before it looks in the user's folders. It must find the
        // user's text there, or nothing.
        if attempt.recorded.is_none() {
            return Ok(None);
        }
        self.provenance.add_file(path.as_ref());
        Ok(Some(text))
    }
}

/// Returns the absolute path of the folder that holds `file`, or else the root.
fn folder_of(file: Option<&Path>) -> String {
    let absolute = file.and_then(|file| std::path::absolute(file).ok());
    normalize(parent(&absolute.unwrap_or_default().to_string_lossy()))
}

fn searched_folders(source: &Source, options: &str) -> Vec<String> {
    let named = folder_options(options).into_iter();
    named
        .map(|option| join(&source.working_dir, &option.folder))
        .chain([source.working_dir.clone()])
        .map(|folder| join(&folder, ""))
        .collect()
}

//! The names in a source's paths that must not be renamed.
//!
//! Only absolute paths are rewritten in the text. So a header keeps its file name, and a folder
//! keeps its name if a relative path such as `#include "util/math.h"` may spell it out.

use super::finder::{PathFinder, TextKind};
use clreplay_format::program::Source;
use clreplay_source::options::{self, OptionKind};
use clreplay_source::tokens::{clean, directive};
use std::collections::BTreeSet;

/// The characters that may stand before a name in a relative path.
const BEFORE_NAME: &str = "\"<'= \t(,/";

/// Returns the names that must stay as they are, for a source that is built with `options`.
pub fn kept_names(source: &Source, options: &str, finder: &PathFinder) -> BTreeSet<String> {
    let lines: Vec<String> = lines_that_may_name_files(source, options)
        .into_iter()
        .map(|line| without_absolute_paths(line, finder))
        .collect();

    let mut file_names = BTreeSet::new();
    let mut folder_names = BTreeSet::new();
    for header in source.all_headers() {
        let mut names = header.path.rsplit('/');
        file_names.extend(names.next());
        folder_names.extend(names.filter(|name| !name.is_empty()));
    }
    folder_names.retain(|name| lines.iter().any(|line| spells_folder(line, name)));
    file_names
        .union(&folder_names)
        .map(|&name| name.into())
        .collect()
}

/// Returns the source's directives, and the macros that its options define.
fn lines_that_may_name_files(source: &Source, options: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for option in options::split(options) {
        if let OptionKind::Define(definition) = option.kind {
            lines.push(definition);
        }
    }
    for text in source.texts().map(clean) {
        let directives = text.lines().filter(|line| directive(line).is_some());
        lines.extend(directives.map(String::from));
    }
    lines
}

fn without_absolute_paths(mut line: String, finder: &PathFinder) -> String {
    let paths = finder.find(line.as_bytes(), TextKind::Prose);
    for path in paths.into_iter().rev() {
        line.replace_range(path, "");
    }
    line
}

/// Returns whether a line holds `name` as a folder would stand: before a slash, or at the end,
/// where a macro may add the rest.
fn spells_folder(line: &str, name: &str) -> bool {
    line.match_indices(name).any(|(at, _)| {
        let previous = line[..at].chars().next_back();
        let starts_name = previous.is_none_or(|c| BEFORE_NAME.contains(c));
        let rest = line[at + name.len()..].trim_start_matches(['"', '\'', '\\']);
        starts_name && (rest.is_empty() || rest.starts_with('/'))
    })
}

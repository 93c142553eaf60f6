//! Rewrites the paths in build options, so that they lead into the mirror.

use super::rewriter::Rewriter;
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{join, normalize};

/// Build options whose paths are relative to the mirrored working directory.
pub(super) struct MirroredOptions {
    pub(super) text: String,
    /// The folders that they tell the compiler to search, by their paths on the capturing machine.
    pub(super) searched_folders: Vec<String>,
}

/// Rewrites each option that holds a path, and leaves the rest of the text untouched.
pub(super) fn mirror_options(
    given: &str,
    working_dir: &str,
    rewriter: &mut Rewriter,
) -> MirroredOptions {
    let absolute = |path: &str| normalize(&join(working_dir, path));
    let path_option =
        |flag: &str, path: &str| format!("{flag} {}", as_value(relative(working_dir, path)));
    let mut text = String::new();
    let mut searched_folders = Vec::new();
    let mut copied_up_to = 0;
    for option in options::split(given) {
        let replacement = match &option.kind {
            OptionKind::Folder(flag, folder) => {
                searched_folders.push(absolute(folder));
                path_option(flag, &absolute(folder))
            }
            OptionKind::File(flag, file) if file.starts_with('/') => {
                path_option(flag, &absolute(file))
            }
            OptionKind::Define(_) => rewriter.rewrite_define(&given[option.span.clone()]),
            OptionKind::File(..) | OptionKind::Other(_) => continue,
        };
        text.push_str(&given[copied_up_to..option.span.start]);
        text.push_str(&replacement);
        copied_up_to = option.span.end;
    }
    text.push_str(&given[copied_up_to..]);
    MirroredOptions {
        text,
        searched_folders,
    }
}

/// Returns the relative path from the folder `from` to `to`. Both are absolute and normalized.
pub(super) fn relative(from: &str, to: &str) -> String {
    let from = names_in(from);
    let to = names_in(to);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let mut steps = vec![".."; from.len() - shared];
    steps.extend(&to[shared..]);
    if steps.is_empty() {
        return ".".into();
    }
    steps.join("/")
}

fn names_in(path: &str) -> Vec<&str> {
    path.split('/').filter(|name| !name.is_empty()).collect()
}

/// Returns a relative path in a form that is read as one value, and not as an option.
pub(super) fn as_value(mut path: String) -> String {
    if path.starts_with(['-', '@']) {
        path.insert_str(0, "./");
    }
    if path.contains([' ', '\t', '\'']) {
        return format!("\"{path}\"");
    }
    path
}

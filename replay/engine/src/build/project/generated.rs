//! Tells a header that a build or the application writes from one that the user has deleted.
//!
//! A clean checkout lacks both, and often has the folder of both.

use super::files::{Location, ending, names, shared_ending};
use super::listing::{Project, namesakes};
use clreplay_format::text;
use std::path::Path;

/// Words that mark a file or its folder as generated, as in `gen/config.h` or `k_generated.h`.
const GENERATED_WORDS: [&str; 4] = ["gen", "generated", "autogen", "codegen"];
/// What the name of a header's template adds to the header's, as in `config.h.in`.
const TEMPLATE_EXTENSIONS: [&str; 4] = ["in", "cmake", "cmakein", "template"];
/// The files that keep a folder in a checkout, for a build to fill.
const PLACEHOLDERS: [&str; 2] = [".gitkeep", ".keep"];
/// What a generator writes in the first line of a file, in lower case.
const GENERATOR_MARKS: [&str; 2] = ["generated", "do not edit"];

/// Returns whether there is a sign that the header which is absent from `place` is generated.
pub(super) fn seems_generated(project: &Project, place: &Location, recorded: &[u8]) -> bool {
    place.words().any(|it| GENERATED_WORDS.contains(&&*it))
        || says_so(recorded)
        || has_placeholder(place)
        || is_ignored_by_git(place)
        || has_template(project, place)
}

fn says_so(recorded: &[u8]) -> bool {
    let text = String::from_utf8_lossy(recorded);
    let first_line = text.lines().next().unwrap_or_default().to_lowercase();
    first_line.starts_with('/') && GENERATOR_MARKS.iter().any(|it| first_line.contains(it))
}

fn has_placeholder(place: &Location) -> bool {
    let exists = |name: &&str| place.path.with_file_name(name).exists();
    PLACEHOLDERS.iter().any(exists)
}

/// Returns whether a `.gitignore` on the way to a file lists its name or the end of its path.
fn is_ignored_by_git(place: &Location) -> bool {
    let is_listed = |line: &str| {
        let count = names(line).count();
        count > 0 && shared_ending(&place.place, line) == count
    };
    let folders = Path::new(&place.place).ancestors().skip(1);
    let lists = folders.take(place.depth).map(|it| it.join(".gitignore"));
    let mut lists = lists.filter_map(|list| std::fs::read(list).ok());
    lists.any(|list| text::decode(&list).lines().any(is_listed))
}

fn has_template(project: &Project, place: &Location) -> bool {
    TEMPLATE_EXTENSIONS.iter().any(|extension| {
        let name = format!("{}.{extension}", ending(&place.place, 1));
        place.path.with_file_name(&name).exists()
            || !namesakes(project.surroundings(), &name).is_empty()
    })
}

//! The checks of a program's recipe: its options and its paths must stay within the limits.

use super::invalid::{Invalid, require};
use crate::limits::{ALL_PATHS_BYTES, OPTIONS_BYTES, PATH_BYTES, PATH_PARTS};
use crate::program::{Code, Program, Source};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths;

/// Fails if a program's options or paths exceed a limit.
pub fn check_program<B>(program: &Program<B>) -> Result<(), Invalid> {
    let mut path_bytes = 0;
    check_part(program, &mut path_bytes)
}

/// Checks a program and all that is linked into it. `path_bytes` sums the paths of them all.
fn check_part<B>(program: &Program<B>, path_bytes: &mut usize) -> Result<(), Invalid> {
    let options = program.options_text();
    require(options.len() <= OPTIONS_BYTES, Invalid::OptionsTooLong)?;
    match &program.code {
        Code::Source(source) => {
            for path in paths_of(source, options) {
                check_path(&path)?;
                *path_bytes += path.len();
                require(*path_bytes <= ALL_PATHS_BYTES, Invalid::PathsTooLong)?;
            }
        }
        Code::Linked { inputs } => {
            for input in inputs {
                check_part(input, path_bytes)?;
            }
        }
        Code::Il { .. } | Code::Binary { .. } | Code::BuiltIn { .. } => {}
    }
    Ok(())
}

/// Returns every path that a replay lays out for a source. They are made one at a time, so that a
/// damaged program is refused before it can fill the memory.
fn paths_of<B>(source: &Source<B>, options: &str) -> impl Iterator<Item = String> {
    let of_headers = source.all_headers().map(|header| header.path.clone());
    let of_options = options::split_in(&source.working_dir, options)
        .into_iter()
        .filter_map(|option| match option.kind {
            OptionKind::Folder(_, path) | OptionKind::File(_, path) => Some(path),
            OptionKind::Define(_) | OptionKind::Other(_) => None,
        })
        // A replay leads to an option's path from the working directory, even to an absolute one.
        .map(|path| paths::join(&source.working_dir, path.trim_start_matches('/')));
    std::iter::once(source.working_dir.clone())
        .chain(of_headers)
        .chain(of_options)
}

fn check_path(path: &str) -> Result<(), Invalid> {
    require(path.len() <= PATH_BYTES, Invalid::PathTooLong)?;
    let parts = path.split(paths::separators(path));
    require(parts.count() <= PATH_PARTS, Invalid::PathTooDeep)?;
    require(!path.contains('\0'), Invalid::PathWithNul)
}

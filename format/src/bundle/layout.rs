//! Where each thing lies within a bundle.
//!
//! A name leads from the bundle's root, with `/` between its parts on every system.

use crate::files::PARTIAL;
use crate::launch::LaunchId;
use crate::memory::ChunkId;
use crate::names::{CHUNKS, LAUNCHES, PENDING, PROGRAMS};
use crate::program::Role;

/// The file in a program's folder that holds its recipe.
pub const RECIPE: &str = "program.json";
/// How many hex digits of its recipe's SHA-256 make a program's key.
pub const KEY_DIGITS: usize = 16;

const SOURCE: &str = "source.cl";
const MODULE: &str = "module.spv";
const BINARY: &str = "binary.bin";
/// How many characters of a header's own name go into the name of its file.
const HEADER_NAME_CHARS: usize = 32;

const BUILD_PREFIX: &str = "build-";
const CHUNK_EXTENSION: &str = ".zst";
const SHA256_DIGITS: usize = 64;
/// How many hex digits of a chunk's name make the name of its folder.
const CHUNK_FOLDER_DIGITS: usize = 2;

/// Returns the name of a launch's file, such as `launches/0-000012.json`.
pub fn launch_file(id: LaunchId) -> String {
    let prefix = if id.build { BUILD_PREFIX } else { "" };
    format!("{LAUNCHES}/{}-{prefix}{:06}.json", id.process, id.number)
}

/// Returns the launch whose file has exactly this name.
pub fn launch_of_file(name: &str) -> Option<LaunchId> {
    let (_folder, file) = name.split_once('/')?;
    let (process, rest) = file.strip_suffix(".json")?.split_once('-')?;
    let build_number = rest.strip_prefix(BUILD_PREFIX);
    let id = LaunchId {
        process: process.parse().ok()?,
        build: build_number.is_some(),
        number: build_number.unwrap_or(rest).parse().ok()?,
    };
    (launch_file(id) == name).then_some(id)
}

/// Returns the name of a chunk's file, such as `chunks/3f/3f9a….zst`.
pub fn chunk_file(id: ChunkId) -> String {
    let digits = id.to_string();
    let folder = &digits[..CHUNK_FOLDER_DIGITS];
    format!("{CHUNKS}/{folder}/{digits}{CHUNK_EXTENSION}")
}

/// Returns the name of a program's folder.
pub fn program_folder(key: &str) -> String {
    format!("{PROGRAMS}/{key}")
}

/// Returns the name of a file in a program's folder.
pub fn program_file(key: &str, file: &str) -> String {
    format!("{PROGRAMS}/{key}/{file}")
}

/// Returns what a program's file is called in its folder. `place` counts the files before it.
///
/// All but the first start with their place. That keeps headers of one name apart, also where case
/// is ignored, and rules out names that Windows reserves, such as `aux.h`.
pub fn name_in_program(role: Role, place: usize) -> String {
    let own_name = match role {
        Role::Source => SOURCE,
        Role::Header(path) => path.rsplit('/').next().unwrap_or_default(),
        Role::Il => MODULE,
        Role::Binary => BINARY,
    };
    let plain: String = own_name
        .chars()
        .take(HEADER_NAME_CHARS)
        .map(|c| if is_plain(c) { c } else { '_' })
        .collect();
    if place == 0 {
        return plain;
    }
    // Windows drops the dots that end a name.
    format!("{place}-{}", plain.trim_end_matches('.'))
}

/// Returns the name of the file that stands in for `name` during a revision.
pub fn pending(name: &str) -> String {
    format!("{PENDING}/{name}")
}

/// Returns whether a bundle may lead to a file of this name. No such name can lead outside it.
pub fn is_allowed(name: &str) -> bool {
    name.split('/')
        .all(|part| !part.is_empty() && !part.starts_with('.') && part.chars().all(is_plain))
}

/// Returns whether a writer could have given a file this name. Others are never removed, since
/// people keep notes and drafts in bundles too.
pub fn is_written_by_us(name: &str) -> bool {
    let parts: Vec<&str> = name.split('/').collect();
    match parts[..] {
        [.., file] if file.ends_with(PARTIAL) => starts_with_number(file),
        [CHUNKS, folder, file] => {
            let stem = file.strip_suffix(CHUNK_EXTENSION).unwrap_or_default();
            is_hex(folder, CHUNK_FOLDER_DIGITS) && is_hex(stem, SHA256_DIGITS)
        }
        [PROGRAMS, key, file] => {
            let is_first = matches!(file, RECIPE | SOURCE | MODULE | BINARY);
            is_hex(key, KEY_DIGITS) && (is_first || starts_with_number(file))
        }
        _ => launch_of_file(name).is_some(),
    }
}

/// Returns whether a character means the same in a file's name on every system.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Returns whether a file's name starts as `12-` does.
fn starts_with_number(file: &str) -> bool {
    file.split_once('-')
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

//! Where each thing lies within a bundle.
//!
//! A name leads from the bundle's root, with `/` between its parts on every system.

use crate::files::PARTIAL;
use crate::launch::LaunchId;
use crate::memory::ChunkId;
use crate::names::{BUILDS, CHUNKS, DEVICES, HASHES, LAUNCHES, PENDING, PROGRAMS, TYPES};
use crate::program::Role;
use crate::text;
use clreplay_source::paths;
use std::path::Path;

/// The file in a program's folder that holds its recipe.
pub const RECIPE: &str = "program.json";
/// How many hex digits of a SHA-256 make a key.
const KEY_DIGITS: usize = 16;

const SOURCE: &str = "source.cl";
const MODULE: &str = "module.spv";
const BINARY: &str = "binary.bin";
/// How many characters of a header's own name go into the name of its file.
const HEADER_NAME_CHARS: usize = 32;

const BUILD_PREFIX: &str = "build-";
const JSON_EXTENSION: &str = ".json";
const CHUNK_EXTENSION: &str = ".zst";
const SHA256_DIGITS: usize = 64;
/// How many hex digits of a chunk's name make the name of its folder.
const CHUNK_FOLDER_DIGITS: usize = 2;

/// The formats, which differ in what their launches' files hold and in where builds lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    One,
    Two,
}

/// Returns the name of a launch's or a build's file, such as `launches/0-000012.json`.
pub fn launch_file(format: Format, id: LaunchId) -> String {
    let (folder, prefix) = match (id.build, format) {
        (false, _) => (LAUNCHES, ""),
        (true, Format::One) => (LAUNCHES, BUILD_PREFIX),
        (true, Format::Two) => (BUILDS, ""),
    };
    format!("{folder}/{}-{prefix}{:06}.json", id.process, id.number)
}

/// Returns the launch or build whose file has exactly this name.
pub fn launch_of_file(format: Format, name: &str) -> Option<LaunchId> {
    let (folder, file) = name.split_once('/')?;
    let (process, rest) = file.strip_suffix(JSON_EXTENSION)?.split_once('-')?;
    let build_number = rest.strip_prefix(BUILD_PREFIX);
    let id = LaunchId {
        process: process.parse().ok()?,
        build: folder == BUILDS || build_number.is_some(),
        number: build_number.unwrap_or(rest).parse().ok()?,
    };
    (launch_file(format, id) == name).then_some(id)
}

/// Returns the key of the program that has this recipe, or of the shared file that has these bytes.
pub fn key_of(bytes: &[u8]) -> String {
    let mut key = ChunkId::sha256(bytes).to_string();
    key.truncate(KEY_DIGITS);
    key
}

/// Returns the name of a file that launches share, such as `devices/3f9a….json`.
pub fn shared_file(folder: &str, key: &str) -> String {
    format!("{folder}/{key}{JSON_EXTENSION}")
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
        Role::Header(path) => paths::file_name(path),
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
pub fn is_written_by_us(format: Format, name: &str) -> bool {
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
        [HASHES, file] => {
            let stem = file.strip_suffix(JSON_EXTENSION).unwrap_or_default();
            format != Format::One && is_hex(stem, SHA256_DIGITS)
        }
        [DEVICES | TYPES, file] => {
            let stem = file.strip_suffix(JSON_EXTENSION).unwrap_or_default();
            is_hex(stem, KEY_DIGITS)
        }
        _ => launch_of_file(format, name).is_some(),
    }
}

/// Returns whether a writer of any format could have made the file at this path from a bundle's
/// root.
pub fn is_written_by_any_format(path: &Path) -> bool {
    let name = text::join(path.iter().map(|part| part.display()), "/");
    is_written_by_us(Format::One, &name) || is_written_by_us(Format::Two, &name)
}

/// Returns whether a file of this name, taken from a folder, shows that folder to be a bundle of
/// any format, or what is left of one.
pub fn is_content_file(name: &str) -> bool {
    let is_ours = |format| is_written_by_us(format, name);
    !name.ends_with(PARTIAL) && (is_ours(Format::One) || is_ours(Format::Two))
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

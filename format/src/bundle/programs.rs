//! How a bundle stores a program: a folder with its recipe as JSON, beside its plain files.
//!
//! The recipe gives the hash of each file, and the folder is named after the hash of the recipe. So
//! equal programs are stored once, and an edit to a stored file is noticed.

use super::error::{Cause, Damage, Result};
use super::store::Store;
use super::{json, layout};
use crate::memory::ChunkId;
use crate::program::{Blob, Program, Role};
use crate::{limits, text, validate};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;

/// What a recipe says of one of its files.
#[derive(Serialize, Deserialize)]
struct FileReference {
    /// Its name in the program's folder.
    file: String,
    sha256: ChunkId,
}

/// A program in the form in which it is stored.
pub struct Encoded {
    pub key: String,
    /// The name in the bundle, and the bytes, of each file. The recipe is last, so that it is never
    /// written before the files that it names.
    pub files: Vec<(String, Blob)>,
}

/// Returns the files that store a program.
pub fn encode(program: &Program) -> Encoded {
    let mut files = Vec::new();
    let Ok(recipe) = program.try_map(&mut |role, bytes: &Blob| {
        let file = layout::name_in_program(role, files.len());
        files.push((file.clone(), bytes.clone()));
        let sha256 = hash(role, bytes);
        Ok::<_, Infallible>(FileReference { file, sha256 })
    });
    let recipe = json::encode(&recipe);
    let key = layout::key_of(&recipe);
    files.push((layout::RECIPE.into(), recipe.into()));

    for (name, _) in &mut files {
        *name = layout::program_file(&key, name);
    }
    Encoded { key, files }
}

/// Reads a program, and checks the hash of each of its files.
pub fn read(store: &Store, key: &str) -> Result<Program> {
    let recipe_name = layout::program_file(key, layout::RECIPE);
    let recipe: Program<FileReference> = json::read(store, &recipe_name)?;
    validate::check_program(&recipe).map_err(|invalid| store.error(&recipe_name, invalid))?;
    if recipe.files().len() > limits::PROGRAM_FILES {
        return Err(store.error(&recipe_name, Cause::TooManyFiles));
    }

    let mut bytes_left = limits::PROGRAM_BYTES;
    recipe.try_map(&mut |role, reference| {
        let name = layout::program_file(key, &reference.file);
        let bytes = store.read(&name, bytes_left)?;
        bytes_left -= bytes.len() as u64;
        if hash(role, &bytes) != reference.sha256 {
            return Err(store.error(&name, Damage::ProgramEdited));
        }
        Ok(bytes.into())
    })
}

/// Returns the hash that a recipe gives for a file.
fn hash(role: Role, bytes: &[u8]) -> ChunkId {
    match role {
        Role::Il | Role::Binary => ChunkId::sha256(bytes),
        Role::Source | Role::Header(_) => ChunkId::sha256(&canonical_text(bytes)),
    }
}

/// Returns a text without a byte-order mark, and without the carriage returns that end its lines.
/// Git and editors change those, and compilers ignore them.
fn canonical_text(bytes: &[u8]) -> Vec<u8> {
    let mut canonical = Vec::with_capacity(bytes.len());
    for &byte in text::without_bom(bytes) {
        if byte == b'\n' {
            while canonical.last() == Some(&b'\r') {
                canonical.pop();
            }
        }
        canonical.push(byte);
    }
    canonical
}

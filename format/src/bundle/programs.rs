//! Programs in a bundle: `programs/KEY/program.json`, beside plain files.

use super::store::Store;
use super::{Result, without_bom};
use crate::limits;
use crate::memory::ChunkId;
use crate::program::{Blob, Program, Role};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;

#[derive(Serialize, Deserialize)]
struct StoredFile {
    file: String,
    sha256: ChunkId,
}

/// Text is hashed without a byte-order mark, and without the carriage returns that end lines: git and editors
/// change those, and compilers ignore them.
fn digest(role: Role, bytes: &[u8]) -> ChunkId {
    match role {
        Role::Il | Role::Binary => ChunkId::sha256(bytes),
        Role::Source | Role::Header(_) => {
            let mut text = Vec::with_capacity(bytes.len());
            for &byte in without_bom(bytes) {
                while byte == b'\n' && text.pop_if(|last| *last == b'\r').is_some() {}
                text.push(byte);
            }
            ChunkId::sha256(&text)
        }
    }
}

/// The number keeps same-named files apart, also where case is ignored, and rules out names such as `aux.h`.
fn file_name(role: Role, number: usize) -> String {
    let name = match role {
        Role::Source => "source.cl",
        Role::Header(path) => path.rsplit('/').next().unwrap_or_default(),
        Role::Il => "module.spv",
        Role::Binary => "binary.bin",
    };
    let plain = name.chars().take(32).map(|c| {
        if c.is_ascii_alphanumeric() || "._-".contains(c) {
            c
        } else {
            '_'
        }
    });
    let plain: String = plain.collect();
    if number == 0 {
        plain
    } else {
        format!("{number}-{}", plain.trim_end_matches('.'))
    }
}

/// The program's key, and its files by their names in the bundle. The last is its `program.json`.
pub fn files(program: &Program) -> (String, Vec<(String, Blob)>) {
    let mut files = Vec::new();
    let Ok(stored) = program.try_map(&mut |role, bytes: &Blob| {
        let file = file_name(role, files.len());
        files.push((file.clone(), bytes.clone()));
        Ok::<_, Infallible>(StoredFile {
            file,
            sha256: digest(role, bytes),
        })
    });
    let json = super::writer::pretty(&stored);
    let key = ChunkId::sha256(&json).to_string()[..16].to_owned();
    files.push(("program.json".into(), json.into()));
    let files = files
        .into_iter()
        .map(|(name, bytes)| (format!("programs/{key}/{name}"), bytes))
        .collect();
    (key, files)
}

pub fn read(store: &Store, key: &str) -> Result<Program> {
    let recipe = format!("programs/{key}/program.json");
    let stored: Program<StoredFile> = store.json(&recipe)?;
    crate::validate::check_program(&stored)
        .map_err(|cause| store.error(&recipe, format!("damaged: {cause}")))?;
    let (mut bytes_left, mut files) = (limits::PROGRAM_BYTES, 0);
    stored.try_map(&mut |role, stored: &StoredFile| {
        files += 1;
        if files > limits::PROGRAM_FILES {
            return Err(store.error(&recipe, format!("it lists more than {} files", limits::PROGRAM_FILES)));
        }
        let name = format!("programs/{key}/{}", stored.file);
        let bytes = store.read(&name, bytes_left)?;
        bytes_left -= bytes.len() as u64;
        if digest(role, &bytes) != stored.sha256 {
            let cause = "damaged: its contents do not match its SHA-256; to try an edit, pass a copy with --source";
            return Err(store.error(&name, cause));
        }
        Ok(bytes.into())
    })
}

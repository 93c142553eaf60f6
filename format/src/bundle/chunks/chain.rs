//! Reading a chunk, which may be a patch on a patch on another chunk.
//!
//! Its *chain* is the chunk, its base, that one's base, and so on down to the *root*, which is
//! stored whole. A chain is limited in files and in bytes, so no chunk takes long to read or to
//! refuse.

use super::decoder::Decoder;
use super::header::{self, Form, MAX_FILE_BYTES};
use super::patch::Patch;
use crate::bundle::error::{Cause, Damage, Error, Result};
use crate::bundle::layout;
use crate::bundle::store::Store;
use crate::limits;
use crate::memory::ChunkId;
use std::cell::RefCell;

thread_local! {
    // Each thread keeps its decoder and buffer, which cost about as much to make as to use once.
    static DECODER: RefCell<Decoder> = RefCell::default();
    static FILE: RefCell<Vec<u8>> = RefCell::default();
}

/// What was read to put a chunk together.
pub struct Chain {
    /// The chunks that are patches, from the one that was asked for down to the root's.
    pub patched: Vec<ChunkId>,
    /// The size of those patches before compression.
    pub patch_bytes: usize,
    /// The chunk that is stored whole.
    pub root: ChunkId,
}

/// Reads a chunk into `out`, which has the chunk's length, and checks its hash.
pub fn read(store: &Store, id: ChunkId, out: &mut [u8]) -> Result<()> {
    let chain = assemble(store, id, out)?;
    if ChunkId::sha256(out) == id {
        return Ok(());
    }
    let culprit = find_culprit(store, chain, out)?;
    Err(damaged(store, culprit, Damage::WrongHash))
}

/// Puts a chunk together in `out`, which has the chunk's length. It checks no hash.
pub fn assemble(store: &Store, id: ChunkId, out: &mut [u8]) -> Result<Chain> {
    if let ChunkId::Fast(_) = id {
        return Err(Error::of(store.path(), Cause::HashesOnly));
    }
    // Until the walk ends, `root` is the chunk that is read next.
    let mut chain = Chain {
        patched: Vec::new(),
        patch_bytes: 0,
        root: id,
    };
    let mut patches = Vec::new();
    while let Some((base, patch)) = read_link(store, chain.root, out)? {
        chain.patched.push(chain.root);
        chain.patch_bytes += patch.stored_bytes();
        chain.root = base;
        patches.push(patch);
        check_limits(&chain).map_err(|damage| damaged(store, id, damage))?;
    }
    for patch in patches.iter().rev() {
        patch.apply(out);
    }
    Ok(chain)
}

/// Reads one file of a chain. A patch is returned, behind its base. A whole chunk goes to `out`.
fn read_link(store: &Store, id: ChunkId, out: &mut [u8]) -> Result<Option<(ChunkId, Patch)>> {
    FILE.with_borrow_mut(|file| {
        store.read_into(&layout::chunk_file(id), MAX_FILE_BYTES, file)?;
        let decoded = DECODER.with_borrow_mut(|decoder| {
            let (form, frames) = header::read(file).ok_or(Damage::NotAChunk)?;
            match form {
                Form::Whole(layout) => decoder.decode(layout, frames, out).map(|()| None),
                Form::Patch { base } => Ok(Some((base, decoder.decode_patch(frames, out.len())?))),
            }
        });
        decoded.map_err(|damage| damaged(store, id, damage))
    })
}

fn check_limits(chain: &Chain) -> std::result::Result<(), Damage> {
    if chain.patched.contains(&chain.root) {
        return Err(Damage::PatchCycle);
    }
    if chain.patched.len() > limits::PATCHES {
        return Err(Damage::TooManyPatches);
    }
    if chain.patch_bytes > limits::PATCHES_BYTES {
        return Err(Damage::PatchesTooLarge);
    }
    Ok(())
}

/// Returns the damaged one among the chunks of a chain whose first has the wrong hash. That is one
/// which comes out wrong although it has no base, or a base that comes out right.
fn find_culprit(store: &Store, chain: Chain, scratch: &mut [u8]) -> Result<ChunkId> {
    let mut ids = chain.patched;
    ids.push(chain.root);
    // The first suspect comes out wrong, and the last has no base that does.
    let mut suspects = &ids[..];
    while suspects.len() > 1 {
        let (upper, lower) = suspects.split_at(suspects.len() / 2);
        assemble(store, lower[0], scratch)?;
        let is_right = ChunkId::sha256(scratch) == lower[0];
        suspects = if is_right { upper } else { lower };
    }
    Ok(suspects[0])
}

/// Returns the base of a chunk that is stored as a patch. It reads only the start of one file.
pub fn base_of(store: &Store, id: ChunkId) -> Result<Option<ChunkId>> {
    let start = store.read_start(&layout::chunk_file(id), header::PATCH_LENGTH)?;
    match header::read(&start) {
        Some((Form::Patch { base }, _)) => Ok(Some(base)),
        Some((Form::Whole(_), _)) => Ok(None),
        None => Err(damaged(store, id, Damage::NotAChunk)),
    }
}

fn damaged(store: &Store, id: ChunkId, damage: Damage) -> Error {
    store.error(&layout::chunk_file(id), Cause::DamagedChunk(damage))
}

//! Reading a chunk, which may be a patch on a patch on another chunk.

use super::chain::Chain;
use super::decoder::Decoder;
use super::header::{self, Form, MAX_FILE_BYTES};
use super::patch::Patch;
use super::recent::Recent;
use crate::bundle::error::{Cause, Damage, Error, Result};
use crate::bundle::layout;
use crate::bundle::store::Store;
use crate::memory::ChunkId;
use std::cell::RefCell;

thread_local! {
    // Each thread keeps its decoder and buffer, which cost about as much to make as to use once.
    static DECODER: RefCell<Decoder> = RefCell::default();
    static FILE: RefCell<Vec<u8>> = RefCell::default();
}

/// Reads a chunk into `out`, which has the chunk's length, and checks its hash.
pub fn read(store: &Store, recent: &Recent, id: ChunkId, out: &mut [u8]) -> Result<()> {
    let chain = assemble(store, recent, id, out)?;
    if ChunkId::sha256(out) == id {
        recent.keep(chain, out);
        return Ok(());
    }
    let culprit = find_culprit(store, recent, chain, out)?;
    Err(damaged(store, culprit, Damage::WrongHash))
}

/// Does what [`read`] does, but checks no hash.
pub fn read_unverified(store: &Store, recent: &Recent, id: ChunkId, out: &mut [u8]) -> Result<()> {
    let chain = assemble(store, recent, id, out)?;
    recent.keep(chain, out);
    Ok(())
}

/// Puts a chunk together in `out`, which has the chunk's length. It reads the chain's files down to
/// the first chunk that is `recent`, and checks no hash.
pub fn assemble(store: &Store, recent: &Recent, id: ChunkId, out: &mut [u8]) -> Result<Chain> {
    assemble_in_view(store, recent, id, out, &mut |_, _| {})
}

/// Does what [`assemble`] does, and shows `see` each chunk that it makes on the way, the last of
/// which is the wanted one.
pub fn assemble_in_view(
    store: &Store,
    recent: &Recent,
    id: ChunkId,
    out: &mut [u8],
    see: &mut dyn FnMut(ChunkId, &[u8]),
) -> Result<Chain> {
    if let ChunkId::Fast(_) = id {
        return Err(Error::of(store.path(), Cause::HashesOnly));
    }
    // Until the walk ends, the chain's root is the chunk that is read next.
    let mut chain = Chain::of_whole(id);
    let mut patches = Vec::new();
    let blame = |damage| damaged(store, id, damage);
    loop {
        if let Some(rest) = recent.copy(chain.root, out) {
            chain.append(&rest);
            chain.check().map_err(blame)?;
            break;
        }
        let Some((base, patch)) = read_link(store, chain.root, out)? else {
            break;
        };
        chain.append(&Chain::of_patch(chain.root, &patch, base));
        chain.check().map_err(blame)?;
        patches.push(patch);
    }
    // The chain goes on past the patches that were read if its rest was recent.
    let start = chain.patched.get(patches.len()).unwrap_or(&chain.root);
    see(*start, out);
    for (patch, &patched) in patches.iter().zip(&chain.patched).rev() {
        patch.apply(out);
        see(patched, out);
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

/// Returns the damaged one among the chunks of a chain whose first has the wrong hash. That is one
/// which comes out wrong although it has no base, or a base that comes out right.
fn find_culprit(
    store: &Store,
    recent: &Recent,
    chain: Chain,
    scratch: &mut [u8],
) -> Result<ChunkId> {
    let mut ids = chain.patched;
    ids.push(chain.root);
    // The first suspect comes out wrong, and the last has no base that does.
    let mut suspects = &ids[..];
    while suspects.len() > 1 {
        let (upper, lower) = suspects.split_at(suspects.len() / 2);
        assemble(store, recent, lower[0], scratch)?;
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

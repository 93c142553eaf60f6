//! Deciding whether a chunk is worth storing as a patch, and on which base.

use super::chain::Chain;
use super::header;
use super::patch::Patch;
use super::reading::assemble;
use super::recent::Recent;
use crate::bundle::layout;
use crate::bundle::store::Store;
use crate::limits;
use crate::memory::{CHUNK, ChunkId};

/// zstd's quickest ordinary level.
const LEVEL: i32 = 1;
/// A chunk whose file is no larger than this stays whole, since any file takes a block of the disk.
const SMALL_FILE_BYTES: u64 = 4 << 10;
/// A patch's file must be below this share of the whole chunk's, since it is slower to read.
const WORTHWHILE_PERCENT: u64 = 75;
/// To open a patch's file takes about as long as to read this many bytes more.
const FILE_COST_BYTES: usize = 4 << 10;
/// A chain's patches may cost this many times the chunk's length to read. That lets a chunk fill up
/// in steps of 4 KiB without being stored whole again.
const COST_FACTOR: usize = 2;

const _: () = assert!(COST_FACTOR * CHUNK <= limits::PATCHES_BYTES);

/// A chunk as a patch.
pub struct EncodedPatch {
    pub file: Vec<u8>,
    /// The chunk's chain, once that file is written.
    pub chain: Chain,
    /// The chunk's bytes.
    pub chunk: Vec<u8>,
}

/// Returns a patch that can take the place of the whole chunk `id`, which has `length`
/// bytes and is like the chunk `similar`. Returns `None` if no patch pays, or if either chunk
/// cannot be read.
///
/// Where `similar` has as long a chain as it may, the patch is made on the chain's root. That keeps
/// it small if the same few bytes change again and again.
///
/// No hash is checked. The patch gives what the chunk's file gave, for as long as the base's files
/// stay as they are.
pub fn encode_patch(
    store: &Store,
    recent: &Recent,
    id: ChunkId,
    length: usize,
    similar: ChunkId,
) -> Option<EncodedPatch> {
    let whole_bytes = store.size(&layout::chunk_file(id)).ok()?;
    if whole_bytes <= SMALL_FILE_BYTES {
        return None;
    }
    let mut chunk = vec![0; length];
    assemble(store, recent, id, &mut chunk).ok()?;

    let mut base = similar;
    let (mut patch, mut base_chain) = patch_on(store, recent, base, &chunk)?;
    let would_form_cycle = base_chain.root == id || base_chain.patched.contains(&id);
    if would_form_cycle {
        return None;
    }
    if !has_room(&base_chain, &patch, length) {
        base = base_chain.root;
        (patch, base_chain) = patch_on(store, recent, base, &chunk)?;
    }
    let file = to_file(base, &patch)?;
    let pays = file.len() as u64 * 100 < whole_bytes * WORTHWHILE_PERCENT;
    let mut chain = Chain::of_patch(id, &patch, base);
    chain.append(&base_chain);
    pays.then_some(EncodedPatch { file, chain, chunk })
}

/// Returns the patch that turns `base` into `chunk`, with the base's chain. Returns `None` if half
/// of the bytes differ, or if the base cannot be read.
fn patch_on(store: &Store, recent: &Recent, base: ChunkId, chunk: &[u8]) -> Option<(Patch, Chain)> {
    let mut base_bytes = vec![0; chunk.len()];
    let chain = assemble(store, recent, base, &mut base_bytes).ok()?;
    let patch = Patch::between(&base_bytes, chunk, chunk.len() / 2)?;
    Some((patch, chain))
}

/// Returns whether a chain may grow by this patch.
fn has_room(chain: &Chain, patch: &Patch, chunk_length: usize) -> bool {
    let patches = chain.patched.len() + 1;
    let cost = chain.patch_bytes + patch.stored_bytes() + patches * FILE_COST_BYTES;
    patches <= limits::PATCHES && cost <= COST_FACTOR * chunk_length
}

fn to_file(base: ChunkId, patch: &Patch) -> Option<Vec<u8>> {
    let ChunkId::Sha256(hash) = base else {
        return None;
    };
    let mut file = header::of_patch(&hash);
    file.extend(zstd::bulk::compress(&patch.to_stored(), LEVEL).ok()?);
    Some(file)
}

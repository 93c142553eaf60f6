//! How a bundle stores a chunk of memory: rearranged so that it compresses well, and then as zstd.
//!
//! A chunk's file is a header that names the [`Layout`](header::Layout), followed by zstd frames.
//! The header is itself a skippable frame, so the `zstd` command reads the file too.

mod decoder;
mod encoder;
mod header;
mod rearrange;

use super::error::{Cause, Damage, Error, Result};
use super::layout;
use super::store::Store;
use crate::memory::{CHUNK, ChunkId};
use decoder::Decoder;
use encoder::Encoder;
use std::cell::RefCell;
use std::io;

/// The most bytes in a chunk's file. Noise grows a little when it is compressed.
pub const MAX_FILE_BYTES: u64 = CHUNK as u64 + (64 << 10);

thread_local! {
    // Each thread keeps its codecs and buffers, which cost about as much to make as to use once.
    static ENCODER: RefCell<Option<Encoder>> = RefCell::default();
    static DECODER: RefCell<Decoder> = RefCell::default();
    static FILE: RefCell<Vec<u8>> = RefCell::default();
}

/// Compresses a chunk, and hands the bytes of its file to `write`.
pub fn encode<T>(chunk: &[u8], write: impl FnOnce(&[u8]) -> io::Result<T>) -> io::Result<T> {
    FILE.with_borrow_mut(|file| {
        file.resize(MAX_FILE_BYTES as usize, 0);
        let length = ENCODER.with_borrow_mut(|kept| {
            let encoder = match kept {
                Some(encoder) => encoder,
                None => kept.insert(Encoder::new()?),
            };
            encoder.encode(chunk, file)
        })?;
        write(&file[..length])
    })
}

/// Reads a chunk into `out`, which has the chunk's length, and checks its hash.
pub fn read(store: &Store, id: ChunkId, out: &mut [u8]) -> Result<()> {
    if let ChunkId::Fast(_) = id {
        return Err(Error::of(store.path(), Cause::HashesOnly));
    }
    let name = layout::chunk_file(id);
    let damaged = |damage| store.error(&name, Cause::DamagedChunk(damage));
    FILE.with_borrow_mut(|file| {
        store.read_into(&name, MAX_FILE_BYTES, file)?;
        let decoded = DECODER.with_borrow_mut(|decoder| decoder.decode(file, out));
        decoded.map_err(damaged)
    })?;
    if ChunkId::sha256(out) != id {
        return Err(damaged(Damage::WrongHash));
    }
    Ok(())
}

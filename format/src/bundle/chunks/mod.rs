//! How a bundle stores a chunk of memory: rearranged so that it compresses well, and then as zstd.
//!
//! A chunk's file is a header that names its [`Form`](header::Form), followed by zstd frames. The
//! header is itself a skippable frame, so the `zstd` command reads the file too. Since format 2, a
//! chunk that differs little from another may be stored as a [`Patch`](patch::Patch) on it.

mod chain;
mod decoder;
mod encoder;
mod header;
mod patch;
mod patching;
mod reading;
mod rearrange;
mod recent;
#[cfg(test)]
mod tests;

pub use header::MAX_FILE_BYTES;
pub use patching::encode_patch;
pub use reading::{assemble_in_view, base_of, read, read_unverified};
pub use recent::Recent;

use encoder::Encoder;
use std::cell::RefCell;
use std::io;

thread_local! {
    // Each thread keeps its encoder and buffer, which cost about as much to make as to use once.
    static ENCODER: RefCell<Option<Encoder>> = RefCell::default();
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

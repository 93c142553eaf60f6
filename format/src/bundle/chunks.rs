//! Chunk files: a zstd skippable frame that gives the stride, then the shuffled bytes, compressed.
//!
//! Shuffling gathers byte 0 of every element, then byte 1, and so on. The exponents of floats then lie together,
//! where they compress.

use super::Result;
use super::store::Store;
use crate::memory::{CHUNK, ChunkId};
use std::cell::RefCell;
use std::io;
use zstd::bulk::{Compressor, Decompressor};

/// The frame's magic number and length; the stride follows.
const PREFIX: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0];
pub const FILE_BYTES: u64 = CHUNK as u64 + (64 << 10);
/// How much of a chunk is compressed on trial to choose the stride.
const SAMPLE: usize = 16 << 10;

pub fn file(id: ChunkId) -> String {
    let hex = id.to_string();
    format!("chunks/{}/{hex}.zst", &hex[..2])
}

#[derive(Default)]
struct Scratch {
    compressor: Option<Compressor<'static>>,
    decompressor: Decompressor<'static>,
    shuffled: Vec<u8>,
    file: Vec<u8>,
}

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

fn shuffle(bytes: &[u8], out: &mut Vec<u8>) {
    out.resize(bytes.len(), 0);
    let (low, high) = out.split_at_mut(bytes.len() / 2);
    let ((a, b), (c, d)) = (low.split_at_mut(bytes.len() / 4), high.split_at_mut(bytes.len() / 4));
    for ((((element, a), b), c), d) in bytes.as_chunks::<4>().0.iter().zip(a).zip(b).zip(c).zip(d) {
        let word = u32::from_le_bytes(*element);
        (*a, *b, *c, *d) = (word as u8, (word >> 8) as u8, (word >> 16) as u8, (word >> 24) as u8);
    }
}

fn unshuffle(bytes: &[u8], out: &mut [u8]) {
    let (low, high) = bytes.split_at(bytes.len() / 2);
    let ((a, b), (c, d)) = (low.split_at(bytes.len() / 4), high.split_at(bytes.len() / 4));
    for ((((element, a), b), c), d) in out.as_chunks_mut::<4>().0.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *element = (u32::from(*a) | u32::from(*b) << 8 | u32::from(*c) << 16 | u32::from(*d) << 24).to_le_bytes();
    }
}

/// Hands the chunk's file to `write`.
pub fn encode<T>(bytes: &[u8], write: impl FnOnce(&[u8]) -> io::Result<T>) -> io::Result<T> {
    SCRATCH.with_borrow_mut(|Scratch { compressor, shuffled, file, .. }| {
        let compressor = match compressor {
            Some(compressor) => compressor,
            None => compressor.insert(Compressor::new(1)?),
        };
        file.resize(FILE_BYTES as usize, 0);
        let (header, body) = file.split_at_mut(PREFIX.len() + 1);
        let mut stride = 1;
        if bytes.len() >= SAMPLE && bytes.len().is_multiple_of(4) {
            let sample = &bytes[(bytes.len() - SAMPLE) / 8 * 4..][..SAMPLE];
            shuffle(sample, shuffled);
            if compressor.compress_to_buffer(shuffled, body)? < compressor.compress_to_buffer(sample, body)? {
                stride = 4;
                shuffle(bytes, shuffled);
            }
        }
        header.copy_from_slice(&[&PREFIX[..], &[stride]].concat());
        let length = header.len() + compressor.compress_to_buffer(if stride == 1 { bytes } else { shuffled }, body)?;
        write(&file[..length])
    })
}

pub fn read(store: &Store, id: ChunkId, out: &mut [u8]) -> Result<()> {
    if let ChunkId::Fast(_) = id {
        return Err(super::Error::new(
            &store.path,
            "it holds hashes only, and no memory; capture without --hashes-only",
        ));
    }
    let name = file(id);
    let damaged = |cause: String| store.error(&name, format!("damaged chunk: {cause}"));
    SCRATCH.with_borrow_mut(|Scratch { decompressor, shuffled, file, .. }| {
        store.read_into(&name, FILE_BYTES, file)?;
        let mut inflate = |body: &[u8], into: &mut [u8]| match decompressor.decompress_to_buffer(body, into) {
            Ok(length) if length == into.len() => Ok(()),
            Ok(length) => Err(damaged(format!("it holds {length} bytes, not {}", into.len()))),
            Err(error) => Err(damaged(format!("it does not decompress to {} bytes ({error})", into.len()))),
        };
        match file.strip_prefix(&PREFIX) {
            Some([1, body @ ..]) => inflate(body, out),
            Some([4, body @ ..]) if out.len().is_multiple_of(4) => {
                shuffled.resize(out.len(), 0);
                inflate(body, shuffled).map(|()| unshuffle(shuffled, out))
            }
            _ => Err(damaged("it does not start as a chunk does".into())),
        }
    })?;
    if ChunkId::sha256(out) == id { Ok(()) } else { Err(damaged("its contents do not match its SHA-256".into())) }
}

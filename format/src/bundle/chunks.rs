//! Chunk files: a zstd skippable frame that gives the layout, then the bytes in that layout, in zstd frames.

use super::store::Store;
use super::{Result, layout};
use crate::memory::{CHUNK, ChunkId};
use std::cell::RefCell;
use std::io;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// The frame's magic number and length. One byte follows: `PALETTE`, or the stride of a shuffle.
const PREFIX: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0];
const PALETTE: u8 = 0;
pub const FILE_BYTES: u64 = CHUNK as u64 + (64 << 10);
/// How much of a chunk is compressed on trial to choose the layout.
const SAMPLE: usize = 16 << 10;

pub fn file(id: ChunkId) -> String {
    let hex = id.to_string();
    format!("chunks/{}/{hex}.zst", &hex[..2])
}

#[derive(Default)]
struct Scratch {
    encoder: Option<Encoder>,
    decompressor: Decompressor<'static>,
    arranged: Vec<u8>,
    file: Vec<u8>,
}

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

struct Encoder {
    thorough: Compressor<'static>,
    /// Barely looks for repeats. In noisy exponents the search finds only short ones, which cost time and room.
    hasty: Compressor<'static>,
    /// Nor does it code bytes. The low bytes of floats would shrink by a few hundredths, in most of the time.
    bare: Compressor<'static>,
}

impl Encoder {
    fn new() -> io::Result<Encoder> {
        let skipping = |coding| {
            let mut compressor = Compressor::new(1)?;
            compressor.set_parameter(CParameter::TargetLength(1024))?;
            compressor.set_parameter(CParameter::LiteralCompressionMode(coding))?;
            io::Result::Ok(compressor)
        };
        let (hasty, bare) = (
            skipping(ParamSwitch::Enable)?,
            skipping(ParamSwitch::Disable)?,
        );
        Ok(Encoder {
            thorough: Compressor::new(1)?,
            hasty,
            bare,
        })
    }

    /// Returns the layout, and the length of the frames.
    fn compress(
        &mut self,
        bytes: &[u8],
        arranged: &mut Vec<u8>,
        out: &mut [u8],
    ) -> io::Result<(u8, usize)> {
        if bytes.len() < SAMPLE || !bytes.len().is_multiple_of(4) {
            return Ok((1, self.thorough.compress_to_buffer(bytes, out)?));
        }
        if let Some(indexed) = layout::to_palette(bytes, arranged) {
            return Ok((PALETTE, self.thorough.compress_to_buffer(indexed, out)?));
        }
        let (sample, mut planes) = (
            &bytes[(bytes.len() - SAMPLE) / 8 * 4..][..SAMPLE],
            Vec::new(),
        );
        layout::shuffle(sample, &mut planes);
        let plain = self.thorough.compress_to_buffer(sample, out)?;
        let shuffled = self.thorough.compress_to_buffer(&planes, out)?;
        let by_plane: Vec<_> = planes
            .chunks(SAMPLE / 4)
            .map(|plane| layout::coded_size(plane) as usize)
            .collect();
        let coded = by_plane.iter().sum();
        if plain * 49 <= shuffled.min(coded) * 50 {
            return Ok((1, self.thorough.compress_to_buffer(bytes, out)?));
        }
        layout::shuffle(bytes, arranged);
        if coded < shuffled {
            let mut length = 0;
            for (plane, coded) in arranged.chunks(bytes.len() / 4).zip(by_plane) {
                let compressor = if coded * 100 > SAMPLE / 4 * 94 {
                    &mut self.bare
                } else {
                    &mut self.hasty
                };
                length += compressor.compress_to_buffer(plane, &mut out[length..])?;
            }
            // Far less than the sample promised means that the chunk has repeats worth looking for.
            if length * 10 > bytes.len() * coded / SAMPLE * 9 {
                return Ok((4, length));
            }
        }
        Ok((4, self.thorough.compress_to_buffer(arranged, out)?))
    }
}

/// Hands the chunk's file to `write`.
pub fn encode<T>(bytes: &[u8], write: impl FnOnce(&[u8]) -> io::Result<T>) -> io::Result<T> {
    SCRATCH.with_borrow_mut(
        |Scratch {
             encoder,
             arranged,
             file,
             ..
         }| {
            let encoder = match encoder {
                Some(encoder) => encoder,
                None => encoder.insert(Encoder::new()?),
            };
            file.resize(FILE_BYTES as usize, 0);
            let (header, frames) = file.split_at_mut(PREFIX.len() + 1);
            let (layout, length) = encoder.compress(bytes, arranged, frames)?;
            header.copy_from_slice(&[&PREFIX[..], &[layout]].concat());
            write(&file[..PREFIX.len() + 1 + length])
        },
    )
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
    SCRATCH.with_borrow_mut(
        |Scratch {
             decompressor,
             arranged,
             file,
             ..
         }| {
            store.read_into(&name, FILE_BYTES, file)?;
            let mut inflate = |body: &[u8], into: &mut [u8]| match decompressor
                .decompress_to_buffer(body, into)
            {
                Ok(length) if length == into.len() => Ok(()),
                Ok(length) => Err(damaged(format!(
                    "it holds {length} bytes, not {}",
                    into.len()
                ))),
                Err(error) => Err(damaged(format!(
                    "it does not decompress to {} bytes ({error})",
                    into.len()
                ))),
            };
            match file.strip_prefix(&PREFIX) {
                Some([1, body @ ..]) => inflate(body, out),
                Some([PALETTE, body @ ..]) if out.len().is_multiple_of(4) => {
                    arranged.resize(layout::TABLE + out.len() / 4, 0);
                    inflate(body, arranged).map(|()| layout::from_palette(arranged, out))
                }
                Some(&[stride @ 2..=u8::MAX, ref body @ ..])
                    if out.len().is_multiple_of(stride.into()) =>
                {
                    arranged.resize(out.len(), 0);
                    inflate(body, arranged)
                        .map(|()| layout::unshuffle(arranged, stride.into(), out))
                }
                _ => Err(damaged("it does not start as a chunk does".into())),
            }
        },
    )?;
    if ChunkId::sha256(out) == id {
        Ok(())
    } else {
        Err(damaged("its contents do not match its SHA-256".into()))
    }
}

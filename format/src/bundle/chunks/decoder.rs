//! Turning the frames of a chunk's file back into its bytes, or into its patch.

use super::header::Layout;
use super::patch::Patch;
use super::rearrange::{self, WORD};
use crate::bundle::error::Damage;
use crate::memory::CHUNK;
use zstd::bulk::Decompressor;

/// A decompressor, and room for a chunk in its stored layout.
#[derive(Default)]
pub struct Decoder {
    decompressor: Decompressor<'static>,
    rearranged: Vec<u8>,
}

impl Decoder {
    /// Fills `chunk`, which has the length that the frames must decode to.
    pub fn decode(
        &mut self,
        layout: Layout,
        frames: &[u8],
        chunk: &mut [u8],
    ) -> Result<(), Damage> {
        match layout {
            Layout::Plain => decompress(&mut self.decompressor, frames, chunk)?,
            Layout::Palette => {
                require_whole_elements(chunk, WORD)?;
                let length = rearrange::palette_length(chunk.len());
                let indexed = self.decompress_rearranged(frames, length)?;
                rearrange::from_palette(indexed, chunk);
            }
            Layout::Shuffled { element_size } => {
                require_whole_elements(chunk, element_size.into())?;
                let planes = self.decompress_rearranged(frames, chunk.len())?;
                rearrange::unshuffle(planes, element_size.into(), chunk);
            }
        }
        Ok(())
    }

    /// Returns a patch for a chunk of `chunk_length` bytes.
    pub fn decode_patch(&mut self, frames: &[u8], chunk_length: usize) -> Result<Patch, Damage> {
        self.rearranged.resize(CHUNK, 0);
        let room = &mut self.rearranged[..];
        let decompressed = self.decompressor.decompress_to_buffer(frames, room);
        let length = decompressed.map_err(|error| Damage::UndecodablePatch(error.to_string()))?;
        Patch::from_stored(&room[..length], chunk_length)
    }

    fn decompress_rearranged(&mut self, frames: &[u8], length: usize) -> Result<&[u8], Damage> {
        self.rearranged.resize(length, 0);
        decompress(&mut self.decompressor, frames, &mut self.rearranged)?;
        Ok(&self.rearranged)
    }
}

fn require_whole_elements(chunk: &[u8], element_size: usize) -> Result<(), Damage> {
    if !chunk.len().is_multiple_of(element_size) {
        return Err(Damage::NotAChunk);
    }
    Ok(())
}

/// Decompresses frames that must fill `out` exactly.
fn decompress(zstd: &mut Decompressor, frames: &[u8], out: &mut [u8]) -> Result<(), Damage> {
    let expected = out.len();
    match zstd.decompress_to_buffer(frames, out) {
        Ok(found) if found == expected => Ok(()),
        Ok(found) => Err(Damage::WrongLength { found, expected }),
        Err(error) => Err(Damage::Undecodable {
            expected,
            cause: error.to_string(),
        }),
    }
}

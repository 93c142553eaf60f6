//! Turning a chunk's file back into its bytes.

use super::header::{self, Layout};
use super::rearrange::{self, WORD};
use crate::bundle::error::Damage;
use zstd::bulk::Decompressor;

/// A decompressor, and room for a chunk in its stored layout.
#[derive(Default)]
pub struct Decoder {
    decompressor: Decompressor<'static>,
    rearranged: Vec<u8>,
}

impl Decoder {
    /// Fills `chunk`, which has the length that the file must decode to.
    pub fn decode(&mut self, file: &[u8], chunk: &mut [u8]) -> Result<(), Damage> {
        let (layout, frames) = header::read(file).ok_or(Damage::NotAChunk)?;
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

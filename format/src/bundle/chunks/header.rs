//! The start of a chunk's file, which says what the compressed frames behind it hold.
//!
//! It is a zstd skippable frame, whose length tells the two forms apart.

use crate::memory::{CHUNK, ChunkId};

/// The most bytes in a chunk's file. Noise grows a little when it is compressed.
pub const MAX_FILE_BYTES: u64 = CHUNK as u64 + (64 << 10);

/// The magic number of a skippable frame, and the length of one that holds a layout's byte.
const WHOLE_PREFIX: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0];
/// The same for one that holds the name of a patch's base.
const PATCH_PREFIX: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, SHA256_BYTES as u8, 0, 0, 0];
const SHA256_BYTES: usize = 32;

/// The length of a whole chunk's header.
pub const WHOLE_LENGTH: usize = WHOLE_PREFIX.len() + 1;
/// The length of a patch's header, which is the longer one.
pub const PATCH_LENGTH: usize = PATCH_PREFIX.len() + SHA256_BYTES;

/// What a chunk's file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// All of the chunk's bytes.
    Whole(Layout),
    /// The bytes in which the chunk differs from `base`, another chunk of the same length.
    Patch { base: ChunkId },
}

/// The way in which a chunk's bytes were rearranged before they were compressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A table of the different 32-bit words, and then one byte for each word.
    Palette,
    /// The bytes as they are.
    Plain,
    /// Byte 0 of every element of this size, then byte 1 of every element, and so on.
    Shuffled { element_size: u8 },
}

/// Returns the header of a whole chunk in this layout.
pub fn of_whole(layout: Layout) -> [u8; WHOLE_LENGTH] {
    let code = match layout {
        Layout::Palette => 0,
        Layout::Plain => 1,
        Layout::Shuffled { element_size } => element_size,
    };
    let mut header = [code; WHOLE_LENGTH];
    header[..WHOLE_PREFIX.len()].copy_from_slice(&WHOLE_PREFIX);
    header
}

/// Returns the header of a patch on the chunk with this SHA-256.
pub fn of_patch(base: &[u8; SHA256_BYTES]) -> Vec<u8> {
    [&PATCH_PREFIX[..], base].concat()
}

/// Returns a file's form and its compressed frames, or `None` if it has no header.
pub fn read(file: &[u8]) -> Option<(Form, &[u8])> {
    if let Some(rest) = file.strip_prefix(&PATCH_PREFIX) {
        let (&hash, frames) = rest.split_first_chunk()?;
        let base = ChunkId::Sha256(hash);
        return Some((Form::Patch { base }, frames));
    }
    let (&code, frames) = file.strip_prefix(&WHOLE_PREFIX)?.split_first()?;
    let layout = match code {
        0 => Layout::Palette,
        1 => Layout::Plain,
        element_size => Layout::Shuffled { element_size },
    };
    Some((Form::Whole(layout), frames))
}

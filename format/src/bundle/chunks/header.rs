//! The start of a chunk's file, which says how its bytes were rearranged.

/// The magic number of a zstd skippable frame, and that frame's length, which is one byte.
const PREFIX: [u8; 8] = [0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0];
/// The length of the header: the prefix, and the byte that names the layout.
pub const LENGTH: usize = PREFIX.len() + 1;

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

/// Returns the header that names a layout.
pub fn write(layout: Layout) -> [u8; LENGTH] {
    let code = match layout {
        Layout::Palette => 0,
        Layout::Plain => 1,
        Layout::Shuffled { element_size } => element_size,
    };
    let mut header = [code; LENGTH];
    header[..PREFIX.len()].copy_from_slice(&PREFIX);
    header
}

/// Returns a file's layout and its compressed frames, or `None` if it has no header.
pub fn read(file: &[u8]) -> Option<(Layout, &[u8])> {
    let (&code, frames) = file.strip_prefix(&PREFIX)?.split_first()?;
    let layout = match code {
        0 => Layout::Palette,
        1 => Layout::Plain,
        element_size => Layout::Shuffled { element_size },
    };
    Some((layout, frames))
}

//! Two ways to rearrange a chunk so that it compresses better, and their inverses.
//!
//! The loops that zip four planes have no index to check, so the compiler vectorizes them. With
//! AVX-512 they are three times as quick as with what every x86-64 has.

use multiversion::multiversion;

/// The bytes in the words that chunks are rearranged by: those of a `float` or an `int`.
pub const WORD: usize = 4;

/// The most different words in a palette, so that one byte can name each.
const PALETTE_WORDS: usize = 256;
/// The bytes in a palette's table, which is always stored whole.
const TABLE_BYTES: usize = PALETTE_WORDS * WORD;

/// Gathers byte 0 of every word, then byte 1, and so on, into `out`. The exponents of floats then
/// lie together. The chunk must be whole words.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub fn shuffle(chunk: &[u8], out: &mut Vec<u8>) {
    out.resize(chunk.len(), 0);
    let plane_length = chunk.len() / WORD;
    let (plane0, rest) = out.split_at_mut(plane_length);
    let (plane1, rest) = rest.split_at_mut(plane_length);
    let (plane2, plane3) = rest.split_at_mut(plane_length);

    let places = plane0.iter_mut().zip(plane1).zip(plane2).zip(plane3);
    for (word, (((byte0, byte1), byte2), byte3)) in words(chunk).zip(places) {
        *byte0 = word as u8;
        *byte1 = (word >> 8) as u8;
        *byte2 = (word >> 16) as u8;
        *byte3 = (word >> 24) as u8;
    }
}

/// Returns the four planes of shuffled words.
pub fn planes(shuffled: &[u8]) -> [&[u8]; WORD] {
    let length = shuffled.len() / WORD;
    std::array::from_fn(|plane| &shuffled[plane * length..][..length])
}

/// Undoes a shuffle of elements of `element_size` bytes, which divides the length. This release
/// shuffles only words, but the format allows any size.
pub fn unshuffle(shuffled: &[u8], element_size: usize, chunk: &mut [u8]) {
    if element_size == WORD {
        return unshuffle_words(shuffled, chunk);
    }
    let elements = shuffled.len() / element_size;
    for (index, element) in chunk.chunks_exact_mut(element_size).enumerate() {
        for (plane, byte) in element.iter_mut().enumerate() {
            *byte = shuffled[plane * elements + index];
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn unshuffle_words(shuffled: &[u8], chunk: &mut [u8]) {
    let [plane0, plane1, plane2, plane3] = planes(shuffled);
    let bytes = plane0.iter().zip(plane1).zip(plane2).zip(plane3);
    for (place, (((&byte0, &byte1), &byte2), &byte3)) in words_mut(chunk).zip(bytes) {
        let low = u32::from(byte0) | u32::from(byte1) << 8;
        let high = u32::from(byte2) << 16 | u32::from(byte3) << 24;
        *place = (low | high).to_le_bytes();
    }
}

/// Returns the length of the palette form of a chunk of this length.
pub fn palette_length(chunk_length: usize) -> usize {
    TABLE_BYTES + chunk_length / WORD
}

/// Returns a chunk as a table of its different words followed by each word's index, or `None` if
/// too many differ. That suits quantized weights, masks, and 8-bit pictures held as floats. The
/// chunk must be whole words, and the result lies in `buffer`.
pub fn to_palette<'a>(chunk: &[u8], buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let length = palette_length(chunk.len());
    if buffer.len() < length {
        buffer.resize(length, 0);
    }
    let (table, indices) = buffer[..length].split_at_mut(TABLE_BYTES);

    let mut palette = Palette::new();
    for (word, index) in words(chunk).zip(indices) {
        *index = palette.index_of(word)?;
    }
    for (place, word) in words_mut(table).zip(palette.words) {
        *place = word.to_le_bytes();
    }
    Some(&buffer[..length])
}

/// Undoes [`to_palette`].
pub fn from_palette(indexed: &[u8], chunk: &mut [u8]) {
    let (table, indices) = indexed.split_at(TABLE_BYTES);
    let (table, _) = table.as_chunks::<WORD>();
    for (place, &index) in words_mut(chunk).zip(indices) {
        *place = table[usize::from(index)];
    }
}

/// The different words seen so far, in a hash table with linear probing. It is asked once for each
/// word of every chunk, where a `HashMap` would be several times slower.
struct Palette {
    /// Each is an index into `words`, or [`Palette::FREE`].
    slots: [u16; Palette::SLOTS],
    words: [u32; PALETTE_WORDS],
    used: usize,
}

impl Palette {
    /// There are far more slots than words, so that a look-up seldom takes a second step.
    const SLOT_BITS: u32 = 14;
    const SLOTS: usize = 1 << Palette::SLOT_BITS;
    const FREE: u16 = u16::MAX;
    /// 2^64 divided by the golden ratio. Multiplying by it mixes a word into the high bits.
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

    fn new() -> Palette {
        Palette {
            slots: [Palette::FREE; Palette::SLOTS],
            words: [0; PALETTE_WORDS],
            used: 0,
        }
    }

    /// Returns a word's index, and adds the word if it is new. Returns `None` if there is no room.
    #[inline]
    fn index_of(&mut self, word: u32) -> Option<u8> {
        let hash = u64::from(word).wrapping_mul(Palette::MIXER);
        let mut slot = (hash >> (u64::BITS - Palette::SLOT_BITS)) as usize;
        while self.slots[slot] != Palette::FREE {
            let index = self.slots[slot] as u8;
            if self.words[usize::from(index)] == word {
                return Some(index);
            }
            slot = (slot + 1) % Palette::SLOTS;
        }

        let index = u8::try_from(self.used).ok()?;
        self.slots[slot] = index.into();
        self.words[self.used] = word;
        self.used += 1;
        Some(index)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let (words, _) = bytes.as_chunks::<WORD>();
    words.iter().map(|&word| u32::from_le_bytes(word))
}

fn words_mut(bytes: &mut [u8]) -> impl Iterator<Item = &mut [u8; WORD]> {
    let (words, _) = bytes.as_chunks_mut::<WORD>();
    words.iter_mut()
}

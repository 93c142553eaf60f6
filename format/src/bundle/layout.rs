//! Ways to rearrange a chunk so that it compresses better.

/// The bytes of a palette's table: 256 words.
pub const TABLE: usize = 1024;

/// Gathers byte 0 of every word, then byte 1, and so on. The exponents of floats then lie together.
pub fn shuffle(bytes: &[u8], out: &mut Vec<u8>) {
    out.resize(bytes.len(), 0);
    let (low, high) = out.split_at_mut(bytes.len() / 2);
    let ((a, b), (c, d)) = (
        low.split_at_mut(bytes.len() / 4),
        high.split_at_mut(bytes.len() / 4),
    );
    for ((((element, a), b), c), d) in bytes.as_chunks::<4>().0.iter().zip(a).zip(b).zip(c).zip(d) {
        let word = u32::from_le_bytes(*element);
        (*a, *b, *c, *d) = (
            word as u8,
            (word >> 8) as u8,
            (word >> 16) as u8,
            (word >> 24) as u8,
        );
    }
}

/// Undoes a shuffle of elements of `stride` bytes, which divides the length.
pub fn unshuffle(bytes: &[u8], stride: usize, out: &mut [u8]) {
    if stride != 4 {
        for (lane, plane) in bytes.chunks((bytes.len() / stride).max(1)).enumerate() {
            out[lane..]
                .iter_mut()
                .step_by(stride)
                .zip(plane)
                .for_each(|(place, byte)| *place = *byte);
        }
        return;
    }
    let (low, high) = bytes.split_at(bytes.len() / 2);
    let ((a, b), (c, d)) = (
        low.split_at(bytes.len() / 4),
        high.split_at(bytes.len() / 4),
    );
    for ((((element, a), b), c), d) in out
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(a)
        .zip(b)
        .zip(c)
        .zip(d)
    {
        *element = (u32::from(*a) | u32::from(*b) << 8 | u32::from(*c) << 16 | u32::from(*d) << 24)
            .to_le_bytes();
    }
}

/// A table of the different words, then a byte for each word, unless more than 256 differ. That suits quantized
/// weights, masks, and 8-bit pictures held as floats.
pub fn to_palette<'a>(bytes: &[u8], out: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    // Nearly empty, so that a look-up seldom takes a second step.
    const SLOTS: usize = 1 << 14;
    const FREE: u16 = u16::MAX;
    let (mut slots, mut table, mut used) = ([FREE; SLOTS], [0u32; 256], 0);
    out.resize(out.len().max(TABLE + bytes.len() / 4), 0);
    for (word, place) in bytes.as_chunks::<4>().0.iter().zip(&mut out[TABLE..]) {
        let word = u32::from_le_bytes(*word);
        let mut slot = (u64::from(word).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 50) as usize;
        *place = loop {
            match slots[slot % SLOTS] {
                FREE if used == table.len() => return None,
                FREE => (slots[slot % SLOTS], table[used], used) = (used as u16, word, used + 1),
                index if table[usize::from(index as u8)] == word => break index as u8,
                _ => slot += 1,
            }
        };
    }
    out.as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(table)
        .for_each(|(place, word)| *place = word.to_le_bytes());
    Some(&out[..TABLE + bytes.len() / 4])
}

pub fn from_palette(bytes: &[u8], out: &mut [u8]) {
    let (table, indices) = bytes.split_at(TABLE);
    let table = &table.as_chunks::<4>().0[..256];
    out.as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(indices)
        .for_each(|(word, &index)| *word = table[usize::from(index)]);
}

/// About how many bytes a Huffman code would make of these. It spends a bit on a byte at least, unless all are equal.
pub fn coded_size(bytes: &[u8]) -> f32 {
    let mut counts = [0u32; 256];
    bytes
        .iter()
        .for_each(|&byte| counts[usize::from(byte)] += 1);
    let bits = |&count: &u32| count as f32 * (bytes.len() as f32 / count as f32).log2().max(1.0);
    counts
        .iter()
        .filter(|&&count| count > 0 && count as usize != bytes.len())
        .map(bits)
        .sum::<f32>()
        / 8.0
}

//! NH as any processor computes it.

pub const ROUNDS: usize = 4;
pub const WORD_BYTES: usize = size_of::<u64>();
/// By how many words each round moves along the key. The kernel takes that many at a time.
pub const SHIFT: usize = 2;

/// The sum of each round.
pub type Sums = [u64; ROUNDS];

/// Returns the length of the key, in words, for messages of up to so many bytes.
pub const fn key_length(message_bytes: usize) -> usize {
    message_bytes.div_ceil(WORD_BYTES) + (ROUNDS - 1) * SHIFT
}

/// Returns the sums of a message, from those of its two parts.
pub fn add(one: Sums, other: Sums) -> Sums {
    std::array::from_fn(|round| one[round].wrapping_add(other[round]))
}

/// Does what [`hash`](super::hash) does.
pub fn hash_words(key: &[u64], message: &[u8]) -> Sums {
    let (words, rest) = message.as_chunks::<WORD_BYTES>();
    let mut last = [0; WORD_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    std::array::from_fn(|round| {
        let key = &key[round * SHIFT..][..message.len().div_ceil(WORD_BYTES)];
        let of_last = key.get(words.len()).map_or(0, |&key| product(last, key));
        let products = words
            .iter()
            .zip(key)
            .map(|(&word, &key)| product(word, key));
        products.fold(of_last, u64::wrapping_add)
    })
}

/// Returns what one word of the message adds to a round's sum.
fn product(word: [u8; WORD_BYTES], key: u64) -> u64 {
    let keyed = u64::from_le_bytes(word).wrapping_add(key);
    (keyed & u64::from(u32::MAX)) * (keyed >> 32)
}

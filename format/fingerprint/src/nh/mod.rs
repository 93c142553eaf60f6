//! NH, the universal hash of UMAC (Black, Halevi, Krawczyk, Krovetz and Rogaway, 1999).
//!
//! A round adds a word of the key to each 64-bit word of the message, multiplies the result's two
//! halves, and sums the products. Two messages of one length get the same sum from at most one key
//! in 2^32. Each further round moves along the key, and multiplies those odds again.
//!
//! UMAC adds the halves separately, which takes more instructions. Its proof still holds: where the
//! low halves differ it fixes the key's low half, and so the carry, and otherwise both carry alike.

#[cfg(target_arch = "x86_64")]
mod x86;

pub const ROUNDS: usize = 4;
const WORD_BYTES: usize = size_of::<u64>();
/// By how many words each round moves along the key. The kernel takes that many at a time.
const SHIFT: usize = 2;

/// The sum of each round.
pub type Sums = [u64; ROUNDS];

/// Returns the length of the key, in words, for messages of up to so many bytes.
pub const fn key_length(message_bytes: usize) -> usize {
    message_bytes.div_ceil(WORD_BYTES) + (ROUNDS - 1) * SHIFT
}

/// Hashes a message, which is filled up with zeros to a whole word.
///
/// # Panics
/// If the key is too short.
pub fn hash(key: &[u64], message: &[u8]) -> Sums {
    #[cfg(target_arch = "x86_64")]
    if let Some((sums, hashed_bytes)) = x86::hash_lines(key, message) {
        let rest = hash_words(&key[hashed_bytes / WORD_BYTES..], &message[hashed_bytes..]);
        return add(sums, rest);
    }
    hash_words(key, message)
}

/// Returns the sums of a message, from those of its two parts.
pub fn add(one: Sums, other: Sums) -> Sums {
    std::array::from_fn(|round| one[round].wrapping_add(other[round]))
}

/// Does what [`hash`] does, on any processor.
fn hash_words(key: &[u64], message: &[u8]) -> Sums {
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

//! NH, the universal hash of UMAC (Black, Halevi, Krawczyk, Krovetz and Rogaway, 1999).
//!
//! A round adds a word of the key to each 64-bit word of the message, multiplies the result's two
//! halves, and sums the products. Two messages of one length get the same sum from at most one key
//! in 2^32. Each further round moves along the key, and multiplies those odds again.
//!
//! UMAC adds the halves separately, which takes more instructions. Its proof still holds: where the
//! low halves differ it fixes the key's low half, and so the carry, and otherwise both carry alike.

use multiversion::multiversion;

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
    let (words, rest) = message.as_chunks::<WORD_BYTES>();
    let mut sums = hash_words(key, words);
    if !rest.is_empty() {
        let mut last = [0; WORD_BYTES];
        last[..rest.len()].copy_from_slice(rest);
        sums = add(sums, hash_words(&key[words.len()..], &[last]));
    }
    sums
}

/// Returns the sums of a message, from those of its two parts.
pub fn add(one: Sums, other: Sums) -> Sums {
    std::array::from_fn(|round| one[round].wrapping_add(other[round]))
}

/// The loop has the shape that the compiler turns into vector instructions.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn hash_words(key: &[u64], words: &[[u8; WORD_BYTES]]) -> Sums {
    let keys: [&[u64]; ROUNDS] = std::array::from_fn(|round| &key[round * SHIFT..][..words.len()]);
    let mut sums = [0_u64; ROUNDS];
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        for (sum, key) in sums.iter_mut().zip(keys) {
            *sum = sum.wrapping_add(product_of_halves(word.wrapping_add(key[index])));
        }
    }
    sums
}

#[inline(always)]
fn product_of_halves(word: u64) -> u64 {
    (word & u64::from(u32::MAX)) * (word >> 32)
}

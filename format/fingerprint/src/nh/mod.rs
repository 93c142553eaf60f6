//! NH, the universal hash of UMAC (Black, Halevi, Krawczyk, Krovetz and Rogaway, 1999).
//!
//! A round adds a word of the key to each 64-bit word of the message, multiplies the result's two
//! halves, and sums the products. Two messages of one length get the same sum from at most one key
//! in 2^32. Each further round moves along the key, and multiplies those odds again.
//!
//! UMAC adds the halves separately, which takes more instructions. Its proof still holds: where the
//! low halves differ it fixes the key's low half, and so the carry, and otherwise both carry alike.

mod plain;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use plain::{ROUNDS, Sums, add, key_length};

/// Hashes a message, which is filled up with zeros to a whole word.
///
/// # Panics
/// If the key is too short.
pub fn hash(key: &[u64], message: &[u8]) -> Sums {
    #[cfg(target_arch = "x86_64")]
    if let Some((sums, hashed_bytes)) = x86::hash_lines(key, message) {
        let rest = plain::hash_words(
            &key[hashed_bytes / plain::WORD_BYTES..],
            &message[hashed_bytes..],
        );
        return add(sums, rest);
    }
    plain::hash_words(key, message)
}

//! The key, and the fingerprints that the host computes with it.

use crate::nh::{self, Sums};
use clreplay_format::memory::{CHUNK, ChunkId};
use std::io;

/// The bytes of a block. Its part of the key stays in a processor's nearest cache.
pub const BLOCK_BYTES: usize = 16 << 10;
pub const BLOCKS_PER_CHUNK: usize = CHUNK / BLOCK_BYTES;

/// The lengths of the key's parts for the two levels of NH, in words.
pub const BLOCK_KEY_WORDS: usize = nh::key_length(BLOCK_BYTES);
const CHUNK_KEY_WORDS: usize = nh::key_length(BLOCKS_PER_CHUNK * size_of::<Sums>());
/// What the last step takes in: a chunk's sums, its length, and a 1 for the constant term.
const TERMS: usize = nh::ROUNDS + 2;
/// The last step's factors, for each half of a fingerprint.
type Factors = [[u128; TERMS]; 2];
const KEY_WORDS: usize =
    BLOCK_KEY_WORDS + CHUNK_KEY_WORDS + size_of::<Factors>() / size_of::<u64>();

/// What tells one chunk from another, among those that were fingerprinted with one [`Key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 16]);

/// A capture that is still being made names its chunks so.
impl From<Fingerprint> for ChunkId {
    fn from(fingerprint: Fingerprint) -> ChunkId {
        ChunkId::Fast(fingerprint.0)
    }
}

/// The random numbers that decide which fingerprint a chunk gets.
pub struct Key {
    words: Vec<u64>,
}

impl Key {
    /// Draws a key from the operating system's random numbers.
    pub fn random() -> io::Result<Key> {
        let words = random_words(KEY_WORDS)?;
        Ok(Key { words })
    }

    /// Makes a key of what [`words`](Self::words) returned, unless their number is wrong.
    pub fn from_words(words: Vec<u64>) -> Option<Key> {
        (words.len() == KEY_WORDS).then_some(Key { words })
    }

    /// Returns all of the key, for another process.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Returns the part of the key that the kernel needs.
    pub fn for_kernel(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words[..BLOCK_KEY_WORDS + CHUNK_KEY_WORDS])
    }

    /// Returns the fingerprint of a chunk.
    ///
    /// # Panics
    /// If it is longer than a chunk.
    pub fn fingerprint(&self, chunk: &[u8]) -> Fingerprint {
        assert!(chunk.len() <= CHUNK);
        let mut of_blocks = [Sums::default(); BLOCKS_PER_CHUNK];
        let blocks = chunk.chunks(BLOCK_BYTES);
        let count = blocks.len();
        for (sums, block) in of_blocks.iter_mut().zip(blocks) {
            *sums = nh::hash(self.for_blocks(), block);
        }
        self.combine(&of_blocks[..count], chunk.len())
    }

    /// Returns the fingerprint of a whole chunk of zeros.
    pub fn fingerprint_of_zeros(&self) -> Fingerprint {
        static ZEROS: [u8; BLOCK_BYTES] = [0; BLOCK_BYTES];
        let of_block = nh::hash(self.for_blocks(), &ZEROS);
        self.combine(&[of_block; BLOCKS_PER_CHUNK], CHUNK)
    }

    /// Returns the fingerprint of a chunk of this length, from the hashes of its blocks.
    fn combine(&self, of_blocks: &[Sums], length: usize) -> Fingerprint {
        let key = &self.words[BLOCK_KEY_WORDS..];
        self.finish(nh::hash(key, bytemuck::cast_slice(of_blocks)), length)
    }

    /// Returns the fingerprint of a chunk of this length, from the sums of the second step.
    pub(crate) fn finish(&self, [a, b, c, d]: Sums, length: usize) -> Fingerprint {
        let factors = &self.words[BLOCK_KEY_WORDS + CHUNK_KEY_WORDS..];
        let factors: Factors = bytemuck::pod_read_unaligned(bytemuck::cast_slice(factors));
        // NH tells only messages of one length apart.
        let terms = [a, b, c, d, length as u64, 1];
        let halves = factors.map(|factors| multiply_shift(factors, terms));
        Fingerprint(bytemuck::cast(halves))
    }

    fn for_blocks(&self) -> &[u64] {
        &self.words[..BLOCK_KEY_WORDS]
    }
}

/// Dietzfelbinger's multiply-shift hash. Two lists of terms get the same value from one choice of
/// factors in 2^64.
fn multiply_shift(factors: [u128; TERMS], terms: [u64; TERMS]) -> u64 {
    let mut sum = 0_u128;
    for (factor, term) in factors.into_iter().zip(terms) {
        sum = sum.wrapping_add(factor.wrapping_mul(term.into()));
    }
    (sum >> u64::BITS) as u64
}

pub fn random_words(count: usize) -> io::Result<Vec<u64>> {
    let mut words = vec![0; count];
    getrandom::fill(bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}

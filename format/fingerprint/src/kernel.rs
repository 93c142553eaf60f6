//! The kernel that fingerprints whole chunks on a device: how to launch it, and to read its results.
//!
//! It is OpenCL C 1.0, and is built without options.

use crate::key::{BLOCK_BYTES, BLOCK_KEY_WORDS, Fingerprint, Key, random_words};
use crate::nh::{self, Sums};
use clreplay_format::memory::CHUNK;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const SOURCE: &str = include_str!("kernel.cl");
pub const NAME: &str = "clreplay_fingerprint";
/// The local size of every launch.
pub const GROUP_SIZE: usize = 64;
/// The bytes that the kernel loads at a time. A chunk's address must be a multiple of this.
pub const VECTOR_BYTES: u64 = 16;
/// The bytes that one work-group hashes.
pub const GROUP_BYTES: usize = 8 * BLOCK_BYTES;
const GROUPS_PER_CHUNK: usize = CHUNK / GROUP_BYTES;
/// The bytes that the kernel writes for each chunk.
pub const RESULT_BYTES: usize = GROUPS_PER_CHUNK * size_of::<Sums>();

/// The indices of the kernel's parameters.
pub mod parameter {
    /// The memory, as a buffer or an address. It is only read.
    pub const MEMORY: usize = 0;
    /// [`Span::first_vector`](super::Span::first_vector).
    pub const FIRST_VECTOR: usize = 1;
    /// A buffer that holds [`Key::for_kernel`](crate::Key::for_kernel).
    pub const KEY: usize = 2;
    /// A buffer with room for the [results](super::RESULT_BYTES).
    pub const RESULTS: usize = 3;
    /// [`Span::first_group`](super::Span::first_group).
    pub const FIRST_GROUP: usize = 4;
    /// [`Scan::stamp`](super::Scan::stamp).
    pub const STAMP: usize = 5;
}

/// The consecutive chunks that one launch fingerprints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Where they start in the memory, in bytes. It is a multiple of [`VECTOR_BYTES`].
    pub offset: u64,
    pub chunks: usize,
    /// How many chunks' results come before theirs in the buffer of results.
    pub first_result: usize,
}

impl Span {
    pub fn first_vector(self) -> u64 {
        self.offset / VECTOR_BYTES
    }

    pub fn first_group(self) -> u64 {
        (self.first_result * GROUPS_PER_CHUNK) as u64
    }

    pub fn global_size(self) -> usize {
        self.chunks * GROUPS_PER_CHUNK * GROUP_SIZE
    }
}

/// One filling of the buffer of results, by any number of launches.
///
/// The kernel adds the scan's stamp and the result's place to each result. So one that is left over
/// from an earlier scan, or lies in the wrong place, gives the fingerprint of no chunk.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub stamp: u64,
}

impl Scan {
    /// Begins a scan whose stamp is far from that of any other in this process.
    pub fn begin() -> Scan {
        /// More than the places in any buffer of results.
        const STEP: u64 = 1 << 32;
        static NEXT: AtomicU64 = AtomicU64::new(STEP);
        let stamp = NEXT.fetch_add(STEP, Relaxed);
        Scan { stamp }
    }

    /// Returns the fingerprint of each chunk, from the start of the buffer of results.
    pub fn fingerprints(self, key: &Key, results: &[u8]) -> Vec<Fingerprint> {
        let mut added = self.stamp;
        let mut of_chunk = |results: &[u8; RESULT_BYTES]| {
            let shares: [Sums; GROUPS_PER_CHUNK] = bytemuck::pod_read_unaligned(results);
            let mut sums = Sums::default();
            for share in shares {
                sums = nh::add(sums, share.map(|sum| sum.wrapping_sub(added)));
                added += 1;
            }
            key.finish(sums, CHUNK)
        };
        let (chunks, _) = results.as_chunks();
        chunks.iter().map(&mut of_chunk).collect()
    }
}

/// Returns what a launch's `group`th work-group makes of its memory, before it adds the stamp and
/// its place. `key` holds [`Key::for_kernel`]. Fake devices play the kernel with this.
pub fn share_of_group(key: &[u64], group: usize, memory: &[u8]) -> [u64; nh::ROUNDS] {
    let blocks = memory.chunks(BLOCK_BYTES);
    let of_blocks: Vec<Sums> = blocks.map(|block| nh::hash(key, block)).collect();
    let earlier_words = group % GROUPS_PER_CHUNK * of_blocks.as_flattened().len();
    let second_key = &key[BLOCK_KEY_WORDS + earlier_words..];
    nh::hash(second_key, bytemuck::cast_slice(&of_blocks))
}

/// Chooses at random one of the chunks that a scan has recognised, if there are any. It is to be
/// read all the same, so that a kernel which goes wrong later does not go unnoticed.
pub fn choose_spot_check(chunks: usize) -> Option<usize> {
    (RandomState::new().hash_one(()) as usize).checked_rem(chunks)
}

/// Memory on which a device shows that it computes what the host does, before it is trusted.
pub struct Sample {
    /// What the memory must hold.
    pub bytes: Vec<u8>,
}

impl Sample {
    /// The launch to make. It starts neither at the memory's start nor at that of the results.
    pub const SPAN: Span = Span {
        offset: 3 * VECTOR_BYTES,
        chunks: 1,
        first_result: 1,
    };
    /// How much of the buffer of results is to be read.
    pub const RESULT_BYTES: usize = (Self::SPAN.first_result + Self::SPAN.chunks) * RESULT_BYTES;

    pub fn random() -> io::Result<Sample> {
        let length = Self::SPAN.offset as usize + CHUNK;
        let words = random_words(length / size_of::<u64>())?;
        let bytes = bytemuck::cast_slice(&words).to_vec();
        Ok(Sample { bytes })
    }

    /// Returns whether the device's fingerprints, from the start of the results, are right.
    pub fn agrees_with(&self, key: &Key, fingerprints: &[Fingerprint]) -> bool {
        let expected = key.fingerprint(&self.bytes[Self::SPAN.offset as usize..]);
        fingerprints.get(Self::SPAN.first_result) == Some(&expected)
    }
}

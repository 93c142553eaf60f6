//! Device memory as a launch found it and left it.

use crate::image::ImageShape;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// Memory is cut into chunks of this many bytes; an allocation's last chunk may be shorter.
pub const CHUNK: usize = 1 << 20;

/// One entry for each chunk; `None` stands for zeros.
pub type Contents = Vec<Option<ChunkId>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Allocation {
    pub storage: Storage,
    pub access: Access,
    pub size: u64,
    pub before: Contents,
    pub after: Option<Contents>,
}

impl Allocation {
    pub fn chunk_len(&self, index: usize) -> usize {
        self.size
            .saturating_sub((index * CHUNK) as u64)
            .min(CHUNK as u64) as usize
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Storage {
    Buffer,
    /// Tightly packed pixels.
    Image {
        shape: ImageShape,
    },
    /// Memory that kernels reach by address. Words that point into `address..=address + size` are relocated.
    Addressed {
        address: u64,
        api: AddressApi,
    },
}

impl Storage {
    pub fn address(&self) -> Option<u64> {
        match self {
            Storage::Addressed { address, .. } => Some(*address),
            Storage::Buffer | Storage::Image { .. } => None,
        }
    }

    /// What must be read or written to reach `range`.
    pub fn widen(&self, range: Range<u64>) -> Range<u64> {
        if let Storage::Image { shape } = self {
            shape.whole_rows(range)
        } else {
            range
        }
    }
}

/// How the application came by an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum AddressApi {
    Svm,
    SvmFine,
    SvmAtomics,
    UsmHost,
    UsmDevice,
    UsmShared,
    DeviceAddress,
}

/// What the application promised that kernels would do. Nothing relies on the promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

/// The hash of a chunk's contents.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub enum ChunkId {
    /// The name of a stored chunk.
    Sha256([u8; 32]),
    /// XXH3-128: used in the spool, and in bundles that hold hashes only.
    Fast([u8; 16]),
}

impl ChunkId {
    pub fn fast(bytes: &[u8]) -> Self {
        ChunkId::Fast(twox_hash::XxHash3_128::oneshot(bytes).to_be_bytes())
    }

    #[cfg(feature = "bundle")]
    pub fn sha256(bytes: &[u8]) -> Self {
        ChunkId::Sha256(<sha2::Sha256 as sha2::Digest>::digest(bytes).into())
    }
}

impl fmt::Display for ChunkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            ChunkId::Sha256(bytes) => hex::encode(bytes),
            ChunkId::Fast(bytes) => hex::encode(bytes),
        })
    }
}

impl From<ChunkId> for String {
    fn from(id: ChunkId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for ChunkId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        use hex::FromHex;
        let id = <[u8; 32]>::from_hex(&text).map(ChunkId::Sha256);
        id.or_else(|_| <[u8; 16]>::from_hex(&text).map(ChunkId::Fast))
            .map_err(|_| "a hash is not 64 or 32 hex digits")
    }
}

pub fn is_zero(bytes: &[u8]) -> bool {
    static ZEROS: [u8; 4096] = [0; 4096];
    bytes
        .chunks(ZEROS.len())
        .all(|page| page == &ZEROS[..page.len()])
}

/// Address ranges, for telling which allocation a word points into.
#[derive(Clone, Debug, Default)]
pub struct AddressMap {
    /// Start, end and the caller's tag, sorted.
    ranges: Vec<(u64, u64, usize)>,
    lowest: u64,
    span: u64,
}

impl AddressMap {
    /// Takes the address, size and tag of each allocation.
    pub fn new(allocations: impl IntoIterator<Item = (u64, u64, usize)>) -> Self {
        let mut ranges: Vec<_> = allocations
            .into_iter()
            .map(|(at, size, tag)| (at, at.saturating_add(size), tag))
            .collect();
        ranges.sort_unstable();
        let lowest = ranges.first().map_or(0, |range| range.0);
        let span = ranges
            .iter()
            .map(|range| range.1 - lowest)
            .max()
            .unwrap_or(0);
        AddressMap {
            ranges,
            lowest,
            span,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// The tag of the allocation that `word` points into or just past, and the offset.
    #[inline]
    pub fn find(&self, word: u64) -> Option<(usize, u64)> {
        if word.wrapping_sub(self.lowest) > self.span {
            return None;
        }
        let (start, end, tag) = self.ranges[self
            .ranges
            .partition_point(|range| range.0 <= word)
            .checked_sub(1)?];
        (word <= end).then_some((tag, word - start))
    }

    /// The position, tag and offset of each pointer among the words that start at multiples of `step`.
    pub fn pointers_in(&self, bytes: &[u8], step: usize) -> Vec<(usize, usize, u64)> {
        let mut found = Vec::new();
        let mut at = 0;
        while let Some(word) = bytes
            .get(at..)
            .and_then(<[u8]>::first_chunk)
            .filter(|_| !self.is_empty())
        {
            match self.find(u64::from_le_bytes(*word)) {
                Some((tag, offset)) => {
                    found.push((at, tag, offset));
                    at += word.len();
                }
                None => at += step,
            }
        }
        found
    }
}

/// Pointers in memory are found at this alignment. In by-value arguments they are found at any.
pub const POINTER_STEP: usize = 8;

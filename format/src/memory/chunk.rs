//! Chunks of memory, and the hashes that name them.

use bincode::{Decode, Encode};
use hex::FromHex;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The bytes in a chunk. An allocation's last chunk may be shorter.
pub const CHUNK: usize = 1 << 20;

/// One state of an allocation: the name of each of its chunks, or `None` for a chunk of zeros.
pub type Contents = Vec<Option<ChunkId>>;

/// The name of a chunk, which is a hash of its bytes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub enum ChunkId {
    /// SHA-256, which names the chunks that a bundle stores.
    Sha256([u8; 32]),
    /// A hash that is quick enough to compute while the application waits. In a bundle that holds
    /// hashes only, it is XXH3-128.
    Fast([u8; 16]),
}

impl ChunkId {
    /// Returns the quick hash of `bytes`.
    pub fn fast(bytes: &[u8]) -> Self {
        ChunkId::Fast(twox_hash::XxHash3_128::oneshot(bytes).to_be_bytes())
    }

    /// Returns the name under which a bundle stores `bytes`.
    #[cfg(feature = "bundle")]
    pub fn sha256(bytes: &[u8]) -> Self {
        use sha2::{Digest, Sha256};
        ChunkId::Sha256(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for ChunkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hash: &[u8] = match self {
            ChunkId::Sha256(hash) => hash,
            ChunkId::Fast(hash) => hash,
        };
        f.write_str(&hex::encode(hash))
    }
}

impl From<ChunkId> for String {
    fn from(id: ChunkId) -> String {
        id.to_string()
    }
}

/// The error of parsing a text that is not a [`ChunkId`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a hash is not 64 or 32 hex digits")]
pub struct NotAHash;

/// Parses hex digits, whose number tells the kind of hash.
impl TryFrom<String> for ChunkId {
    type Error = NotAHash;

    fn try_from(text: String) -> Result<Self, NotAHash> {
        if let Ok(hash) = <[u8; 32]>::from_hex(&text) {
            return Ok(ChunkId::Sha256(hash));
        }
        let hash = <[u8; 16]>::from_hex(&text).map_err(|_| NotAHash)?;
        Ok(ChunkId::Fast(hash))
    }
}

/// Returns whether all the bytes are zero. Such a chunk is not stored.
pub fn is_zero(bytes: &[u8]) -> bool {
    // Comparing slices calls `memcmp`, which is far quicker than a loop over bytes.
    static ZEROS: [u8; 4096] = [0; 4096];
    bytes
        .chunks(ZEROS.len())
        .all(|page| page == &ZEROS[..page.len()])
}

//! Device memory, as a launch found it and left it.
//!
//! An [`Allocation`] holds no bytes itself. Its memory is cut into chunks, and it lists their
//! hashes, so that what is equal across launches, or before and after one, is stored once.

mod addresses;
mod allocation;
mod chunk;
mod identity;
mod outline;

pub use addresses::{AddressMap, AddressRange, POINTER_STEP, Pointer, Target};
pub(crate) use allocation::chunk_len;
pub use allocation::{Access, AddressApi, Allocation, Storage};
pub use chunk::{CHUNK, ChunkId, Contents, NotAHash, is_zero};
#[doc(hidden)]
pub use identity::LARGEST_TYPE_BYTES;
pub use identity::{Identity, View};
#[doc(hidden)]
pub use outline::Outline;

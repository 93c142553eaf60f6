//! The stored form of a list of chunks.

use super::shared::{Loader, SharedFiles};
use crate::bundle::error::Result;
use crate::memory::Contents;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredContents(Contents);

/// Returns the stored form of `contents`. `base` is the state that they were made from, if the same
/// file holds it.
pub fn store(
    contents: &Contents,
    _base: Option<&Contents>,
    _shared: &mut SharedFiles,
) -> StoredContents {
    StoredContents(contents.clone())
}

/// Returns the contents of `size` bytes that were stored with this `base`.
pub fn load(
    stored: StoredContents,
    _base: Option<&Contents>,
    _size: u64,
    _loader: &mut Loader,
) -> Result<Contents> {
    Ok(stored.0)
}

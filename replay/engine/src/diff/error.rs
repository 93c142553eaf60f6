//! Why two captures could not be compared.

use crate::memory::ScratchError;
use clreplay_format::bundle;

/// Why two captures could not be compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiffError {
    /// One of the bundles is damaged.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    /// Memory whose pointers were rewritten could not be stored.
    #[error(transparent)]
    Scratch(#[from] ScratchError),
}

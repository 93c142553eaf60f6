//! Why two captures could not be compared.

use crate::error::Error;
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
    /// A rule does not suit the types of both captures.
    #[error(transparent)]
    Rule(Box<Error>),
}

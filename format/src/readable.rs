//! A launch that can be looked at although no bundle need hold it.

use crate::bundle::ChunkSource;
use crate::launch::Launch;
use crate::program::Program;
use std::sync::Arc;

/// A launch, with its program and the bytes of its memory.
#[derive(Clone, Copy)]
pub struct ReadableLaunch<'a> {
    pub launch: &'a Launch,
    pub program: &'a Arc<Program>,
    /// It holds every chunk that the launch names.
    pub chunks: &'a dyn ChunkSource,
}

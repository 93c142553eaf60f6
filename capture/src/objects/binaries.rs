//! The binaries that the application has taken from its programs.
//!
//! Many applications cache a binary and make a new program of it. A binary ties a bundle to one
//! driver, so where we have seen where it came from, we record that program's recipe instead.

use super::recipe::Recipe;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::Code;
use clreplay_wire::mutex::lock;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// Beyond this many, the oldest binary is forgotten.
const CAPACITY: usize = 4096;

/// The newest comes last.
static TAKEN: Mutex<VecDeque<TakenBinary>> = Mutex::new(VecDeque::new());

struct TakenBinary {
    hash: ChunkId,
    recipe: Arc<Recipe>,
}

/// Notes that the driver has given the application this binary of a recipe.
pub(super) fn remember(binary: &[u8], recipe: Arc<Recipe>) {
    if binary.is_empty() || recipe.program.is_tied_to_driver() {
        return;
    }
    let hash = ChunkId::fast(binary);
    let mut taken = lock(&TAKEN);
    taken.retain(|known| known.hash != hash);
    if taken.len() == CAPACITY {
        taken.pop_front();
    }
    taken.push_back(TakenBinary { hash, recipe });
}

fn recipe_behind(binary: &[u8]) -> Option<Arc<Recipe>> {
    let hash = ChunkId::fast(binary);
    let taken = lock(&TAKEN);
    let known = taken.iter().find(|known| known.hash == hash)?;
    Some(known.recipe.clone())
}

/// Returns whether a binary came from a program that this process built from source or SPIR-V.
pub fn is_own_binary(binary: &[u8]) -> bool {
    recipe_behind(binary).is_some()
}

/// Returns the recipe that a binary came from, or else one that holds the binary itself.
pub(super) fn recipe_of(binary: &[u8]) -> Arc<Recipe> {
    recipe_behind(binary).unwrap_or_else(|| {
        let binary = binary.into();
        Recipe::new(Code::Binary { binary }, None)
    })
}

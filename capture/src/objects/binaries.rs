//! The binaries that the application has taken from its programs.
//!
//! Many applications cache a binary and make a new program of it. A binary ties a bundle to one
//! driver, so where we have seen where it came from, we record that program's recipe instead.
//! That is right only while building the binary adds nothing to what the recipe says.

use super::recipe::Recipe;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::{Blob, Code, Program};
use clreplay_source::options::{self, OptionKind};
use clreplay_wire::mutex::lock;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// Beyond this many, the oldest binary is forgotten.
const CAPACITY: usize = 4096;

/// How those options begin that mean nothing to code that is compiled already.
const FRONT_END_OPTIONS: [&str; 5] = ["-U", "-w", "-W", "-cl-std=", "-cl-kernel-arg-info"];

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

/// A binary of which the application has made a program.
pub(super) struct GivenBinary {
    bytes: Blob,
    /// The recipe that it came from, if we have seen that.
    origin: Option<Arc<Recipe>>,
}

impl GivenBinary {
    pub fn new(bytes: &[u8]) -> GivenBinary {
        GivenBinary {
            origin: recipe_behind(bytes),
            bytes: bytes.into(),
        }
    }

    /// Returns its recipe as it is, which a link may take.
    pub fn recipe(&self) -> Arc<Recipe> {
        self.origin.clone().unwrap_or_else(|| self.own_recipe(None))
    }

    /// Returns its recipe once it has been built or compiled with these options.
    ///
    /// What a new option does to a binary is up to the driver, so only the binary can repeat that.
    pub fn recipe_with(&self, options: &Option<String>) -> Arc<Recipe> {
        let options_text = options.as_deref().unwrap_or_default();
        match &self.origin {
            Some(origin) if !adds_option(options_text, &origin.program) => origin.clone(),
            Some(origin) if origin.program.variables => {
                self.own_recipe(options.clone()).with_variables()
            }
            _ => self.own_recipe(options.clone()),
        }
    }

    /// Returns a recipe that holds the binary itself.
    fn own_recipe(&self, options: Option<String>) -> Arc<Recipe> {
        let binary = self.bytes.clone();
        Recipe::new(Code::Binary { binary }, options)
    }
}

/// Returns whether some option may change compiled code, and is not among those of `origin`.
fn adds_option(options: &str, origin: &Program) -> bool {
    let steps = origin.parts().into_iter().chain([origin]);
    let earlier: Vec<_> = steps
        .flat_map(|step| code_options(step.options_text()))
        .collect();
    code_options(options).any(|option| !earlier.contains(&option))
}

/// Returns those of the options that may change compiled code.
fn code_options(text: &str) -> impl Iterator<Item = String> {
    let is_for_front_end = |word: &str| FRONT_END_OPTIONS.iter().any(|it| word.starts_with(it));
    options::split(text)
        .into_iter()
        .filter_map(move |option| match option.kind {
            OptionKind::Other(word) if !is_for_front_end(&word) => Some(word),
            _ => None,
        })
}

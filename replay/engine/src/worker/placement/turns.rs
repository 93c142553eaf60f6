//! Notices launches that take turns over different memory, as those of a model with a buffer for
//! each layer do. Such memory is worth keeping although the next launch does without it.

use super::form::Need;
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Above this many states, all are forgotten.
const MOST_STATES: usize = 1 << 16;

/// The states that launches have left their memory in. To confuse two costs only room.
#[derive(Default)]
pub(super) struct Turns {
    states: HashSet<u64>,
    /// The size of the memory that was given up, and then had to be filled as it had been.
    missed_bytes: u64,
}

impl Turns {
    /// Notes what a launch is recorded to leave in one of its lots. `is_filled_anew` says that no
    /// kept lot held its inputs.
    pub(super) fn note(&mut self, launch: &Launch, need: &Need, is_filled_anew: bool) {
        let allocations = need.allocations.iter().map(|&it| &launch.allocations[it]);
        let inputs = allocations.clone().map(|it| &it.before);
        if is_filled_anew && self.states.remove(&hash_of(inputs)) {
            self.missed_bytes += need.form.footprint();
        }
        if self.states.len() >= MOST_STATES {
            self.states.clear();
        }
        self.states
            .insert(hash_of(allocations.flat_map(|it| &it.after)));
    }

    /// Returns how much more memory would have had to be kept, for none to be filled twice.
    pub(super) fn missed_bytes(&self) -> u64 {
        self.missed_bytes
    }
}

fn hash_of<'a>(states: impl Iterator<Item = &'a Contents>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for state in states {
        state.hash(&mut hasher);
    }
    hasher.finish()
}

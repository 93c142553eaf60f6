//! Finds uses of objects that the application has released, and of allocations that it has freed.

use super::access::Access;
use super::command::party_at;
use super::objects::Object;
use clreplay_wire::trace::step::Site;
use clreplay_wire::trace::{Action, Certainty, Hazard, HazardKind, Party};
use std::collections::HashMap;
use std::sync::Arc;

/// Returns the hazard of a call that is given an object, if that has been released.
pub fn use_of(object: &Object, user: impl FnOnce() -> Party) -> Option<Hazard> {
    let life = object.life();
    let released_at = life.released_at?;
    Some(Hazard {
        kind: HazardKind::Released,
        certainty: if life.is_handed_out {
            Certainty::Possible
        } else {
            Certainty::Certain
        },
        memory: object.memory().map(|it| it.describe(it.made.whole.span())),
        parties: vec![
            party_at(&object.made_at, Action::Creates),
            party_at(&released_at, Action::Releases),
            user(),
        ],
    })
}

/// Returns the hazard of freeing an allocation while these accesses to it are in flight. Unlike the
/// release of an object, a free does not wait for them.
pub fn free_under<'a>(
    in_flight: impl DoubleEndedIterator<Item = &'a Access>,
    site: &Site,
) -> Option<Hazard> {
    let mut latest_first = in_flight.rev().peekable();
    let latest = *latest_first.peek()?;
    let (access, certainty) = match latest_first.find(|it| !it.sure_bytes().is_empty()) {
        Some(access) => (access, Certainty::Certain),
        None => (latest, Certainty::Possible),
    };
    Some(Hazard {
        kind: HazardKind::Released,
        certainty,
        memory: Some(access.memory.describe(access.bytes.span())),
        parties: vec![access.party(certainty), party_at(site, Action::Releases)],
    })
}

/// The objects that kernels were given as arguments.
///
/// A kernel does not keep them alive, and by the time of its launch a new object may have the
/// handle of one that was released.
#[derive(Default)]
pub struct Bindings {
    by_kernel: HashMap<u64, HashMap<u32, Binding>>,
}

struct Binding {
    /// The handle or the address that was given.
    word: u64,
    object: Arc<Object>,
}

impl Bindings {
    pub fn set(&mut self, kernel: u64, index: u32, word: u64, object: Arc<Object>) {
        let arguments = self.by_kernel.entry(kernel).or_default();
        arguments.insert(index, Binding { word, object });
    }

    /// Returns the object that an argument was set to, if it still has the word that it was given.
    pub fn get(&self, kernel: u64, index: usize, word: u64) -> Option<&Arc<Object>> {
        let binding = self.by_kernel.get(&kernel)?.get(&(index as u32))?;
        (binding.word == word).then_some(&binding.object)
    }

    /// Forgets a kernel, if the handle is that of one.
    pub fn remove(&mut self, kernel: u64) {
        self.by_kernel.remove(&kernel);
    }
}

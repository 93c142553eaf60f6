//! The application's objects, with its references to them. The latest of those that it has released
//! are remembered, so that a use of one can be told.

use super::command::Command;
use super::memory::Memory;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::Site;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

/// How many released objects are remembered.
const MAX_RELEASED: usize = 4096;

/// An object, or an SVM or USM allocation.
pub struct Object {
    pub handle: u64,
    pub made_at: Arc<Site>,
    pub nature: Nature,
    life: Mutex<Life>,
}

pub enum Nature {
    Queue,
    Memory(Arc<Memory>),
    Sampler,
    /// An event, or a semaphore that has been signalled.
    Event(Arc<Command>),
    Other,
}

/// What changes about an object.
#[derive(Clone, Default)]
pub struct Life {
    references: u64,
    /// The call that gave up the last reference.
    pub released_at: Option<Arc<Site>>,
    pub is_handed_out: bool,
    pub has_destructor: bool,
}

impl Object {
    pub fn life(&self) -> Life {
        lock(&self.life).clone()
    }

    /// Notes that the driver may give the application its handle after the last release.
    pub fn hand_out(&self) {
        self.change(|life| life.is_handed_out = true);
    }

    /// Notes that the application will hear of its end.
    pub fn set_destructor(&self) {
        self.change(|life| life.has_destructor = true);
    }

    fn change(&self, change: impl FnOnce(&mut Life)) {
        change(&mut lock(&self.life));
    }

    pub fn is_released(&self) -> bool {
        lock(&self.life).released_at.is_some()
    }

    pub fn memory(&self) -> Option<&Arc<Memory>> {
        match &self.nature {
            Nature::Memory(memory) => Some(memory),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&Arc<Command>> {
        match &self.nature {
            Nature::Event(command) => Some(command),
            _ => None,
        }
    }
}

/// Objects by their handles, or allocations by their addresses.
#[derive(Default)]
pub struct Objects {
    by_handle: BTreeMap<u64, Arc<Object>>,
    /// The oldest comes first.
    released: VecDeque<Arc<Object>>,
}

impl Objects {
    /// Adds an object with one reference, in place of any that had its handle.
    pub fn insert(&mut self, handle: u64, made_at: Arc<Site>, nature: Nature) -> &Arc<Object> {
        let life = Life {
            references: 1,
            ..Life::default()
        };
        let object = Object {
            handle,
            made_at,
            nature,
            life: Mutex::new(life),
        };
        let entry = self.by_handle.entry(handle);
        entry.insert_entry(Arc::new(object)).into_mut()
    }

    /// Returns the last object that has had a handle, released or not.
    pub fn get(&self, handle: u64) -> Option<&Arc<Object>> {
        self.by_handle.get(&handle)
    }

    /// Returns the last allocation that has held an address, freed or not.
    pub fn containing(&self, address: u64) -> Option<&Arc<Object>> {
        let (start, allocation) = self.by_handle.range(..=address).next_back()?;
        (address - start < allocation.memory()?.made.whole.size).then_some(allocation)
    }

    /// Counts one more reference. That revives an object whose handle was handed out.
    pub fn retain(&self, handle: u64) {
        if let Some(object) = self.get(handle) {
            object.change(|life| {
                life.references += 1;
                life.released_at = None;
            });
        }
    }

    /// Counts one reference less, and returns the object if that was the last.
    pub fn release(&mut self, handle: u64, site: Arc<Site>) -> Option<Arc<Object>> {
        let object = self.get(handle).filter(|it| !it.is_released())?.clone();
        object.change(|life| {
            life.references -= 1;
            life.released_at = (life.references == 0).then_some(site);
        });
        if !object.is_released() {
            return None;
        }
        if self.released.len() == MAX_RELEASED {
            self.forget_oldest();
        }
        self.released.push_back(object.clone());
        Some(object)
    }

    fn forget_oldest(&mut self) {
        if let Some(oldest) = self.released.pop_front()
            && oldest.is_released()
            && self
                .get(oldest.handle)
                .is_some_and(|it| Arc::ptr_eq(it, &oldest))
        {
            self.by_handle.remove(&oldest.handle);
        }
    }
}

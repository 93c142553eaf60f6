//! What the application has made, as far as the driver cannot be asked about it later.
//!
//! Nothing here holds a reference to the application's objects, so their counts and lifetimes stay as they were.

pub mod kernels;
pub mod memory;
pub mod programs;
pub mod queues;
pub mod shared;
pub mod unknown;

use crate::lock;
use crate::old::entry::Handle;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Live objects by handle, with the application's reference counts.
///
/// An entry goes before the driver hears of the last release, since the driver may reuse the handle at once.
pub struct Table<T> {
    entries: Mutex<BTreeMap<u64, (u64, Arc<T>)>>,
    /// Spares the lock where an application never makes this kind of object.
    used: AtomicBool,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Table {
            entries: Mutex::new(BTreeMap::new()),
            used: AtomicBool::new(false),
        }
    }

    fn with<R>(
        &self,
        work: impl FnOnce(&mut BTreeMap<u64, (u64, Arc<T>)>) -> Option<R>,
    ) -> Option<R> {
        self.used
            .load(Ordering::Acquire)
            .then(|| work(&mut lock(&self.entries)))?
    }

    pub fn insert(&self, handle: Handle, value: T) {
        self.used.store(true, Ordering::Release);
        self.with(|entries| entries.insert(handle.word(), (1, Arc::new(value))));
    }

    pub fn get(&self, handle: Handle) -> Option<Arc<T>> {
        self.find(handle.word())
    }

    /// The object whose handle has this value.
    pub fn find(&self, word: u64) -> Option<Arc<T>> {
        self.with(|entries| Some(entries.get(&word)?.1.clone()))
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.with(|entries| Some(entries.values().map(|entry| entry.1.clone()).collect()))
            .unwrap_or_default()
    }

    pub fn retain(&self, handle: Handle) {
        self.with(|entries| entries.get_mut(&handle.word()).map(|entry| entry.0 += 1));
    }

    pub fn remove_if(&self, handle: Handle, is_it: impl FnOnce(&T) -> bool) -> bool {
        self.with(|entries| {
            is_it(&entries.get(&handle.word())?.1).then(|| entries.remove(&handle.word()))
        })
        .is_some()
    }

    /// Returns the object if this was the last reference.
    pub fn release(&self, handle: Handle) -> Option<Arc<T>> {
        self.with(|entries| {
            let count = &mut entries.get_mut(&handle.word())?.0;
            *count -= 1;
            (*count == 0)
                .then(|| entries.remove(&handle.word()))?
                .map(|entry| entry.1)
        })
    }
}

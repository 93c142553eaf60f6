//! Live objects of one type, by handle.

use crate::api::Handle;
use clreplay_wire::mutex::lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// What we know of each live object, with the number of references that the application has to it.
pub struct Table<T> {
    entries: Mutex<BTreeMap<Handle, Counted<T>>>,
    /// It is kept beside the map, so that a table without objects costs no lock.
    is_empty: AtomicBool,
}

struct Counted<T> {
    references: u64,
    value: Arc<T>,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Table {
            entries: Mutex::new(BTreeMap::new()),
            is_empty: AtomicBool::new(true),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.is_empty.load(Ordering::Acquire)
    }

    /// Adds an object with one reference, in place of any that had its handle before.
    pub fn insert(&self, handle: Handle, value: T) -> Arc<T> {
        let value = Arc::new(value);
        let counted = Counted {
            references: 1,
            value: value.clone(),
        };
        let mut entries = lock(&self.entries);
        entries.insert(handle, counted);
        self.is_empty.store(false, Ordering::Release);
        value
    }

    pub fn get(&self, handle: Handle) -> Option<Arc<T>> {
        if self.is_empty() {
            return None;
        }
        Some(lock(&self.entries).get(&handle)?.value.clone())
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        let entries = lock(&self.entries);
        entries.values().map(|entry| entry.value.clone()).collect()
    }

    /// Returns whether `condition` holds of some object. It runs under the lock.
    pub fn any(&self, condition: impl Fn(&T) -> bool) -> bool {
        let entries = lock(&self.entries);
        entries.values().any(|entry| condition(&entry.value))
    }

    /// Counts one more reference.
    pub fn retain(&self, handle: Handle) {
        if !self.is_empty()
            && let Some(entry) = lock(&self.entries).get_mut(&handle)
        {
            entry.references += 1;
        }
    }

    /// Returns an object, if just one reference to it is left.
    pub fn get_if_last_reference(&self, handle: Handle) -> Option<Arc<T>> {
        let entries = lock(&self.entries);
        let entry = entries.get(&handle).filter(|entry| entry.references == 1)?;
        Some(entry.value.clone())
    }

    /// Counts one reference less, and removes the object if that was the last.
    pub fn release(&self, handle: Handle) {
        self.release_and_take(handle);
    }

    /// Does the same, and returns the object if it was removed.
    pub fn release_and_take(&self, handle: Handle) -> Option<Arc<T>> {
        self.remove_entry_if(handle, |entry| {
            entry.references -= 1;
            entry.references == 0
        })
    }

    /// Removes and returns the object that has a handle, if it is the one that is meant.
    pub fn remove_if(&self, handle: Handle, is_meant: impl FnOnce(&T) -> bool) -> Option<Arc<T>> {
        self.remove_entry_if(handle, |entry| is_meant(&entry.value))
    }

    fn remove_entry_if(
        &self,
        handle: Handle,
        should_go: impl FnOnce(&mut Counted<T>) -> bool,
    ) -> Option<Arc<T>> {
        if self.is_empty() {
            return None;
        }
        let mut entries = lock(&self.entries);
        if !should_go(entries.get_mut(&handle)?) {
            return None;
        }
        let removed = entries.remove(&handle)?;
        self.is_empty.store(entries.is_empty(), Ordering::Release);
        Some(removed.value)
    }
}

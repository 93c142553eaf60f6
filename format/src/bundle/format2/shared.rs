//! The files that many launches share, such as the description of their device.
//!
//! Each is named after a hash of what it holds, so it is stored once, and a launch's own file stays
//! small. The model holds the fact itself, so whoever copies a launch need not know of these files.

use crate::bundle::error::{Cause, Error, Result};
use crate::bundle::store::Store;
use crate::bundle::{json, layout};
use crate::launch::Capabilities;
use crate::types::Types;
use crate::validate::{self, Invalid};
use crate::{limits, names};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most files that a [`Cache`] holds. Launches that follow each other use only a few.
const CACHED_FILES: usize = 32;

/// Something that is stored as a shared JSON file, which a launch names by its key.
pub trait Fact: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The folder of such files.
    const FOLDER: &'static str;
    /// The most bytes in one.
    const MAX_BYTES: u64;

    /// Fails if what was read contradicts itself.
    fn check(&self) -> std::result::Result<(), Invalid> {
        Ok(())
    }
}

impl Fact for Capabilities {
    const FOLDER: &'static str = names::DEVICES;
    const MAX_BYTES: u64 = limits::CAPABILITIES_BYTES;
}

impl Fact for Types {
    const FOLDER: &'static str = names::TYPES;
    const MAX_BYTES: u64 = limits::TYPES_BYTES;

    fn check(&self) -> std::result::Result<(), Invalid> {
        validate::check_types(self)
    }
}

/// The shared files that a launch's file names, and that must be written before it.
#[derive(Default)]
pub struct SharedFiles(BTreeMap<String, Vec<u8>>);

impl SharedFiles {
    /// Adds a file, whose name depends only on its bytes.
    pub fn add(&mut self, name: String, bytes: Vec<u8>) {
        self.0.insert(name, bytes);
    }

    /// Adds the file of a fact, if there is one, and returns its key.
    pub fn add_fact<F: Fact>(&mut self, fact: Option<&F>) -> Option<String> {
        let bytes = json::encode(fact?);
        let key = layout::key_of(&bytes);
        self.add(layout::shared_file(F::FOLDER, &key), bytes);
        Some(key)
    }

    /// Returns the name and the bytes of each file.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, bytes)| (&**name, &**bytes))
    }
}

type CachedFiles = HashMap<String, Arc<dyn Any + Send + Sync>>;

/// The facts that have been read from a bundle of late, by the names of their files.
#[derive(Default)]
pub struct Cache(Mutex<CachedFiles>);

impl Cache {
    fn get<F: Fact>(&self, name: &str) -> Option<Arc<F>> {
        self.files().get(name)?.clone().downcast().ok()
    }

    fn insert<F: Fact>(&self, name: String, fact: Arc<F>) {
        let mut files = self.files();
        if files.len() >= CACHED_FILES {
            files.clear();
        }
        files.insert(name, fact);
    }

    fn files(&self) -> MutexGuard<'_, CachedFiles> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The reader of what one launch's file names.
pub struct Loader<'a> {
    pub store: &'a Store,
    cache: &'a Cache,
    /// The name of the launch's own file.
    launch_file: &'a str,
    /// The names of the shared files that the launch has led to.
    pub used: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(store: &'a Store, cache: &'a Cache, launch_file: &'a str) -> Loader<'a> {
        Loader {
            store,
            cache,
            launch_file,
            used: Vec::new(),
        }
    }

    /// Makes an error about the launch's own file.
    pub fn error(&self, cause: impl Into<Cause>) -> Error {
        self.store.error(self.launch_file, cause)
    }

    /// Returns the fact that has this key, if there is a key.
    pub fn fact<F: Fact>(&mut self, key: Option<String>) -> Result<Option<Arc<F>>> {
        let Some(key) = key else {
            return Ok(None);
        };
        let name = layout::shared_file(F::FOLDER, &key);
        self.used.push(name.clone());
        if let Some(cached) = self.cache.get(&name) {
            return Ok(Some(cached));
        }
        let fact: Arc<F> = json::read_at_most(self.store, &name, F::MAX_BYTES)?;
        fact.check()
            .map_err(|invalid| self.store.error(&name, invalid))?;
        self.cache.insert(name, fact.clone());
        Ok(Some(fact))
    }
}

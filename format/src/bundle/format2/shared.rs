//! The files that many launches share, such as the description of their device.
//!
//! Each is named after a hash of what it holds, so it is stored once, and a launch's own file stays
//! small. The model holds the fact itself, so whoever copies a launch need not know of these files.

use super::known_pages::KnownPages;
use super::page::Page;
use crate::bundle::error::{Cause, Error, Result};
use crate::bundle::store::Store;
use crate::bundle::{json, layout};
use crate::launch::Capabilities;
use crate::memory::ChunkId;
use crate::types::Types;
use crate::validate::{self, Invalid};
use crate::{limits, names};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Something that is stored as a shared JSON file, which a launch names by its key.
pub trait Fact: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The folder of such files.
    const FOLDER: &'static str;
    /// The most bytes in one.
    const MAX_BYTES: u64;
    /// The most of them that a [`Cache`] holds. Launches that follow each other use only a few.
    const CACHED_FILES: usize = 32;

    /// Returns the key of the file that has these bytes.
    fn key_of(file: &[u8]) -> String {
        layout::key_of(file)
    }

    /// Fails if what was read under this key contradicts itself.
    fn check(&self, _key: &str) -> std::result::Result<(), Invalid> {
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

    fn check(&self, _key: &str) -> std::result::Result<(), Invalid> {
        validate::check_types(self)
    }
}

impl Fact for Page {
    const FOLDER: &'static str = names::HASHES;
    const MAX_BYTES: u64 = limits::PAGE_BYTES;
    /// That is all the pages of the largest allocation.
    const CACHED_FILES: usize = 16 << 10;

    /// White space is left out, since git and editors change line endings.
    fn key_of(file: &[u8]) -> String {
        let mut bare = file.to_vec();
        bare.retain(|byte| !byte.is_ascii_whitespace());
        ChunkId::sha256(&bare).to_string()
    }

    fn check(&self, key: &str) -> std::result::Result<(), Invalid> {
        if Page::key_of(&json::encode(self)) != key {
            return Err(Invalid::PageHash);
        }
        Ok(())
    }
}

/// The shared files that a launch's file names, and that must be written before it. Known pages are
/// not among them.
pub struct SharedFiles<'a> {
    /// The bytes of each file, by its name.
    files: BTreeMap<String, Vec<u8>>,
    known_pages: &'a KnownPages,
    /// The other pages, with their keys.
    new_pages: Vec<(Page, String)>,
}

impl<'a> SharedFiles<'a> {
    pub fn new(known_pages: &'a KnownPages) -> SharedFiles<'a> {
        SharedFiles {
            files: BTreeMap::new(),
            known_pages,
            new_pages: Vec::new(),
        }
    }

    /// Adds the file of a fact, and returns its key.
    pub fn add<F: Fact>(&mut self, fact: &F) -> String {
        let bytes = json::encode(fact);
        let key = F::key_of(&bytes);
        self.files
            .insert(layout::shared_file(F::FOLDER, &key), bytes);
        key
    }

    /// Adds the file of a fact, if there is one, and returns its key.
    pub fn add_fact<F: Fact>(&mut self, fact: Option<&F>) -> Option<String> {
        fact.map(|fact| self.add(fact))
    }

    /// Adds the file of a page unless that is known, and returns its key.
    pub(super) fn add_page(&mut self, page: Page) -> String {
        if let Some(key) = self.known_pages.key_of(&page) {
            return key;
        }
        let key = self.add(&page);
        self.new_pages.push((page, key.clone()));
        key
    }

    /// Hands the name and the bytes of each file to `take`. If that succeeds, the pages become
    /// known.
    pub fn hand_over(self, mut take: impl FnMut(&str, &[u8]) -> Result<()>) -> Result<()> {
        for (name, bytes) in &self.files {
            take(name, bytes)?;
        }
        if !self.new_pages.is_empty() {
            self.known_pages.extend(self.new_pages);
        }
        Ok(())
    }
}

/// Facts by the names of their files.
type CachedFiles = HashMap<String, Arc<dyn Any + Send + Sync>>;

/// The facts that have been read from a bundle of late, for each folder.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<&'static str, CachedFiles>>);

impl Cache {
    fn get<F: Fact>(&self, name: &str) -> Option<Arc<F>> {
        let fact = self.folders().get(F::FOLDER)?.get(name)?.clone();
        fact.downcast().ok()
    }

    fn insert<F: Fact>(&self, name: String, fact: Arc<F>) {
        let mut folders = self.folders();
        let files = folders.entry(F::FOLDER).or_default();
        if files.len() >= F::CACHED_FILES {
            files.clear();
        }
        files.insert(name, fact);
    }

    fn folders(&self) -> MutexGuard<'_, HashMap<&'static str, CachedFiles>> {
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
    /// How many chunks its pages and changes have stood for.
    indirect_chunks: usize,
}

impl<'a> Loader<'a> {
    pub fn new(store: &'a Store, cache: &'a Cache, launch_file: &'a str) -> Loader<'a> {
        Loader {
            store,
            cache,
            launch_file,
            used: Vec::new(),
            indirect_chunks: 0,
        }
    }

    /// Makes an error about the launch's own file.
    pub fn error(&self, cause: impl Into<Cause>) -> Error {
        self.store.error(self.launch_file, cause)
    }

    /// Returns the fact that has this key, if there is a key.
    pub fn fact<F: Fact>(&mut self, key: Option<String>) -> Result<Option<Arc<F>>> {
        key.map(|key| self.load(&key)).transpose()
    }

    /// Returns the fact that has this key.
    pub fn load<F: Fact>(&mut self, key: &str) -> Result<Arc<F>> {
        if self.used.len() >= limits::SHARED_FILES {
            return Err(self.error(Invalid::TooManySharedFiles));
        }
        let name = layout::shared_file(F::FOLDER, key);
        self.used.push(name.clone());
        if let Some(cached) = self.cache.get(&name) {
            return Ok(cached);
        }
        let fact: Arc<F> = json::read_at_most(self.store, &name, F::MAX_BYTES)?;
        fact.check(key)
            .map_err(|invalid| self.store.error(&name, invalid))?;
        self.cache.insert(name, fact.clone());
        Ok(fact)
    }

    /// Counts chunks that the launch lists without naming each in its own file, and fails past the
    /// limit. A few small files could otherwise stand for more than any machine's memory holds.
    pub fn count_chunks(&mut self, count: usize) -> Result<()> {
        self.indirect_chunks += count;
        if self.indirect_chunks > limits::INDIRECT_CHUNKS {
            return Err(self.error(Invalid::TooManyChunks));
        }
        Ok(())
    }
}

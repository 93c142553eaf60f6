//! The pages that a writer has dealt with.
//!
//! A launch shares all but a few of its pages with those before it. Finding one here is far quicker
//! than turning it into JSON, hashing that, and looking for its file.

use super::page::Page;
use foldhash::HashMap;
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

/// All pages are forgotten once there are this many, which take about 20 MiB.
const MOST_PAGES: usize = 16 << 10;

/// The keys of some pages. Any number of threads may use them.
#[derive(Default)]
pub struct KnownPages(RwLock<HashMap<Page, String>>);

impl KnownPages {
    /// Returns the key of a page, if it is known.
    pub(super) fn key_of(&self, page: &Page) -> Option<String> {
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        keys.get(page).cloned()
    }

    /// Adds pages, each with its key.
    pub(super) fn extend(&self, pages: impl IntoIterator<Item = (Page, String)>) {
        let mut keys = self.keys_mut();
        if keys.len() >= MOST_PAGES {
            keys.clear();
        }
        keys.extend(pages);
    }

    /// Forgets all pages.
    pub fn clear(&self) {
        self.keys_mut().clear();
    }

    fn keys_mut(&self) -> RwLockWriteGuard<'_, HashMap<Page, String>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

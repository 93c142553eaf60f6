//! The stored form of a list of chunks, whose size follows what a launch changed.
//!
//! A short list stands in the launch's file. A long one is cut into *pages*, which are shared
//! files, and a long list of pages is cut into pages again. So two states of a pool that differ in
//! one chunk share all but a few pages, whichever launches lie between them. An output that differs
//! from its input in a few chunks names just those.
//!
//! The form depends on nothing but the launch itself, so any launch can be copied alone.

use super::page::{Indirect, Page, StoredContents};
use super::shared::{Loader, SharedFiles};
use crate::bundle::error::Result;
use crate::limits;
use crate::memory::{CHUNK, ChunkId, Contents};
use crate::validate::Invalid;
use std::collections::BTreeMap;

/// The most chunks or pages that a launch's own file lists for one state.
const MOST_INLINE: usize = 8;
/// The chunks or pages in a full page, which then has about 2 KiB.
const PAGE_LENGTH: usize = 32;
/// The most changes that a launch's own file lists for one state.
const MOST_CHANGES: usize = 32;

/// Returns the stored form of `contents`. `base` is the state that they were made from, if the same
/// file holds it.
pub fn store(
    contents: &Contents,
    base: Option<&Contents>,
    shared: &mut SharedFiles,
) -> StoredContents {
    if contents.len() <= MOST_INLINE {
        return StoredContents::Inline(contents.clone());
    }
    let changes = base.and_then(|base| as_changes(contents, base));
    StoredContents::Indirect(changes.unwrap_or_else(|| as_pages(contents, shared)))
}

/// Returns what turns `base` into `contents`, if that is little.
fn as_changes(contents: &Contents, base: &Contents) -> Option<Indirect> {
    if contents.len() != base.len() {
        return None;
    }
    let entries = contents.iter().copied().enumerate();
    let changed = entries.filter(|&(index, id)| id != base[index]);
    let changes: BTreeMap<_, _> = changed.take(MOST_CHANGES + 1).collect();
    (changes.len() <= MOST_CHANGES).then_some(Indirect::Changes(changes))
}

fn as_pages(contents: &Contents, shared: &mut SharedFiles) -> Indirect {
    let page_of_chunks = |ids: &[Option<ChunkId>]| Page(StoredContents::Inline(ids.into()));
    let page_of_pages =
        |keys: &[String]| Page(StoredContents::Indirect(Indirect::Pages(keys.into())));

    let pages = contents.chunks(PAGE_LENGTH).map(page_of_chunks);
    let mut keys: Vec<String> = pages.map(|page| shared.add_page(page)).collect();
    while keys.len() > MOST_INLINE {
        let pages = keys.chunks(PAGE_LENGTH).map(page_of_pages);
        keys = pages.map(|page| shared.add_page(page)).collect();
    }
    Indirect::Pages(keys)
}

/// Returns the contents of `size` bytes that were stored with this `base`. That they have as many
/// chunks as they need is left for validation to check.
pub fn load(
    stored: StoredContents,
    base: Option<&Contents>,
    size: u64,
    loader: &mut Loader,
) -> Result<Contents> {
    match stored {
        StoredContents::Inline(contents) => Ok(contents),
        StoredContents::Indirect(Indirect::Changes(changes)) => {
            let base = base.ok_or_else(|| loader.error(Invalid::ChangesWithoutInput))?;
            loader.count_chunks(base.len())?;
            apply(changes, base).map_err(|invalid| loader.error(invalid))
        }
        StoredContents::Indirect(Indirect::Pages(keys)) => {
            let mut joined = Joined {
                contents: Contents::new(),
                size,
                loader,
            };
            joined.append_pages(&keys, 1)?;
            Ok(joined.contents)
        }
    }
}

fn apply(
    changes: BTreeMap<usize, Option<ChunkId>>,
    base: &Contents,
) -> std::result::Result<Contents, Invalid> {
    let mut contents = base.clone();
    for (index, id) in changes {
        let chunks = contents.len();
        let entry = contents.get_mut(index);
        *entry.ok_or(Invalid::ChangeOutside { index, chunks })? = id;
    }
    Ok(contents)
}

/// A list that is being put together from its pages.
struct Joined<'a, 'bundle> {
    contents: Contents,
    /// The bytes that the whole list stands for.
    size: u64,
    loader: &'a mut Loader<'bundle>,
}

impl Joined<'_, '_> {
    /// Appends the chunks of some pages, which lie `depth` files away from the launch's.
    fn append_pages(&mut self, keys: &[String], depth: usize) -> Result<()> {
        if depth > limits::PAGE_DEPTH {
            return Err(self.loader.error(Invalid::PagesTooDeep));
        }
        for key in keys {
            match &self.loader.load::<Page>(key)?.0 {
                StoredContents::Inline(ids) => self.append_chunks(ids)?,
                StoredContents::Indirect(Indirect::Pages(keys)) => {
                    self.append_pages(keys, depth + 1)?;
                }
                StoredContents::Indirect(Indirect::Changes(_)) => {
                    return Err(self.loader.error(Invalid::ChangesWithoutInput));
                }
            }
        }
        Ok(())
    }

    fn append_chunks(&mut self, ids: &Contents) -> Result<()> {
        self.loader.count_chunks(ids.len())?;
        self.contents.extend(ids);
        if self.contents.len() as u64 > self.size.div_ceil(CHUNK as u64) {
            return Err(self.loader.error(Invalid::PagesTooLong(self.size)));
        }
        Ok(())
    }
}

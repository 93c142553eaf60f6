//! Removing the files of a bundle's folder that its manifest does not lead to.

use super::error::{Error, Result};
use super::launches::Loaded;
use super::layout::{self, Format};
use super::open::Bundle;
use super::{chunks, folder};
use crate::memory::ChunkId;
use crate::names::{CHUNKS, CONTENT_FOLDERS, PENDING, TYPES};
use foldhash::HashSet;
use std::fs;
use std::path::Path;

/// Removes what the bundle at `root` does not use, if a writer could have made it.
pub fn sweep(root: &Path) -> Result<()> {
    let bundle = Bundle::open(root)?;
    let used = names_in_use(&bundle)?;
    // A bundle that was upgraded still has the files in which format 1 held its builds.
    let formats = [bundle.manifest.layout(), Format::One];
    for top in CONTENT_FOLDERS {
        for name in folder::files_under(root, top)? {
            let parent = clreplay_source::paths::parent(&name);
            let is_used = used.contains(&name) || used.contains(parent);
            let is_ours = |&format| layout::is_written_by_us(format, &name);
            if is_used || !formats.iter().any(is_ours) {
                continue;
            }
            let path = root.join(&name);
            fs::remove_file(&path).map_err(|error| Error::io(path, error))?;
            // This fails, as it should, until the folder is empty.
            let _ = fs::remove_dir(root.join(parent));
        }
    }
    // Most bundles have no such folder, and one that stays only asks for another sweep.
    let _ = fs::remove_dir_all(root.join(PENDING));
    Ok(())
}

/// Returns the names of the files that a bundle leads to, and of its programs' folders.
fn names_in_use(bundle: &Bundle) -> Result<HashSet<String>> {
    let mut names = HashSet::default();
    let mut chunks = HashSet::default();
    for entry in bundle.manifest.entries() {
        let Loaded {
            launch,
            name,
            shared,
        } = bundle.load(entry.id)?;
        names.insert(name);
        names.extend(shared);
        names.insert(layout::program_folder(&launch.program));
        chunks.extend(launch.chunks().map(|(id, _)| id));
    }
    let keys = bundle.manifest.types.keys();
    names.extend(keys.map(|key| layout::shared_file(TYPES, key)));
    let may_hold_patches = bundle.manifest.layout() != Format::One && !bundle.manifest.hashes_only;
    if may_hold_patches && add_bases(bundle, &mut chunks).is_err() {
        // Any chunk may be the base of the damaged one, and be needed once that is restored.
        names.extend(folder::files_under(bundle.path(), CHUNKS)?);
    }
    names.extend(chunks.into_iter().map(layout::chunk_file));
    Ok(names)
}

/// Adds the chunks that those in the set are patches on, and so on down to whole ones. It fails
/// if one of them is missing or damaged.
fn add_bases(bundle: &Bundle, ids: &mut HashSet<ChunkId>) -> Result<()> {
    let mut unvisited: Vec<ChunkId> = ids.iter().copied().collect();
    while let Some(id) = unvisited.pop() {
        let base = chunks::base_of(&bundle.store, id)?;
        unvisited.extend(base.filter(|&base| ids.insert(base)));
    }
    Ok(())
}

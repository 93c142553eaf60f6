//! Finds and opens the bundles that a command is given.

use crate::import;
use crate::memory::{ChunkStore, ScratchSpace};
use crate::verdict::NothingToJudge;
use anyhow::{Result, bail, ensure};
use clreplay_format::bundle::{self, Bundle, Entry};
use clreplay_format::select::Selection;
use clreplay_recorder::seal::Sealer;
use clreplay_recorder::seal::control::Spool;
use clreplay_recorder::ui;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LIVE: &str =
    "the capture had not ended when the bundle was read, so later launches are missing";

/// An open bundle, and the name that the user knows it by.
#[derive(Clone)]
pub struct Input {
    pub name: PathBuf,
    pub bundle: Arc<Bundle>,
    /// Whether a capture is still writing it.
    pub is_live: bool,
    chunks: ChunkStore,
}

/// Whether a folder is a bundle, finished or not.
pub fn is_bundle(folder: &Path) -> bool {
    folder.join(bundle::MANIFEST).symlink_metadata().is_ok() || Spool::exists(folder)
}

/// Opens a folder or a zip. A capture that was cut short, or made by the library alone, is sealed first.
/// The Intercept Layer's captures are read into a temporary bundle.
pub fn open(path: &Path) -> Result<Input> {
    if let Ok(target) = path.read_link() {
        ensure!(
            path.exists(),
            "{}: a link to {}, where there is nothing",
            path.display(),
            target.display()
        );
    }
    if path.is_dir() && !is_bundle(path) {
        let replay = path.join("Replay");
        // `clreplay cliloader` captures into Replay, then Replay-1, and so on.
        if is_bundle(&replay) {
            if is_bundle(&path.join("Replay-1")) {
                ui::warn(format_args!(
                    "{} holds later captures too; this reads {}",
                    path.display(),
                    replay.display()
                ));
            }
            return open(&replay);
        }
        let found = [path, &replay]
            .into_iter()
            .map(import::captures_in)
            .find(|captures| !captures.is_empty());
        if let Some(captures) = found {
            let converted = ScratchSpace::new()?;
            import::convert(&captures, converted.path())?;
            let bundle = Arc::new(Bundle::open(converted.path())?);
            return Ok(Input {
                name: path.into(),
                chunks: ChunkStore::of_bundle(bundle.clone(), Some(converted))?,
                bundle,
                is_live: false,
            });
        }
    }
    if Spool::exists(path)
        && let Some(sealer) = Sealer::resume(path)?
    {
        let bar = ui::progress("sealing", 0, true);
        let summary = sealer.finish(true, |sealed, written| {
            bar.set_length(written);
            bar.set_position(sealed);
            Ok(())
        })?;
        drop(bar);
        ui::say(format_args!(
            "sealed {} of an unfinished capture in {}",
            ui::count(summary.saved.len(), "launch"),
            path.display()
        ));
    }
    // Asked first: a manifest that is read after the spool has gone is the last.
    let is_live = Spool::exists(path);
    let mut bundle = Bundle::open(path)?;
    bundle.manifest.notes.extend(is_live.then(|| LIVE.into()));
    let bundle = Arc::new(bundle);
    Ok(Input {
        name: path.into(),
        chunks: ChunkStore::of_bundle(bundle.clone(), None)?,
        bundle,
        is_live,
    })
}

/// Each path that is a bundle, and the bundles found in each that is a folder of other things.
pub fn find(paths: &[PathBuf], mut warn: impl FnMut(String)) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() || is_bundle(path) {
            found.push(path.clone());
            continue;
        }
        let (before, mut seen) = (found.len(), HashSet::new());
        let is_litter = |path: &Path| {
            let name = path.file_name().unwrap_or_default();
            name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
        };
        let mut entries = walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    match error.path() {
                        Some(path)
                            if error.loop_ancestor().is_some()
                                || error.depth() > 0 && is_litter(path) => {}
                        // It may have led to a bundle, so opening it must fail.
                        Some(link) if link.is_symlink() && !link.exists() => {
                            found.push(link.into())
                        }
                        _ => return Err(error.into()),
                    }
                    continue;
                }
            };
            let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
            // One that has lost its manifest, or a zip that is cut short, must be reported and not passed over.
            let is_one = match path.is_dir() {
                true => {
                    is_bundle(path)
                        || path.join("launches").is_dir() && path.join("programs").is_dir()
                }
                false => name.to_lowercase().ends_with(".zip") && !Bundle::is_other_zip(path),
            };
            // A folder of nothing but the Intercept Layer's captures is one input, so that selections span it.
            let is_one = is_one || path.is_dir() && is_intercept_input(path);
            let is_wanted = (is_one || path.is_dir())
                && !(entry.depth() > 0 && is_litter(path))
                // Links may lead to one place by several ways.
                && seen.insert(path.canonicalize()?);
            if is_wanted && is_one {
                found.push(path.into());
            }
            let rules = path.join(bundle::RULES);
            if is_wanted && !is_bundle(path) && rules.exists() {
                warn(format!(
                    "{} is not read: rules apply only beside a bundle's {}",
                    rules.display(),
                    bundle::MANIFEST
                ));
            }
            if (is_one || !is_wanted) && entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
        ensure!(
            found.len() > before,
            "{}: not a bundle (it holds no {}), and there is none inside it",
            path.display(),
            bundle::MANIFEST
        );
    }
    Ok(found)
}

fn is_intercept_input(folder: &Path) -> bool {
    let captures = import::captures_in(folder);
    let is_other_input = |path: PathBuf| {
        !captures.contains(&path)
            && (path.is_dir() || path.extension().is_some_and(|it| it == "zip"))
    };
    let mut inside = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    captures
        .first()
        .is_some_and(|first| first == folder || !inside.any(is_other_input))
}

impl Input {
    /// Opens a bundle's folder or zip.
    pub fn open(path: impl AsRef<Path>) -> Result<Input> {
        open(path.as_ref())
    }

    /// Returns the bundle's memory.
    pub fn chunks(&self) -> ChunkStore {
        self.chunks.clone()
    }

    /// The selected launches; it is an error if there are none.
    pub fn select(&self, selection: &Selection) -> Result<Vec<Entry<'_>>> {
        let entries = self.bundle.select(selection);
        if entries.is_empty() {
            bail!(NothingToJudge(self.why_nothing()));
        }
        Ok(entries)
    }

    /// Whether a running capture may yet add a launch that the selection takes.
    pub fn is_awaited(&self, selection: &Selection) -> bool {
        let has_all = || {
            let (manifest, wanted) = (&self.bundle.manifest, selection.numbers.as_ref()?);
            let entries = manifest.entries();
            let count = |process| {
                let ids = entries.iter().map(|entry| entry.id);
                ids.filter(|id| id.process == process && !id.build && wanted.contains(id.number))
                    .count() as u64
            };
            let processes = manifest
                .processes
                .iter()
                .filter(|it| selection.takes_process(it.index, it.rank));
            Some(processes.map(|it| count(it.index)).min()? == wanted.count())
        };
        // On demand, what has been saved so far is all that there is to judge.
        let is_on_demand = || Spool::open(&self.name).is_ok_and(|spool| spool.settings.on_demand);
        self.is_live && has_all() != Some(true) && !is_on_demand()
    }

    pub fn why_nothing(&self) -> String {
        let all = self.bundle.manifest.entries();
        let kernels: BTreeSet<_> = all
            .iter()
            .map(|entry| entry.kernel)
            .filter(|name| !name.is_empty())
            .collect();
        match all.len() {
            0 => format!("{} holds no launch", ui::escape(self.name.display())),
            count => format!(
                "the selection matches none of the {} in {}. Its kernels: {}",
                ui::count(count, "launch"),
                ui::escape(self.name.display()),
                ui::join_truncated(kernels.into_iter().map(ui::escape), 30)
            ),
        }
    }
}

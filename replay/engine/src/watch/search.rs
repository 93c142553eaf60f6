//! Selects those of a bundle's launches that write a value of some kind.

use super::findings::{Hit, Observation, Unwatched};
use super::watcher::Watcher;
use crate::input::{Input, ProgramCache};
use clreplay_format::bundle::{self, IndexEntry};
use clreplay_format::launch::Process;
use clreplay_format::readable::ReadableLaunch;
use clreplay_format::select::{Candidate, Condition, Numbers, Selection, Selector, Unwatchable};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// What a search of a bundle found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Search<'a> {
    /// The selected launches, in order, each with what it wrote.
    pub hits: Vec<(IndexEntry<'a>, Hit)>,
    /// How many launches were looked at.
    pub watched: u64,
    /// How many of those wrote such a value, and were left out by the selection's `skip`.
    pub skipped: u64,
    /// The memory that could not be looked at, each with the first launch that changed it.
    pub unwatched: Vec<(IndexEntry<'a>, Unwatched)>,
    /// The launches that could not be looked at. Each might have been selected.
    pub unwatchable: BTreeMap<Unwatchable, Vec<IndexEntry<'a>>>,
    /// A selection that takes each launch which had a say in the result. If the bundle has lost one
    /// of those, the result may not be the application's.
    pub reach: Selection,
}

/// Why a bundle cannot be searched.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// The bundle at this path has no values to look at.
    #[error(
        "{} holds hashes only, and none of the values that --when looks at; give --when to \
         `capture`, or capture without --hashes-only",
        .0.display()
    )]
    HashesOnly(PathBuf),
    /// A launch, its program or its memory is damaged.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
}

/// Applies a selection, with the condition as a further filter. No launch is read once its process
/// has reached the selection's count. `on_launch` is called for each launch of the bundle.
pub fn search<'a>(
    input: &'a Input,
    selection: &Selection,
    condition: Condition,
    watcher: Watcher,
    mut on_launch: impl FnMut(),
) -> Result<Search<'a>, SearchError> {
    let manifest = &input.bundle.manifest;
    if manifest.hashes_only {
        return Err(SearchError::HashesOnly(input.name.clone()));
    }
    let mut searcher = Searcher {
        input,
        condition,
        watcher,
        programs: ProgramCache::default(),
        found: Search::default(),
    };
    let mut selector = Selector::new(selection.clone());
    for entry in manifest.entries().into_iter().filter(|it| !it.id.build) {
        let candidate = Candidate {
            process: entry.id.process,
            rank: manifest.rank(entry.id.process),
            number: entry.id.number,
            kernel: entry.kernel,
            program: entry.program,
        };
        let mut examined = Ok(None);
        let is_taken = selector.takes_if(&candidate, || {
            examined = searcher.examine(entry);
            matches!(examined, Ok(Some(_)))
        });
        match examined? {
            Some(hit) if is_taken => searcher.found.hits.push((entry, hit)),
            Some(_) => searcher.found.skipped += 1,
            None => {}
        }
        on_launch();
    }

    let mut found = searcher.found;
    let wants_more = |it: &Process| {
        selection.takes_process(it.index, it.rank) && !selector.has_reached_count(it.index)
    };
    let last_hit = found.hits.iter().map(|(entry, _)| entry.id.number).max();
    let end = last_hit.filter(|_| !manifest.processes.iter().any(wants_more));
    found.reach = reach(selection, end);
    Ok(found)
}

/// Returns the selection of all the launches that are looked at, up to the number `last`.
fn reach(selection: &Selection, last: Option<u64>) -> Selection {
    let mut reach = selection.uncounted();
    if let Some(last) = last {
        let named = reach.numbers.unwrap_or_else(Numbers::all);
        reach.numbers = Some(named.intersection(&(0..=last).into()));
    }
    reach
}

struct Searcher<'a> {
    input: &'a Input,
    condition: Condition,
    watcher: Watcher,
    programs: ProgramCache,
    found: Search<'a>,
}

impl<'a> Searcher<'a> {
    /// Returns what a launch wrote, and notes what could not be looked at.
    fn examine(&mut self, entry: IndexEntry<'a>) -> Result<Option<Hit>, bundle::Error> {
        let bundle = &self.input.bundle;
        let launch = bundle.launch(entry.id)?;
        if let Some(reason) = Unwatchable::of(&launch) {
            self.found
                .unwatchable
                .entry(reason)
                .or_default()
                .push(entry);
            return Ok(None);
        }
        let readable = ReadableLaunch {
            launch: &launch,
            program: &self.programs.read(bundle, entry.program)?,
            chunks: &self.input.chunks(),
        };
        let Observation { hit, unwatched } = self.watcher.examine(readable, self.condition)?;
        self.found.watched += 1;
        let with_entry = unwatched.into_iter().map(|it| (entry, it));
        self.found.unwatched.extend(with_entry);
        Ok(hit)
    }
}

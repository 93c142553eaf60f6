//! Applies the flags that select launches to a bundle, and says what `--when` finds there.

use super::select::Select;
use crate::report::when;
use crate::{exit, open, ui};
use anyhow::Result;
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::internal::watch::{self, Compiler, Hit, Search, Watcher};
use clreplay_engine::{Input, Options, Rule, Tolerance};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::launch::LaunchId;
use clreplay_format::select::{Condition, Selection};
use std::collections::BTreeMap;

/// How many of a bundle's hits are described, by a command that goes on to other work.
const HITS_ANNOUNCED: usize = 3;

/// Where `--when` finds the types that a bundle lacks.
#[derive(Clone, Copy)]
pub enum Typing<'a> {
    /// In the values of `--type`, for a command that uses no device.
    Stated(&'a [Rule]),
    /// In those, and from a compiler.
    Compiled(&'a Options),
}

/// The launches that the flags select from one bundle.
pub struct Chosen<'a> {
    input: &'a Input,
    /// The launches, in order.
    pub entries: Vec<IndexEntry<'a>>,
    /// A selection that takes each launch which has a say in that, to ask which of them are lost.
    pub selection: Selection,
    /// It is `None` without `--when`.
    found: Option<Found>,
}

/// What `--when` has found in a bundle.
struct Found {
    condition: Condition,
    hits: BTreeMap<LaunchId, Hit>,
    watched: u64,
    skipped: u64,
    has_passed_over_some: bool,
}

impl Select {
    /// Returns the selected launches of one bundle, of which there must be some. It warns of each
    /// term that matches none, and says what `--when` has found.
    pub fn choose<'a>(&self, input: &'a Input, typing: Typing) -> Result<Chosen<'a>> {
        let chosen = self.choose_quietly(input, typing)?;
        chosen.announce_hits();
        Ok(chosen)
    }

    /// Does what [`Select::choose`] does, and leaves it to the caller to describe the hits.
    pub fn choose_quietly<'a>(&self, input: &'a Input, typing: Typing) -> Result<Chosen<'a>> {
        let chosen = self.among(input, typing)?;
        if chosen.entries.is_empty() {
            return Err(exit::not_judged(chosen.why_empty()));
        }
        self.warn_of_unmatched_in(input);
        Ok(chosen)
    }

    /// Returns the selected launches of one bundle, if it has any. It warns of what `--when` cannot
    /// look at.
    pub fn among<'a>(&self, input: &'a Input, typing: Typing) -> Result<Chosen<'a>> {
        let selection = self.clone().into_selection();
        let Some(condition) = self.when() else {
            return Ok(Chosen {
                input,
                entries: input.bundle.select(&selection),
                selection,
                found: None,
            });
        };
        let watcher = watcher(input, typing)?;
        let bar = ui::item_progress("searching", input.bundle.manifest.count() as usize);
        let search = watch::search(input, &selection, condition, watcher, || bar.inc(1))?;
        drop(bar);
        warn_of_unwatched(input, &search);
        Ok(Chosen {
            input,
            entries: search.hits.iter().map(|&(entry, _)| entry).collect(),
            selection: search.reach,
            found: Some(Found {
                condition,
                hits: (search.hits.into_iter())
                    .map(|(entry, hit)| (entry.id, hit))
                    .collect(),
                watched: search.watched,
                skipped: search.skipped,
                has_passed_over_some: !search.unwatchable.is_empty(),
            }),
        })
    }
}

impl Chosen<'_> {
    /// Returns what `--when` looks for, and what a launch wrote of that.
    pub fn hit(&self, id: LaunchId) -> Option<(Condition, &Hit)> {
        let found = self.found.as_ref()?;
        Some((found.condition, found.hits.get(&id)?))
    }

    /// Returns whether `--when` has passed over a launch of whose outputs nothing is known.
    pub fn may_lack_hits(&self) -> bool {
        self.found
            .as_ref()
            .is_some_and(|it| it.has_passed_over_some)
    }

    /// Describes the first launches that `--when` has found, on standard error.
    pub fn announce_hits(&self) {
        let name = ui::escape(self.input.name.display());
        for entry in self.entries.iter().take(HITS_ANNOUNCED) {
            if let Some((condition, hit)) = self.hit(entry.id) {
                let hit = when::announcement(entry.id, entry.kernel, condition, hit);
                ui::say(format_args!("{name}: {hit}"));
            }
        }
        if self.found.is_some() && self.entries.len() > HITS_ANNOUNCED {
            let launches = ui::count(self.entries.len(), "launch");
            ui::say(format_args!("{name}: --when selects {launches} in all"));
        }
    }

    /// Words why there is no launch.
    pub fn why_empty(&self) -> String {
        match &self.found {
            Some(found) if found.watched > 0 || found.has_passed_over_some => format!(
                "{}: {}",
                ui::escape(self.input.name.display()),
                found.condition.why_nothing(found.watched, found.skipped)
            ),
            _ => self.input.why_nothing().to_string(),
        }
    }
}

fn watcher(input: &Input, typing: Typing) -> Result<Watcher> {
    let (stated, compiler) = match typing {
        Typing::Stated(stated) => (stated, None),
        Typing::Compiled(options) => {
            let command = open::worker_command()?.stall_timeout(options.stall_timeout);
            let compiler = Compiler::new(command, options.clone());
            (&options.types[..], Some(compiler))
        }
    };
    let rules = Rules::read(&input.bundle, &input.name)?;
    let rules = rules.with_flags(stated, Tolerance::default());
    Ok(Watcher::new(rules, compiler))
}

fn warn_of_unwatched(input: &Input, search: &Search) {
    let name = input.name.display();
    for (entry, memory) in &search.unwatched {
        let warning = when::unwatched(entry.id, entry.kernel, memory);
        ui::warn(format_args!("{name}: {warning}"));
    }
    for (reason, entries) in &search.unwatchable {
        let warning = reason.describe(entries[0].id, entries[0].kernel, entries.len() as u64);
        ui::warn(format_args!("{name}: {warning}"));
    }
}

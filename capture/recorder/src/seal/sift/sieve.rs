//! Takes the launches of one process through the steps of sifting.

use super::choice::Choice;
use super::judge::Judge;
use super::stock::{Source, Stock};
use super::tally::Tally;
use super::window::{Standing, Window};
use crate::seal::ended::EndedLaunch;
use clreplay_format::launch::{Launch, LaunchId, Process};
use clreplay_format::readable::ReadableLaunch;
use clreplay_format::select::{Condition, Unwatchable};
use clreplay_wire::spool::{Ledger, Record, Spool, VolumeReader};
use std::io;

/// What the sieves of a capture share.
pub struct Sifting {
    judge: Box<dyn Judge>,
    pub tally: Tally,
    /// The judge's warnings.
    pub warnings: Vec<String>,
    /// The launches that had to be looked at, and whose memory could not be read.
    pub damaged: Vec<LaunchId>,
}

impl Sifting {
    pub fn new(judge: Box<dyn Judge>) -> Sifting {
        Sifting {
            judge,
            tally: Tally::default(),
            warnings: Vec::new(),
            damaged: Vec::new(),
        }
    }

    /// Returns the words for what a launch wrote, if it wrote a value of the kind.
    fn hit(&mut self, ended: &EndedLaunch, chunks: &Source, when: Condition) -> Option<String> {
        let launch = &ended.launch;
        if let Some(reason) = Unwatchable::of(launch) {
            self.tally.note_unwatched(launch, reason);
            return None;
        }
        let readable = ReadableLaunch {
            launch,
            program: &ended.program,
            chunks,
        };
        let Ok(judgement) = self.judge.examine(readable, when) else {
            self.damaged.push(launch.id());
            return None;
        };
        self.tally.watched += 1;
        self.tally.hits += u64::from(judgement.hit.is_some());
        self.warnings.extend(judgement.warnings);
        judgement.hit
    }
}

/// A launch that has ended, and what is to be said if it is kept.
struct Held {
    ended: EndedLaunch,
    hit: Option<String>,
}

/// The sifting of one process.
pub struct Sieve {
    process: u32,
    ledger: Ledger,
    stock: Stock,
    choice: Choice,
    window: Window<Held>,
}

impl Sieve {
    pub fn new(process: u32, spool: &Spool) -> io::Result<Sieve> {
        let mut processes = spool.members().into_iter().map(|member| member.process);
        let described = processes.find(|it: &Process| it.index == process);
        Ok(Sieve {
            process,
            ledger: spool.ledger(process)?,
            stock: Stock::default(),
            choice: Choice::new(described.ok_or(io::ErrorKind::NotFound)?, spool.settings()),
            window: Window::new(spool.settings()),
        })
    }

    /// Takes in the chunks of the records that have just been read, and any trigger that their
    /// launches may be due to. Returns the size of their data files.
    pub fn follow(&mut self, records: &[Record], spool: &Spool) -> u64 {
        self.choice.read_triggers(spool);
        self.stock.follow(records)
    }

    /// Decides about a launch that has ended, and returns the launches that are to be kept.
    pub fn sift(
        &mut self,
        ended: EndedLaunch,
        volume: &VolumeReader,
        spool: &Spool,
        sifting: &mut Sifting,
    ) -> Vec<EndedLaunch> {
        let chunks = self.stock.source(volume, spool.settings().hashes_only);
        let mut hit = None;
        let is_chosen = self.choice.takes(&ended.launch, spool.settings(), |when| {
            let found = sifting.hit(&ended, &chunks, when);
            let is_found = found.is_some();
            hit = hit.take().or(found);
            is_found
        });
        let standing = match (is_chosen, ended.launch.gaps.is_empty()) {
            (false, _) => Standing::PassedOver,
            (true, true) => Standing::Chosen,
            (true, false) => Standing::ChosenWithGap,
        };
        let tally = &mut sifting.tally;
        *tally.chosen.entry(self.process).or_default() += u64::from(is_chosen);
        *tally.dropped.entry(self.process).or_default() += 1;

        let number = ended.launch.number;
        let hit = hit.filter(|_| is_chosen);
        let kept = self.window.add(number, Held { ended, hit }, standing);
        self.keep(kept, sifting)
    }

    /// Returns the launches that are to be kept, given that no other will be sifted.
    pub fn close(&mut self, sifting: &mut Sifting) -> Vec<EndedLaunch> {
        let kept = self.window.close();
        self.keep(kept, sifting)
    }

    /// Announces launches that leave the window for the bundle. Each had counted as dropped.
    fn keep(&self, kept: Vec<Held>, sifting: &mut Sifting) -> Vec<EndedLaunch> {
        for hit in kept.iter().filter_map(|held| held.hit.as_ref()) {
            sifting.judge.announce(hit);
        }
        *sifting.tally.dropped.entry(self.process).or_default() -= kept.len() as u64;
        kept.into_iter().map(|held| held.ended).collect()
    }

    /// Returns a reader of the chunks of the launches that it has just returned.
    pub fn chunks<'a>(&'a self, volume: &'a VolumeReader, spool: &Spool) -> Source<'a> {
        self.stock.source(volume, spool.settings().hashes_only)
    }

    /// Tells the library if it need save no more, and deletes the chunks that are no use. Those of
    /// the launches that were kept must be in the bundle. `running` are those that have not ended.
    pub fn tidy<'a>(
        &'a mut self,
        volume: &VolumeReader,
        spool: &Spool,
        running: impl Iterator<Item = &'a Launch>,
    ) {
        let settings = spool.settings();
        if let Some(selections) = self.choice.completed()
            && !settings.watches_ahead_of_triggers()
        {
            self.ledger.retire_selections(selections);
            self.window.stop_looking_ahead();
            if !settings.on_demand && self.window.awaited().is_empty() {
                self.stock.forget_all();
            }
        }
        let held = self.window.held().map(|held| &held.ended.launch);
        self.stock.delete_waste(volume, held.chain(running));
    }

    /// Returns how many selections there have been, if all that they take has been kept.
    pub fn completed<'a>(
        &self,
        spool: &Spool,
        mut running: impl Iterator<Item = &'a Launch>,
    ) -> Option<u64> {
        let is_awaited = |it: &Launch| !it.is_build() && self.window.awaited().contains(it.number);
        let holds_some_back = spool.settings().last.is_some() || running.any(is_awaited);
        self.choice.completed().filter(|_| !holds_some_back)
    }

    /// Tells whoever reads the process's account that the manifest lists all that so many
    /// selections take.
    pub fn report_saved(&self, selections: u64, spool: &Spool) {
        self.ledger.report_saved_selections(selections);
        let awaits_first_trigger = spool.settings().on_demand && selections == 1;
        if !awaits_first_trigger {
            self.ledger.report_done();
        }
    }
}

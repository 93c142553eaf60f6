//! The course of a chain: for each launch its commands, its inputs, its replay and its outputs.

use super::between::Between;
use super::caveats::Caveats;
use super::error::{Break, Broken};
use super::feed::feed;
use super::growth::{Growth, was_compared};
use super::kept::Kept;
use super::links::Links;
use super::overlay::Overlay;
use super::report::Report;
use crate::flow::{self, Window};
use crate::judge::{Outcome, Replay};
use crate::replay::{Link, Options, Prepared, Replayer};
use std::cell::LazyCell;
use std::collections::HashSet;

/// A chain that is being replayed.
pub struct Chain<'a> {
    links: Links<'a>,
    options: &'a Options,
    /// The position of the launch that runs next.
    next: usize,
    overlay: Overlay,
    kept: Kept,
    /// The programs whose variables a launch has set from other inputs than the recorded ones.
    fed_programs: HashSet<String>,
    caveats: Caveats,
    /// Why the next launch cannot be reached, once that is known.
    stop: Option<Break>,
}

impl<'a> Chain<'a> {
    /// Starts a chain from the recorded inputs of its first launch.
    pub fn new(links: Links<'a>, options: &'a Options) -> Chain<'a> {
        Chain {
            kept: Kept::new(links.input.chunks()),
            links,
            options,
            next: 0,
            overlay: Overlay::default(),
            fed_programs: HashSet::new(),
            caveats: Caveats::default(),
            stop: None,
        }
    }

    /// Replays the next launch, unless there is none or the chain cannot reach it. The replayer
    /// must be the same each time, since it holds the program-scope variables.
    pub fn next_replay(&mut self, replayer: &mut Replayer) -> Option<Replay> {
        if self.stop.is_some() {
            return None;
        }
        let entry = *self.links.entries.get(self.next)?;
        let input = self.links.input;
        let replay = match replayer.prepare(input, entry.id, self.options) {
            Ok(prepared) => match self.with_own_inputs(replayer, prepared) {
                Ok(prepared) => replayer.judge(prepared),
                Err(cause) => {
                    self.stop = Some(cause);
                    return None;
                }
            },
            Err(error) => Replay::unprepared(input, entry, error),
        };
        self.next += 1;
        if self.next < self.links.entries.len() {
            self.stop = self.go_on_from(&replay).err();
        }
        Some(replay)
    }

    /// Ends the chain, whose launches so far have had these outcomes. Unless those are all of its
    /// launches, it also returns why not, and the chain must not pass.
    pub fn finish(self, outcomes: &[Outcome]) -> (Report, Option<Broken>) {
        let Links { input, entries, .. } = self.links;
        let broken = (self.stop).map(|cause| self.links.broken_at(self.next, cause));
        let report = Report {
            bundle: input.name.to_string_lossy().into(),
            process: entries[0].id.process,
            first: entries[0].id.number,
            last: entries[entries.len() - 1].id.number,
            unreached: broken.as_ref().map(|it| it.at.number),
            growth: Growth::of(outcomes),
            caveats: self.caveats.into_list(),
        };
        (report, broken)
    }

    /// Carries out the commands before a launch, and gives it the inputs that result.
    fn with_own_inputs(
        &mut self,
        replayer: &mut Replayer,
        mut prepared: Prepared,
    ) -> Result<Prepared, Break> {
        let recorded = prepared.recorded.launch.clone();
        self.between().carry_out(&recorded)?;
        if flow::may_be_misplaced(&recorded) {
            for window in Window::all_of(&recorded) {
                self.overlay.expose(&window.extent());
            }
        }

        let fed = {
            // The types may cost a build.
            let areas = LazyCell::new(|| {
                let checks = replayer.checks(&prepared);
                checks.map(&recorded, &prepared.chunks).into_areas()
            });
            feed(&recorded, &self.overlay, &mut self.kept, &|| &areas[..])?
        };
        if fed.has_lost_values && !self.caveats.has_read() {
            self.caveats.note_open_memory(recorded.number);
        }

        let has_own_variables = self.fed_programs.contains(&recorded.program);
        if fed.inputs != recorded.inputs() {
            if flow::may_be_misplaced(&recorded) {
                return Err(Break::UnorderedLaunch);
            }
            self.fed_programs.insert(recorded.program.clone());
        }
        for (allocation, input) in prepared.launch.allocations.iter_mut().zip(fed.inputs) {
            allocation.before = input;
        }
        // Those are what other devices make of the recorded inputs.
        prepared.launch.references.clear();
        prepared.chunks = self.kept.chunks().clone();
        prepared.link = Some(Link { has_own_variables });
        Ok(prepared)
    }

    /// Lays a launch's outputs on the overlay, unless the chain cannot go on from them.
    fn go_on_from(&mut self, replay: &Replay) -> Result<(), Break> {
        let run = replay.prepared.as_ref().zip(replay.outputs.as_ref());
        let Some((prepared, outputs)) = run.filter(|_| was_compared(&replay.outcome)) else {
            return Err(Break::NoOutputs(replay.outcome.verdict));
        };
        let recorded = &*prepared.recorded.launch;
        let is_misplaced = flow::may_be_misplaced(recorded);
        for window in Window::all_of(recorded) {
            let allocation = &recorded.allocations[window.allocation];
            let own = &outputs.contents[window.allocation];
            let is_open = flow::is_open_to_host(allocation);
            if is_open && allocation.after.as_ref() != Some(own) {
                self.caveats.note_open_memory(recorded.number + 1);
            }
            (self.overlay).take_outputs(recorded, &window, own, is_open || is_misplaced);
        }
        self.kept.add_run(&prepared.launch, outputs)?;
        // A command with no fixed place may really have come after the launch.
        self.between().check_order(recorded)?;

        let objects = &self.links.objects;
        (self.overlay).retain(|object| objects.is_used_after(object, recorded.number));
        Ok(self.kept.drop_unused(&self.overlay)?)
    }

    fn between(&mut self) -> Between<'_> {
        Between {
            overlay: &mut self.overlay,
            caveats: &mut self.caveats,
            objects: &self.links.objects,
            chunks: self.kept.chunks(),
        }
    }
}

//! Writes the best case as a bundle, and checks that the bundle fails as the case did.

use super::error::ReduceError;
use super::reducer::Reducer;
use crate::build::Edits;
use crate::cancel::Cancel;
use crate::input::Input;
use crate::judge::Outcome;
use crate::memory::ChunkStore;
use crate::pack::SubBundle;
use crate::replay::{Options, Replayer};
use clreplay_format::bundle;
use clreplay_format::launch::Launch;
use std::sync::Arc;

/// A failure that comes and goes gets this many replays of the result to show.
const CONFIRMING_RUNS: usize = 5;

/// What a replay of the written result has shown. Each holds the outcome of the last replay.
#[derive(Clone, Debug)]
pub enum Confirmation {
    /// It fails in the same way.
    StillFails(Outcome),
    /// It passes, or fails in another way.
    Unconfirmed(Outcome),
}

impl Reducer {
    /// Returns the best case as a bundle that fails when it is replayed with no option. The bytes
    /// of its memory are in [`Reducer::chunks`].
    pub fn result(&self) -> Result<SubBundle, bundle::Error> {
        let failing = &self.best.failing;
        let id = failing.launch.id();
        let mut result = SubBundle::gather(&failing.input.bundle, [id], |_| true)?;
        result.manifest.set_losses(Vec::new());
        result.manifest.notes = vec![self.note()];
        // The rules speak of elements and verdicts that are no longer there.
        result.rules = None;

        // The launch is to name the failing device, so that a replay chooses it. Other vendors'
        // options were left out because it named another, so they must now go for good.
        let mut launch = self.launch_with_reference();
        let info = &self.replayer.devices()[failing.device];
        let (program, _) = self.replayer.portable(failing);
        launch.move_to(&info.device, &info.capabilities);
        // These speak of a source and of memory that have been cut down.
        launch.types = None;
        launch.commands = None;
        let key = launch.program.clone();
        result.programs.insert(key, Arc::unwrap_or_clone(program));
        result.launches.retain(|earlier| earlier.id() != id);
        for earlier in &mut result.launches {
            // They came from the whole program.
            earlier.references.clear();
        }
        result.launches.push(launch);

        if self.observation.reference.is_some() {
            forget_what_the_capture_missed(&mut result.launches);
        }
        Ok(result)
    }

    /// Returns the store that holds the memory of [`Reducer::result`].
    pub fn chunks(&self) -> &ChunkStore {
        &self.best.failing.chunks
    }

    /// Replays the written result as its receiver will: in a new worker, and without edits.
    pub fn confirm(&self, result: &Input, cancel: &Cancel) -> Result<Confirmation, ReduceError> {
        let mut options = Options::clone(&self.best.failing.options);
        // The user's own options have become the recorded ones.
        options.edits = Edits {
            trust_options: true,
            ..Edits::default()
        };
        let entry = result.bundle.entry(self.best.launch().id());
        let entry = entry.ok_or(ReduceError::ResultLacksLaunch)?;
        let mut replayer = Replayer::start(self.replayer.command().clone())?;
        let mut runs = 0;
        loop {
            let replay = replayer.replay(result, entry, &options);
            runs += 1;
            // Ctrl-C reaches the worker too, and its death must not be taken for the symptom.
            cancel.check()?;
            if self.observer.recognizes(&replay, self.symptom())? {
                return Ok(Confirmation::StillFails(replay.outcome));
            }
            if runs == CONFIRMING_RUNS {
                return Ok(Confirmation::Unconfirmed(replay.outcome));
            }
        }
    }

    /// Returns the best case's launch, with the good configuration's outputs as its reference.
    fn launch_with_reference(&self) -> Launch {
        let mut launch = self.best.launch().clone();
        if let Some(reference) = &self.observation.reference
            && !launch.is_build()
        {
            launch.set_reference(reference.contents.clone());
        }
        launch
    }

    /// Returns the note that tells the result's reader where its reference comes from.
    fn note(&self) -> String {
        let Some(good) = self.best.good() else {
            return "reduced; it has no reference".into();
        };
        let device = &self.replayer.devices()[good.device].device;
        let parts = good.program.parts();
        let options = parts.first().map_or("", |part| part.options_text());
        format!("reduced; the reference comes from {device}, with the options \"{options}\"")
    }
}

/// Makes the last launch stand on its own terms. Its new reference comes from these very inputs,
/// and from those of its predecessors that can run, so what the capture missed no longer matters.
fn forget_what_the_capture_missed(launches: &mut Vec<Launch>) {
    if let Some(last_with_gap) = launches.iter().rposition(|it| !it.gaps.is_empty()) {
        launches.drain(..=last_with_gap);
    }
    if let Some(first) = launches.first_mut() {
        first.follows = None;
    }
    if let Some(last) = launches.last_mut() {
        last.doubts.clear();
    }
}

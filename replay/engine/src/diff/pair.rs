//! Compares one launch of the first capture with its partner in the second.

use super::error::DiffError;
use super::memory::{MemoryChanges, MemoryComparer};
use super::report::{Divergence, InputChange, UnjudgedReason};
use super::setup;
use crate::input::{Input, ProgramCache};
use crate::rules::{Checks, Rules};
use clreplay_format::bundle::{self, Bundle};
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use clreplay_format::signature::{self, Signature};

/// How the outputs of a pair of launches stand to each other.
pub(super) enum Outputs {
    Agree,
    Unknown(UnjudgedReason),
    Differ(Box<Divergence>),
    /// They differ, but so did the inputs, and only a culprit was wanted.
    DifferAfterOtherInputs,
}

/// Which pairs the caller wants to have described.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    AnyDivergence,
    OnlyCulprit,
}

/// Compares pairs of launches from two captures, and keeps what serves for more than one pair.
pub(super) struct Comparer<'a> {
    first_bundle: &'a Bundle,
    rules: &'a Rules,
    memory: MemoryComparer,
    /// The first capture's programs.
    programs: ProgramCache,
}

impl<'a> Comparer<'a> {
    pub fn new(inputs: [&'a Input; 2], rules: &'a Rules) -> Result<Comparer<'a>, DiffError> {
        Ok(Comparer {
            first_bundle: &inputs[0].bundle,
            rules,
            memory: MemoryComparer::new(inputs)?,
            programs: ProgramCache::default(),
        })
    }

    pub fn compare(&mut self, mut pair: [Launch; 2], wanted: Wanted) -> Result<Outputs, DiffError> {
        if pair.iter().any(|launch| !launch.gaps.is_empty()) {
            return Ok(Outputs::Unknown(UnjudgedReason::Gap));
        }
        if pair.iter().all(|launch| launch.reference().is_none()) {
            return Ok(Outputs::Unknown(UnjudgedReason::NoOutputs));
        }
        if !setup::has_same_layout(&pair) {
            let inputs = vec![InputChange::Layout];
            return Ok(diverge(&pair, inputs, MemoryChanges::default(), wanted));
        }

        self.memory.make_comparable(&mut pair)?;
        let references = pair.each_ref().map(Launch::reference);
        if references[0] == references[1] {
            return Ok(Outputs::Agree);
        }

        let checks = self.checks(&pair)?;
        // If only one launch ended, that is the difference, and no outputs can be named.
        let mut outputs = MemoryChanges::default();
        if let [Some(first), Some(second)] = &references {
            let written = without_inherited(&pair, [first, second]);
            outputs = self.memory.changes(&pair[0], [first, &written], &checks)?;
            if outputs.names.is_empty() {
                return self.judge_inherited(&pair[0], [first, second], &checks);
            }
        }
        let inputs = self.input_changes(&pair, &checks)?;
        Ok(diverge(&pair, inputs, outputs, wanted))
    }

    /// Judges a pair that agrees in all that either launch changed.
    fn judge_inherited(
        &mut self,
        launch: &Launch,
        outputs: [&[Contents]; 2],
        checks: &Checks,
    ) -> Result<Outputs, DiffError> {
        let names = self.memory.changed_names(launch, outputs, checks)?;
        if names.is_empty() {
            return Ok(Outputs::Agree);
        }
        Ok(Outputs::Unknown(UnjudgedReason::DifferedBefore(names)))
    }

    /// Returns the memory and the by-value arguments that differed before the launches.
    fn input_changes(
        &mut self,
        pair: &[Launch; 2],
        checks: &Checks,
    ) -> Result<Vec<InputChange>, DiffError> {
        let [first, second] = pair.each_ref().map(inputs_of);
        let memory = self
            .memory
            .changed_names(&pair[0], [&first, &second], checks)?;
        let values = setup::changed_values(pair).map(|index| checks[index].name.clone());
        let names = memory.into_iter().chain(values);
        Ok(names.map(InputChange::Contents).collect())
    }

    /// Returns how each argument is compared. The second capture stands where a replay would, so
    /// its device is the one that rules select.
    fn checks(&mut self, [first, second]: &[Launch; 2]) -> Result<Checks, bundle::Error> {
        // One driver may have told the types that the other kept to itself.
        let told_second = signature::recorded(second);
        let signature = signature::merge(self.signature(first)?, Some(&told_second));
        Ok(self.rules.checks_for(first, &second.device, &signature))
    }

    /// Returns the signature of a launch of the first capture.
    fn signature(&mut self, launch: &Launch) -> Result<Signature, bundle::Error> {
        let program = self.programs.read(self.first_bundle, &launch.program)?;
        Ok(self.programs.signature(launch, &program))
    }
}

fn inputs_of(launch: &Launch) -> Vec<Contents> {
    let allocations = launch.allocations.iter();
    allocations.map(|it| it.before.clone()).collect()
}

/// Returns the second launch's outputs, with the first's chunks for those that differed before and
/// that neither launch changed. Such a difference is not the work of these launches.
fn without_inherited(pair: &[Launch; 2], [first, second]: [&[Contents]; 2]) -> Vec<Contents> {
    let mut second = second.to_vec();
    for allocation in 0..first.len() {
        let [first_before, second_before] =
            pair.each_ref().map(|it| &it.allocations[allocation].before);
        for chunk in 0..first_before.len() {
            let before = [first_before[chunk], second_before[chunk]];
            let after = [first[allocation][chunk], second[allocation][chunk]];
            if before[0] != before[1] && after == before {
                second[allocation][chunk] = first[allocation][chunk];
            }
        }
    }
    second
}

/// Describes a pair whose outputs differ. `inputs` need not yet tell of the work size.
fn diverge(
    pair: &[Launch; 2],
    mut inputs: Vec<InputChange>,
    outputs: MemoryChanges,
    wanted: Wanted,
) -> Outputs {
    if !setup::has_same_work_items(pair) {
        inputs.push(InputChange::WorkSize);
    }
    if !inputs.is_empty() && wanted == Wanted::OnlyCulprit {
        return Outputs::DifferAfterOtherInputs;
    }
    let [first, second] = pair;
    Outputs::Differ(Box::new(Divergence {
        process: first.process,
        kernel: first.kernel.clone(),
        occurrence: first.occurrence,
        numbers: [first.number, second.number],
        inputs,
        outputs: outputs.names,
        finished: pair.each_ref().map(|launch| launch.reference().is_some()),
        differences: outputs.differences,
        notes: setup::notes(pair),
    }))
}

//! Deciding which replays become the new reference.

use super::changes::Changes;
use super::error::AcceptError;
use crate::build;
use crate::input::Input;
use crate::judge::{Outcome, Replay};
use crate::memory::Snapshot;
use crate::replay::{Options, Prepared, Replayer};
use crate::verdict::{Status, Verdict};
use clreplay_format::bundle::{self, IndexEntry, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::signature::Signature;
use std::collections::HashSet;

/// A revision of one bundle that is under way. The bundle is untouched until it is finished.
pub struct Revision<'a> {
    input: &'a Input,
    changes: Changes,
    /// The status of each launch that gave no outputs to accept.
    refusals: Vec<Status>,
    new_outputs: usize,
    expected_failures: usize,
}

/// How a revision ended.
pub enum Conclusion {
    /// Some launches gave no steady outputs, so nothing was changed.
    Refused {
        /// How many.
        launches: usize,
        /// The worst of their statuses.
        status: Status,
    },
    /// Whatever was new has been stored.
    Accepted(Accepted),
}

/// What a revision stored.
#[derive(Default)]
pub struct Accepted {
    /// How many launches got new outputs.
    pub new_outputs: usize,
    /// How many launches got a new program.
    pub new_programs: usize,
    /// How many launches were left alone because they failed as a rule expects.
    pub expected_failures: usize,
    /// Why files that are not used any more could not be deleted. The bundle is sound even so.
    pub sweep_error: Option<bundle::Error>,
}

impl<'a> Revision<'a> {
    /// Starts to revise these launches. It fails, before anything runs, if that could not leave a
    /// bundle that replays.
    pub fn start(
        replayer: &mut Replayer,
        input: &'a Input,
        entries: &[IndexEntry],
        options: &Options,
    ) -> Result<Revision<'a>, AcceptError> {
        // Every launch must be readable, since only all of them tell which files are still used.
        for entry in input.bundle.manifest.entries() {
            input.bundle.launch(entry.id)?;
        }
        check_build_options(replayer, input, entries, options)?;
        Ok(Revision {
            input,
            changes: Changes::new()?,
            refusals: Vec::new(),
            new_outputs: 0,
            expected_failures: 0,
        })
    }

    /// Takes the replay of one launch.
    pub fn add(&mut self, replayer: &mut Replayer, replay: &Replay) -> Result<(), AcceptError> {
        let outcome = &replay.outcome;
        if outcome.failed_as_expected() {
            // Its outputs on this device are known to be wrong.
            self.expected_failures += 1;
            return Ok(());
        }
        // Outputs of a source that is partly yesterday's are no reference for today's.
        let mut sources = replay.prepared.iter().map(|it| &it.provenance);
        let doubt = sources
            .any(|it| it.may_hide_edit())
            .then_some(Status::NotJudged);
        if let Some(status) = refusal(outcome).or(doubt) {
            self.refusals.push(status);
            return Ok(());
        }
        let (Some(prepared), Some(outputs)) = (&replay.prepared, &replay.outputs) else {
            return Ok(());
        };
        // After a refusal nothing is going to be stored, and a build has no outputs.
        if !self.refusals.is_empty() || prepared.launch.is_build() {
            return Ok(());
        }
        let new_outputs = (outcome.verdict != Verdict::Identical).then_some(outputs);
        self.change_launch(replayer, prepared, new_outputs)
    }

    /// Changes the bundle, unless a launch was refused. It also clears up after an earlier
    /// revision that was interrupted.
    pub fn finish(self) -> Result<Conclusion, AcceptError> {
        if !self.refusals.is_empty() {
            return Ok(Conclusion::Refused {
                launches: self.refusals.len(),
                status: Status::worst(self.refusals),
            });
        }
        let mut accepted = Accepted {
            new_outputs: self.new_outputs,
            expected_failures: self.expected_failures,
            ..Accepted::default()
        };
        let root = self.input.bundle.path();
        if !self.changes.is_empty() || Writer::was_interrupted(root) {
            let mut writer = Writer::revise(root)?;
            accepted.new_programs = self.changes.publish(&mut writer)?;
            accepted.sweep_error = writer.sweep().err();
        }
        Ok(Conclusion::Accepted(accepted))
    }

    /// Gives the launch the program that it was run with, and `new_outputs` as its reference.
    fn change_launch(
        &mut self,
        replayer: &mut Replayer,
        prepared: &Prepared,
        new_outputs: Option<&Snapshot>,
    ) -> Result<(), AcceptError> {
        let new_program = prepared
            .has_edited_program()
            .then(|| prepared.program.clone());
        if new_program.is_none() && new_outputs.is_none() {
            return Ok(());
        }

        let mut launch = prepared.launch.clone();
        if new_program.is_some() {
            // The recorded types are those of the recorded source.
            launch.types = None;
            if describes_parameters(&launch) {
                describe_parameters(&mut launch, replayer.signature(prepared));
            }
        }
        if let Some(outputs) = new_outputs {
            self.changes.set_reference(&mut launch, outputs)?;
            self.new_outputs += 1;

            // Later replays choose, and name, the device that the reference came from. But a
            // vendor's own options are dropped only on another platform than the launch's, so a
            // launch that lost some must go on naming their platform.
            let info = &replayer.devices()[prepared.device];
            let (_, dropped_options) = replayer.portable(prepared);
            if dropped_options.is_empty() {
                launch.move_to(&info.device, &info.capabilities);
            }
        }
        self.changes.add(launch, new_program);
        Ok(())
    }
}

/// Returns the status to end with, if the launch's outputs must not become a reference.
fn refusal(outcome: &Outcome) -> Option<Status> {
    if outcome.is_erratic {
        return Some(Status::Failed);
    }
    match outcome.verdict {
        Verdict::Identical | Verdict::Close | Verdict::Differs | Verdict::Unchecked => None,
        Verdict::Crashed
        | Verdict::TimedOut
        | Verdict::BuildFailed
        | Verdict::Unsupported
        | Verdict::Error => Some(outcome.verdict.status()),
    }
}

/// Fails if the user's build options would need consent once they are stored. Options that are
/// typed are trusted, and those that come from a bundle are not.
fn check_build_options(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry],
    options: &Options,
) -> Result<(), AcceptError> {
    let edits = &options.edits;
    let changes_options = edits.options.is_some() || edits.add_options.is_some();
    if edits.trust_options || !changes_options {
        return Ok(());
    }
    let mut seen_programs = HashSet::new();
    for entry in entries {
        if entry.id.build || !seen_programs.insert(entry.program) {
            continue;
        }
        // A launch that cannot be prepared is reported by its replay.
        if let Ok(prepared) = replayer.prepare(input, entry.id, options) {
            build::check_options(&prepared.program).map_err(AcceptError::UntrustedOption)?;
        }
    }
    Ok(())
}

/// Returns whether the capture recorded any parameter's name or type.
fn describes_parameters(launch: &Launch) -> bool {
    let mut arguments = launch.arguments.iter();
    arguments.any(|argument| argument.name.is_some() || argument.type_name.is_some())
}

/// Replaces the recorded names and types, which are those of the recorded source.
fn describe_parameters(launch: &mut Launch, signature: Signature) {
    let if_known = |text: String| (!text.is_empty()).then_some(text);
    for (argument, parameter) in launch.arguments.iter_mut().zip(signature) {
        argument.name = if_known(parameter.name);
        argument.type_name = if_known(parameter.type_name);
    }
}

//! Deciding which replays become the new reference.

use super::changes::Changes;
use super::error::AcceptError;
use super::references::{self, Scope};
use crate::build;
use crate::input::Input;
use crate::judge::{Outcome, Replay};
use crate::memory::Snapshot;
use crate::replay::{Options, Prepared, Replayer};
use crate::verdict::{Status, Verdict};
use crate::worker::DeviceInfo;
use clreplay_format::bundle::{self, IndexEntry, Writer};
use clreplay_format::launch::{Device, Launch};
use clreplay_format::signature::Signature;
use clreplay_format::types::Types;
use std::collections::HashSet;
use std::sync::Arc;

/// A revision of one bundle that is under way. The bundle is untouched until it is finished.
pub struct Revision<'a> {
    input: &'a Input,
    scope: Scope,
    changes: Changes,
    /// The status of each launch that gave no outputs to accept.
    refusals: Vec<Status>,
    /// What is going to be stored, as far as that is known before it is written.
    accepted: Accepted,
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
    /// The devices that have lost references, in the order in which they were met.
    pub dropped: Vec<Dropped>,
    /// Whether the bundle got the newest format, since its own holds one reference for a launch.
    pub upgraded: bool,
    /// Why files that are not used any more could not be deleted. The bundle is sound even so.
    pub sweep_error: Option<bundle::Error>,
}

/// A device whose references are gone from some launches.
#[derive(Debug, PartialEq)]
pub struct Dropped {
    /// The device.
    pub device: Device,
    /// How many launches have lost theirs.
    pub launches: usize,
}

impl<'a> Revision<'a> {
    /// Starts to revise these launches. It fails, before anything runs, if that could not leave a
    /// bundle that replays.
    pub fn start(
        replayer: &mut Replayer,
        input: &'a Input,
        entries: &[IndexEntry],
        options: &Options,
        scope: Scope,
    ) -> Result<Revision<'a>, AcceptError> {
        // Every launch must be readable, since only all of them tell which files are still used.
        for entry in input.bundle.manifest.entries() {
            input.bundle.launch(entry.id)?;
        }
        match scope {
            Scope::Launch => check_build_options(replayer, input, entries, options)?,
            Scope::Device => check_programs_stay(replayer, input, entries, options)?,
        }
        Ok(Revision {
            input,
            scope,
            changes: Changes::new()?,
            refusals: Vec::new(),
            accepted: Accepted::default(),
        })
    }

    /// Takes the replay of one launch.
    pub fn add(&mut self, replayer: &mut Replayer, replay: &Replay) -> Result<(), AcceptError> {
        let outcome = &replay.outcome;
        if outcome.failed_as_expected() {
            // Its outputs on this device are known to be wrong.
            self.accepted.expected_failures += 1;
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
        let is_identical = outcome.verdict == Verdict::Identical;
        match self.scope {
            Scope::Launch => self.change_launch(replayer, prepared, outputs, is_identical),
            Scope::Device => {
                let info = &replayer.devices()[prepared.device];
                self.change_reference_of_device(info, prepared, outputs, is_identical)
            }
        }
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
        let mut accepted = self.accepted;
        let root = self.input.bundle.path();
        if !self.changes.is_empty() || Writer::was_interrupted(root) {
            let mut writer = if accepted.upgraded {
                Writer::upgrade(root)?
            } else {
                Writer::revise(root)?
            };
            accepted.new_programs = self.changes.publish(&mut writer)?;
            accepted.sweep_error = writer.sweep().err();
        }
        Ok(Conclusion::Accepted(accepted))
    }

    /// Gives the launch the program that it was run with, and `outputs` as its own reference,
    /// unless both are as they were. `is_identical` says whether they matched in the replay.
    fn change_launch(
        &mut self,
        replayer: &mut Replayer,
        prepared: &Prepared,
        outputs: &Snapshot,
        is_identical: bool,
    ) -> Result<(), AcceptError> {
        let new_program = prepared
            .has_edited_program()
            .then(|| prepared.program.clone());
        if new_program.is_none() && is_identical {
            return Ok(());
        }

        let mut launch = prepared.launch.clone();
        if new_program.is_some() {
            // The recorded types are those of the recorded source, as are other devices' outputs.
            if launch.types.is_some() {
                launch.types = types_of_edit(replayer, prepared);
            }
            launch.references.clear();
            if describes_parameters(&launch) {
                describe_parameters(&mut launch, replayer.signature(prepared));
            }
        }
        let info = &replayer.devices()[prepared.device];
        // To have matched a further reference says nothing of the launch's own.
        let was_held_to_own = prepared.launch.reference_for(&info.device) == launch.reference();
        if !(is_identical && was_held_to_own) {
            self.changes.stage_outputs(&launch, outputs)?;
            launch.set_reference(outputs.contents.clone());
            self.accepted.new_outputs += 1;

            // Later replays choose, and name, the device that the reference came from. But a
            // vendor's own options are dropped only on another platform than the launch's, so a
            // launch that lost some must go on naming their platform.
            let (_, dropped_options) = replayer.portable(prepared);
            if dropped_options.is_empty() {
                launch.move_to(&info.device, &info.capabilities);
            }
            references::expose_own_to(&mut launch, &info.device);
        }
        for device in references::dropped(&prepared.launch, &launch, &info.device) {
            self.accepted.count_dropped(device);
        }
        self.changes.add(launch, new_program);
        Ok(())
    }

    /// Makes `outputs` the reference of the device that gave them, unless they are that already.
    ///
    /// They are stored even if they equal another device's, since that one's may change.
    fn change_reference_of_device(
        &mut self,
        info: &DeviceInfo,
        prepared: &Prepared,
        outputs: &Snapshot,
        is_identical: bool,
    ) -> Result<(), AcceptError> {
        let source = prepared.launch.source_of_reference_for(&info.device);
        if is_identical && source == Some(&info.device) {
            return Ok(());
        }
        let mut launch = prepared.launch.clone();
        self.changes.stage_outputs(&launch, outputs)?;
        references::set_for_device(&mut launch, info, outputs.contents.clone())?;
        self.accepted.new_outputs += 1;
        let is_too_old = self.input.bundle.manifest.format < bundle::FORMAT;
        self.accepted.upgraded |= is_too_old && !launch.references.is_empty();
        self.changes.add(launch, None);
        Ok(())
    }
}

impl Accepted {
    /// Counts a launch that has lost the reference of this device.
    fn count_dropped(&mut self, device: Device) {
        match self.dropped.iter_mut().find(|it| it.device == device) {
            Some(known) => known.launches += 1,
            None => self.dropped.push(Dropped {
                device,
                launches: 1,
            }),
        }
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

/// Fails if the edits change a program. Those that leave it as it is, as an up-to-date `--source`
/// does, are welcome.
fn check_programs_stay(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry],
    options: &Options,
) -> Result<(), AcceptError> {
    let mut seen_kernels = HashSet::new();
    for entry in entries {
        if entry.id.build || !seen_kernels.insert((entry.kernel, entry.program)) {
            continue;
        }
        // A launch that cannot be prepared is reported by its replay.
        let prepared = replayer.prepare(input, entry.id, options);
        if prepared.is_ok_and(|prepared| prepared.has_edited_program()) {
            return Err(AcceptError::EditForOneDevice(entry.id));
        }
    }
    Ok(())
}

/// Returns the types of an edited program, if the compiler tells some that fit the launch.
fn types_of_edit(replayer: &mut Replayer, prepared: &Prepared) -> Option<Arc<Types>> {
    let types = replayer.program_types(prepared)?;
    let parameters = types.kernels.get(&prepared.launch.kernel)?;
    (parameters.len() == prepared.launch.arguments.len()).then_some(types)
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

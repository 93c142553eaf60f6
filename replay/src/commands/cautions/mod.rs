//! What a user should know about a bundle and its rules before trusting a result: notes from the
//! capture, lost launches, and rules that have no effect.

pub mod misfits;

use crate::{exit, ui};
use anyhow::Result;
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::internal::suite::{self, can_apply};
use clreplay_engine::{Input, Options, Replayer, Rule, Status};
use clreplay_format::bundle::{IndexEntry, Loss};
use clreplay_format::select::Selection;
use std::collections::{BTreeSet, HashSet};

/// How many ranges of lost launches are named.
const LOSSES_NAMED: usize = 4;
/// How many arguments are named where a `--type` fits none.
const ARGUMENTS_NAMED: usize = 20;

/// Prints what the capture noted, and returns the best status that a command about the selection
/// can have. It is an error if no launch of the bundle can run.
pub fn of_capture(input: &Input, selection: &Selection) -> Result<Status> {
    if input.bundle.manifest.hashes_only {
        return Err(exit::not_judged(format!(
            "{} holds hashes only; capture without --hashes-only",
            input.name.display()
        )));
    }
    for note in capture_notes(input) {
        ui::say(note);
    }
    Ok(of_losses(input, selection))
}

/// Warns if the selection lacks launches, and returns the best status that it can have.
pub fn of_losses(input: &Input, selection: &Selection) -> Status {
    let name = input.name.display();
    if !input.losses(selection).is_empty() {
        ui::warn(format_args!(
            "{name}: its capture lost launches, and nothing is known of those"
        ));
        return Status::NotJudged;
    }
    if input.is_awaited(selection) {
        ui::warn(format_args!("{name}: its capture is still running"));
        return Status::NotJudged;
    }
    Status::Passed
}

/// Says which launches a bundle has lost, and why. There is at least one loss.
pub fn describe_losses(input: &Input, losses: &[Loss]) -> String {
    let mut missing = Vec::new();
    for (&process, numbers) in losses.iter().flat_map(|loss| &loss.launches) {
        let mut flags = format!("-n {}", ui::brief(numbers));
        if process > 0 || input.bundle.manifest.processes.len() > 1 {
            flags = format!("-p {process} {flags}");
        }
        missing.push(flags);
    }
    format!(
        "{}: its capture lost launches among {} ({})",
        input.name.display(),
        ui::join_truncated(missing, LOSSES_NAMED),
        ui::join(losses, "; ")
    )
}

/// Prints the notes on what `--source` leads to, for a command that reports no outcomes. Returns
/// the best status that the command can have.
pub fn of_source(input: &Input, entries: &[IndexEntry], options: &Options) -> Status {
    let provenances = suite::provenances(input, entries, &options.edits);
    let mut said = HashSet::new();
    for note in provenances.iter().flat_map(|it| &it.notes) {
        if said.insert(note.to_string()) {
            ui::say(format_args!("note: {note}"));
        }
    }
    if provenances.iter().any(|it| it.may_hide_edit()) {
        return Status::NotJudged;
    }
    Status::Passed
}

/// Warns of each `--type` that cannot apply.
fn of_types(input: &Input, types: &[Rule], mut can_apply: impl FnMut(&Rule) -> bool) {
    for rule in types {
        if !can_apply(rule) {
            ui::warn(idle_type_warning(rule, [input]));
        }
    }
}

/// Warns of each `--type`, and each of the bundle's rules, that has no effect. One whose place or
/// type fits no launch is an error.
pub fn of_rules(replayer: &mut Replayer, input: &Input, options: &Options) -> Result<()> {
    misfits::of_flags(
        replayer,
        [input].into_iter(),
        &Selection::default(),
        options,
    )?;
    of_rules_in_suite(replayer, input, options)
}

/// Does what [`of_rules`] does for one of several bundles, which a `--type` need not fit.
pub fn of_rules_in_suite(replayer: &mut Replayer, input: &Input, options: &Options) -> Result<()> {
    misfits::of_rules(replayer, input, options)?;
    of_types(input, &options.types, |rule| {
        can_apply(replayer, input, options, rule)
    });
    for warning in idle_rule_warnings(replayer, input, options)? {
        ui::warn(warning);
    }
    Ok(())
}

/// Warns as [`of_rules`] does, for a command that has no compiler to ask for the arguments' names.
pub fn of_rules_without_device(input: &Input, types: &[Rule]) -> Result<()> {
    misfits::without_device(input, types)?;
    let matches = |rule: &Rule| rule.matches_as_recorded(&input.bundle);
    of_types(input, types, matches);
    let rules = Rules::read(&input.bundle, &input.name)?;
    for warning in describe_idle_rules(input, &rules, matches) {
        ui::warn(warning);
    }
    Ok(())
}

/// Returns a line for each note that the capture left in the bundle.
pub fn capture_notes(input: &Input) -> impl Iterator<Item = String> {
    let notes = input.bundle.manifest.notes.iter();
    notes.map(|note| format!("note: {}", ui::escape(note)))
}

/// Returns the warning for a `--type` that has no effect.
pub fn idle_type_warning<'a>(rule: &Rule, inputs: impl IntoIterator<Item = &'a Input>) -> String {
    let warning = format!("{} matches no buffer or image argument", rule.origin());
    let inputs = inputs.into_iter();
    let names: BTreeSet<_> = inputs
        .flat_map(|input| rule.recorded_memory_names(&input.bundle))
        .collect();
    if names.is_empty() {
        return warning;
    }
    let names = ui::join_truncated(names.iter().map(ui::escape), ARGUMENTS_NAMED);
    format!("{warning}, which are {names}")
}

/// Returns a warning for each of the bundle's rules that has no effect.
pub fn idle_rule_warnings(
    replayer: &mut Replayer,
    input: &Input,
    options: &Options,
) -> Result<Vec<String>> {
    let rules = Rules::read(&input.bundle, &input.name)?;
    let matches = |rule: &Rule| can_apply(replayer, input, options, rule);
    Ok(describe_idle_rules(input, &rules, matches))
}

fn describe_idle_rules(
    input: &Input,
    rules: &Rules,
    matches: impl FnMut(&Rule) -> bool,
) -> Vec<String> {
    let idle = rules.idle(&input.bundle, matches).into_iter();
    idle.map(|(rule, why)| format!("{} {why}", rule.origin()))
        .collect()
}

//! `clreplay diff`: finds the launch at which two captures of one application diverge.

use super::cautions;
use super::flags::{Limits, Select, Types, Typing};
use super::reports::{conclude, print_beside, report_path};
use crate::open::open;
use crate::{exit, report, ui};
use anyhow::{Result, ensure};
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::internal::{diff, watch};
use clreplay_engine::{Input, Status};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::select::{Numbers, Selection};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The capture that is taken as expected
    a: PathBuf,
    /// Another capture of the same application
    b: PathBuf,
    /// Write the result as JSON; - is standard output
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    json: Option<PathBuf>,
    /// Exit with 0 where launches are lost, unpaired or not comparable, and none differs
    #[arg(long)]
    allow_unjudged: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    conclude(args.json.as_deref(), diff_and_print(&args))
}

/// Prints the report, and returns the status and the fields of the JSON report.
fn diff_and_print(args: &Args) -> Result<(Status, serde_json::Value)> {
    let first = open(&args.a)?;
    let second = open(&args.b)?;
    let inputs = [&first, &second];

    let tolerance = args.limits.into_tolerance();
    for input in inputs {
        ensure!(
            tolerance.is_exact() || !input.bundle.manifest.hashes_only,
            "{} holds hashes only, to which no tolerance can apply",
            input.name.display()
        );
    }
    let rules = Rules::read(&first.bundle, &first.name)?.with_flags(&args.types.stated, tolerance);
    cautions::of_rules_without_device(&first, &args.types.stated)?;
    if let Ok(Some(unused)) = second.bundle.rules()
        && first.bundle.rules()?.as_ref() != Some(&unused)
    {
        ui::warn(format_args!(
            "the rules of {} have no effect, since only the first capture's apply",
            second.name.display()
        ));
    }
    let (selected, selection) = choose(args, inputs)?;

    let found = diff::compare(inputs, &selected, &selection, &rules)?;
    print_beside(&args.json, &report::diff::report(inputs, &found));

    let commands = found
        .divergence()
        .map(|divergence| report::diff::commands(inputs, divergence));
    let mut json = serde_json::to_value(&found)?;
    json["commands"] = serde_json::to_value(commands)?;
    let status = if args.allow_unjudged {
        found.status_allowing_unjudged()
    } else {
        found.status()
    };
    Ok((status, json))
}

/// Returns the launches of the first capture that are compared, and the selection that says which
/// of either capture's losses count. `--when` takes a pair if it takes either of its launches.
fn choose<'a>(
    args: &Args,
    [first, second]: [&'a Input; 2],
) -> Result<(Vec<IndexEntry<'a>>, Selection)> {
    let typing = Typing::Stated(&args.types.stated);
    if args.select.when().is_none() {
        let chosen = args.select.choose(first, typing)?;
        return Ok((chosen.entries, chosen.selection));
    }
    let ours = args.select.among(first, typing)?;
    let theirs = args.select.among(second, typing)?;
    if ours.entries.is_empty() && theirs.entries.is_empty() {
        let reasons = [ours.why_empty(), theirs.why_empty()];
        return Err(exit::not_judged(reasons.join("\n")));
    }
    args.select.warn_of_unmatched_in(first);
    ours.announce_hits();
    theirs.announce_hits();

    let mut entries = ours.entries;
    entries.extend(watch::partners(first, second, &theirs.entries)?);
    entries.sort_by_key(|entry| entry.id);
    entries.dedup_by_key(|entry| entry.id);
    let mut selection = ours.selection;
    let numbers = selection.numbers.zip(theirs.selection.numbers);
    selection.numbers = numbers.and_then(|both| Numbers::union(&<[_; 2]>::from(both)));
    Ok((entries, selection))
}

//! `clreplay diff`

use super::flags::{Limits, Select, Types};
use super::reports::{conclude, print_beside, report_path};
use crate::report::diff as text;
use anyhow::{Result, ensure};
use clreplay_engine::compare::Tolerance;
use clreplay_engine::diff::{self};
use clreplay_engine::rules::Rules;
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
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<clreplay_engine::verdict::Status> {
    conclude(args.json.as_deref(), compare(&args))
}

fn compare(args: &Args) -> Result<(clreplay_engine::verdict::Status, serde_json::Value)> {
    let (inputs, tolerance) = (
        [&crate::open::open(&args.a)?, &crate::open::open(&args.b)?],
        args.limits.into_tolerance(),
    );
    for input in inputs
        .iter()
        .filter(|input| input.bundle.manifest.hashes_only)
    {
        let name = input.name.display();
        ensure!(
            tolerance == Tolerance::default(),
            "{name} holds hashes only, to which no tolerance can apply"
        );
    }
    let rules = Rules::of(inputs[0])?.with_flags(&args.types.stated, tolerance);
    let selected = args.select.of(inputs[0])?;
    let report = diff::compare(
        inputs,
        &selected,
        &args.select.clone().into_selection(),
        &rules,
    )?;
    print_beside(&args.json, &text::report(inputs, &report));
    let (mut json, parting) = (
        serde_json::to_value(&report)?,
        report.culprit.as_ref().or(report.earlier.as_ref()),
    );
    json["commands"] = serde_json::to_value(parting.map(|it| text::commands(inputs, it)))?;
    Ok((report.status(), json))
}

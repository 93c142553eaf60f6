//! `clreplay diff`

use super::flags::{Limits, Select, Types, print_beside, write_json};
use crate::compare::Tolerance;
use crate::diff::{self, text};
use crate::input;
use crate::rules::Rules;
use anyhow::{Result, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The capture that is taken as expected; the selection applies to it
    a: PathBuf,
    /// Another capture of the same application
    b: PathBuf,
    /// Write the result as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<u8> {
    let (inputs, tolerance) = ([&input::open(&args.a)?, &input::open(&args.b)?], args.limits.into_tolerance());
    for input in inputs.iter().filter(|input| input.bundle.manifest.hashes_only) {
        let name = input.name.display();
        ensure!(tolerance == Tolerance::default(), "{name} holds hashes only, to which no tolerance can apply");
    }
    let rules = Rules::of(inputs[0])?.with_flags(&args.types.stated, tolerance);
    let selected = inputs[0].select(&args.select.into_selection())?;
    let report = diff::compare(inputs, &selected, selected.len() as u64 == inputs[0].bundle.manifest.count(), &rules)?;
    print_beside(&args.json, &text::report(inputs, &report));
    if let Some(path) = &args.json {
        let mut json = serde_json::to_value(&report)?;
        json["status"] = report.status().into();
        json["commands"] = serde_json::to_value(
            report.culprit.as_ref().or(report.earlier.as_ref()).map(|it| text::commands(inputs, it)),
        )?;
        write_json(path, &json)?;
    }
    Ok(report.status())
}

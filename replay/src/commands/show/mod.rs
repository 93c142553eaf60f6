//! `clreplay show`: describes a bundle's launches, and prints or dumps their recorded memory,
//! without a device.

mod dumps;
mod json;
mod request;
mod values;

use super::flags::{Chosen, DumpFormats, Select, Types, Typing};
use crate::report::show::{self, Layouts};
use crate::report::when;
use crate::{open, ui};
use anyhow::Result;
use clreplay_engine::internal::launches::Launches;
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::internal::values::Listing;
use clreplay_engine::internal::{compare, suite};
use clreplay_engine::{Input, Rule, Status, Tolerance};
use clreplay_format::bundle::{self, IndexEntry};
use clreplay_format::launch::LaunchId;
use request::Request;
pub(super) use request::find_first;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// Describe every launch and every field of a struct, however many there are
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    request: Request,
    /// Write the selected launches as JSON instead; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the recorded inputs and outputs of the selected launches under DIR, as raw bytes
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    formats: DumpFormats,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let typing = Typing::Stated(&args.types.stated);
    let chosen = args.select.choose_quietly(&input, typing)?;
    let entries = &chosen.entries;
    let launches = Launches::new(&input, rules(&input, &args)?);
    request::warn_of_absent_arguments(&launches, &args.types.stated);
    args.request.check(&launches, entries)?;

    if let Some(folder) = &args.dump {
        dumps::write(&launches, entries, folder, args.formats.into_formats())?;
    }
    if let Some(path) = &args.json {
        json::write(&launches, &chosen, &args.request, path)?;
        return Ok(Status::Passed);
    }
    if args.request.is_made() {
        chosen.announce_hits();
        return values::print(&launches, entries, &args.request);
    }
    Ok(describe_all(&launches, &chosen, args.all))
}

/// Returns the rules that state types. A bundle whose own are invalid can still be described.
fn rules(input: &Input, args: &Args) -> Result<Rules> {
    let stated = &args.types.stated;
    let needs_types = args.dump.is_some() || args.request.is_made() || !stated.is_empty();
    let own = match Rules::read(&input.bundle, &input.name) {
        Ok(rules) => rules,
        Err(error) if needs_types => return Err(error.into()),
        Err(_) => {
            ui::warn("the bundle's rules are invalid, as `clreplay verify` explains");
            return Ok(Rules::default());
        }
    };
    check_stated_types(input, stated)?;
    Ok(own.with_flags(stated, Tolerance::default()))
}

/// Fails if a `--type` fits no launch. One of the bundle's own rules gets a warning for that, since
/// `show` is where its author looks for the right names.
fn check_stated_types(input: &Input, stated: &[Rule]) -> Result<()> {
    for misfit in suite::misfits_as_recorded(input, stated)? {
        if misfit.is_flag() {
            return Err(misfit.into());
        }
        ui::warn(misfit);
    }
    Ok(())
}

fn describe_all(launches: &Launches, chosen: &Chosen, shows_all: bool) -> Status {
    let entries = &chosen.entries;
    // If the first launch is damaged, that is reported in its turn below.
    let first = launches.input.bundle.launch(entries[0].id).ok();
    ui::out(show::heading(launches.input, first.as_ref()));
    if entries.len() > ui::MOST_LISTED && !shows_all {
        ui::out(format_args!("\n{}\n", show::by_kernel(entries)));
        if let Some((condition, hit)) = chosen.hit(entries[0].id) {
            let IndexEntry { id, kernel, .. } = entries[0];
            let first = when::announcement(id, kernel, condition, hit);
            ui::out(format_args!("The first: {first}\n"));
        }
        ui::out("For arguments and work sizes, select launches (-n, -k) or pass --all.");
        return Status::Passed;
    }

    let mut status = Status::Passed;
    let mut layouts = Layouts::default();
    for entry in entries {
        match describe(launches, entry.id, &mut layouts) {
            Ok(text) => ui::out(format_args!("\n{text}")),
            Err(error) => {
                ui::error(error);
                status = Status::BadInput;
            }
        }
        if let Some((condition, hit)) = chosen.hit(entry.id) {
            ui::out(when::in_description(condition, hit));
        }
    }
    for table in layouts.tables(shows_all) {
        ui::out(format_args!("\n{table}"));
    }
    status
}

/// Describes a launch, and adds its structs to `layouts`.
fn describe(
    launches: &Launches,
    id: LaunchId,
    layouts: &mut Layouts,
) -> Result<String, bundle::Error> {
    let typed = launches.read(id)?;
    let launch = &typed.launch;
    let map = launches.map(&typed);
    layouts.add(launch, &map);
    let arguments = show::Arguments {
        launch,
        signature: &typed.signature,
        map: &map,
        listing: Listing::new(launch, &launches.chunks),
        changes: compare::recorded_changes(launch, &launches.chunks),
    };
    Ok(show::launch(&arguments, &typed.program))
}

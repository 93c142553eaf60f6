//! `clreplay capture` runs an application, and says which of its launches were saved.

use super::application::{self, ApplicationFlags};
use super::flags::{Select, WatchedTypes};
use super::judge;
use super::names::CommandNames;
use super::typing;
use crate::exit::Exit;
use crate::{open, ui};
use anyhow::{Result, anyhow};
use clreplay_engine::Rule;
use clreplay_format::launch::LaunchId;
use clreplay_recorder::launcher::{Application, Variable};
use clreplay_recorder::recording::{self, DestinationError, IfExists, Outcome, Request, WhenSaved};
use clreplay_recorder::seal::{Group, Summary};
use clreplay_wire::settings::{self, ByteSize, Settings};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// How many remarks on saved launches are shown.
const REMARKS_SHOWN: usize = 20;
/// How many launches are named in each remark.
const LAUNCHES_NAMED: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The bundle to make
    #[arg(short, long, value_name = "BUNDLE")]
    output: PathBuf,
    /// Replace the bundle if it exists
    #[arg(short, long)]
    force: bool,
    /// Save nothing until `clreplay trigger` asks
    #[arg(long, conflicts_with_all = ["numbers", "unique", "skip", "count"])]
    on_demand: bool,
    /// Also save the N launches before each selected one, whatever their kernels
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    before: u64,
    /// Keep only the last N selected launches of each process
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    last: Option<u64>,
    /// End the application once the selection is saved
    #[arg(long, conflicts_with = "last")]
    stop: bool,
    /// Stop saving when the bundle reaches this size, such as 500M
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// Make the application wait when this much is yet to be sealed [default: 4G, or a quarter of
    /// the free disk]
    #[arg(long, value_name = "SIZE")]
    spool_size: Option<ByteSize>,
    /// Record only hashes of memory, for `clreplay diff`
    #[arg(long)]
    hashes_only: bool,
    /// Read all of a launch's memory before and after it, rather than only what is found to be new
    #[arg(long)]
    read_all: bool,
    /// Refuse program binaries that the process did not itself build from source, such as cached
    /// ones, so that the application builds from source
    #[arg(long)]
    reject_binaries: bool,
    /// Save every build that fails, even if launches are saved too
    #[arg(long)]
    failed_builds: bool,
    #[command(flatten)]
    application: ApplicationFlags,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    types: WatchedTypes,
}

/// Runs the command.
pub fn run(args: Args, names: &CommandNames) -> Result<Exit> {
    let settings = Settings {
        output: args.output,
        selection: args.select.clone().into_selection(),
        when: args.select.when(),
        before: args.before,
        list: false,
        on_demand: args.on_demand,
        last: args.last,
        max_size: args.max_size.map(|ByteSize(bytes)| bytes),
        spool_size: args.spool_size.map(|ByteSize(bytes)| bytes),
        hashes_only: args.hashes_only,
        read_all: args.read_all,
        reject_binaries: args.reject_binaries,
        failed_builds: args.failed_builds,
    };
    let request = Request {
        settings,
        if_exists: if_exists(args.force),
        when_saved: if args.stop {
            WhenSaved::Stop
        } else {
            WhenSaved::Continue
        },
    };
    let application = args.application.into_application();
    let stated = &args.types.stated;
    record(&request, &args.select, stated, &application, &[], names)
}

/// Returns what `--force` means for a bundle that exists.
pub fn if_exists(force: bool) -> IfExists {
    if force {
        IfExists::Replace
    } else {
        IfExists::Refuse
    }
}

/// Captures the application, which also gets the `further` variables, and reports the outcome.
/// `select` has the request's selection as the user typed it, and `stated` the values of `--type`.
pub fn record(
    request: &Request,
    select: &Select,
    stated: &[Rule],
    application: &Application,
    further: &[Variable],
    names: &CommandNames,
) -> Result<Exit> {
    let result = recording::capture(
        request,
        application,
        further,
        judge::new(stated),
        &mut application::event_printer(),
    );
    let captured = match result {
        Ok(captured) => captured,
        Err(recording::Error::CannotStart(error)) => {
            return Ok(application::report_failed_start(&error));
        }
        Err(recording::Error::Destination(error)) => return Err(explain_refusal(error)),
        Err(error) => return Err(error.into()),
    };

    let bundle = &captured.bundle;
    match &captured.outcome {
        Outcome::Saved(summary) => {
            select.warn_of_unmatched(summary);
            report_saved(summary, bundle);
            open::warn_of_kept_bundles(bundle);
            typing::store_types(bundle);
            suggest_next_command(summary, bundle, names);
        }
        Outcome::NothingSaved(cause) => ui::error(format_args!("nothing was saved: {cause}")),
        Outcome::Unsealed(error) => {
            let bundle = ui::quoted_path(bundle);
            ui::error(format_args!(
                "{error}; `clreplay verify {bundle}` finishes the bundle"
            ));
        }
        // The cause was printed before the application ran.
        Outcome::NotBegun => {}
    }
    let status = application::status_if_whole(captured.outcome.is_whole());
    Ok(application::exit_after(captured.exit_status, status))
}

/// Adds to the refusal of a folder what a rank of an MPI job has most likely done wrong.
fn explain_refusal(error: DestinationError) -> anyhow::Error {
    use DestinationError::{Exists, InUse};
    if matches!(error, Exists(_) | InUse(_)) && settings::mpi_rank().is_some() {
        return anyhow!(
            "{error}. To save all ranks of a job in one bundle, put clreplay in front of mpirun: \
             clreplay capture -o BUNDLE -- mpirun ..."
        );
    }
    error.into()
}

/// Says what is wrong with the saved launches, what was left out, and what the bundle holds.
fn report_saved(summary: &Summary, bundle: &Path) {
    let remarks = summary.remarks().map(describe_group);
    let unjudged = summary.unjudged().map(describe_group);
    for line in remarks.chain(unjudged).take(REMARKS_SHOWN) {
        ui::say(line);
    }
    for note in &summary.notes {
        ui::say(format_args!("note: {note}"));
    }
    for omission in summary.omissions() {
        if omission.is_failure() {
            ui::error(omission);
        } else {
            ui::warn(omission);
        }
    }
    let contents = describe_contents(&summary.saved);
    let size = ui::size(size_on_disk(bundle));
    ui::say(format_args!(
        "saved {contents} in {} ({size})",
        bundle.display()
    ));
}

/// Words one thing that holds for several launches.
fn describe_group(group: &Group<impl Display>) -> String {
    let launches = ui::join_truncated(&group.launches, LAUNCHES_NAMED);
    format!("{launches}: {}", group.reason)
}

/// Words what a bundle holds, as in `4 launches and 1 failed build of 2 processes`. The ids are
/// sorted.
fn describe_contents(saved: &[LaunchId]) -> String {
    let builds = saved.iter().filter(|id| id.build).count();
    let launches = saved.len() - builds;
    let mut counts = Vec::new();
    if launches > 0 {
        counts.push(ui::count(launches, "launch"));
    }
    if builds > 0 {
        counts.push(ui::count(builds, "failed build"));
    }
    let counts = counts.join(" and ");
    match saved.chunk_by(|a, b| a.process == b.process).count() {
        0 | 1 => counts,
        processes => format!("{counts} of {processes} processes"),
    }
}

/// Returns the bytes of all files under a folder.
fn size_on_disk(folder: &Path) -> u64 {
    let kept = recording::kept_bundles(folder);
    let entries = WalkDir::new(folder).into_iter();
    entries
        .filter_entry(|entry| !kept.iter().any(|it| it == entry.path()))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|file| file.metadata().ok())
        .map(|metadata| metadata.len())
        .sum()
}

/// Shows the command that the user is likely to want next.
fn suggest_next_command(summary: &Summary, bundle: &Path, names: &CommandNames) {
    // `./` keeps a name from being taken for a flag or a command.
    let is_unmistakable = bundle
        .to_str()
        .is_some_and(|name| !name.starts_with('-') && !names.contains(name.as_ref()));
    let name = if is_unmistakable {
        ui::quoted_path(bundle)
    } else {
        ui::quoted_path(&Path::new(".").join(bundle))
    };
    if summary.hashes_only {
        ui::say(format_args!("compare it with: clreplay diff {name} OTHER"));
    } else {
        ui::say(format_args!("replay it with: clreplay {name}"));
    }
}

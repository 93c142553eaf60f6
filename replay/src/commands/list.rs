//! `clreplay list` runs an application, and shows its launches with the numbers that select them.

use super::application::{self, ApplicationFlags};
use super::flags::{Select, WatchedTypes};
use super::judge;
use super::reports::write_json;
use crate::exit::Exit;
use crate::ui;
use anyhow::Result;
use clreplay_engine::Status;
use clreplay_format::kernel_name::readable;
use clreplay_format::select::Numbers;
use clreplay_recorder::launcher::Application;
use clreplay_recorder::recording::{self, Listing};
use clreplay_wire::spool::Listed;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The headings of the table of launches, and of the table of kernels. Both start with the process.
const LAUNCH_HEADINGS: [&str; 5] = ["process", "launch", "kernel", "work", "memory"];
const KERNEL_HEADINGS: [&str; 6] = [
    "process",
    "kernel",
    "count",
    "launches",
    "work",
    "most memory",
];

/// The cells of one line of a table.
type Row = Vec<String>;

#[derive(clap::Args)]
pub struct Args {
    /// Show every launch, however many there are
    #[arg(long)]
    all: bool,
    /// Also write the launches to FILE; - is standard output, after the application's own
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    application: ApplicationFlags,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    types: WatchedTypes,
}

/// Whether the application has one process or several. With one, its number is left out.
#[derive(Clone, Copy, PartialEq)]
enum Processes {
    One,
    Several,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Exit> {
    let application = args.application.into_application();
    let selection = args.select.clone().into_selection();
    let result = recording::list(
        &application,
        selection,
        args.select.when(),
        judge::new(&args.types.stated),
        &mut application::event_printer(),
    );
    let Listing {
        exit_status,
        summary,
    } = match result {
        Ok(listing) => listing,
        Err(recording::Error::CannotStart(error)) => {
            return Ok(application::report_failed_start(&error));
        }
        Err(error) => return Err(error.into()),
    };

    let launches: Vec<&Listed> = summary.listed.values().collect();
    if let Some(path) = &args.json {
        write_json(path, &to_json(&launches))?;
    }
    let omissions = summary.omissions();
    for omission in &omissions {
        ui::error(omission);
    }
    if launches.is_empty() {
        ui::error(summary.why_nothing());
        return Ok(application::exit_after(exit_status, Status::NotJudged));
    }

    args.select.warn_of_unmatched(&summary);

    let processes = match summary.members.len() {
        1 => Processes::One,
        _ => Processes::Several,
    };
    let json_has_stdout = args.json.as_deref() == Some(Path::new("-"));
    if !json_has_stdout {
        let rows = if args.all || launches.len() <= ui::MOST_LISTED {
            launch_rows(&launches)
        } else {
            kernel_rows(&launches)
        };
        print_table(rows, processes);
    }
    suggest_capture(&launches, processes, &application);
    let status = application::status_if_whole(omissions.is_empty());
    Ok(application::exit_after(exit_status, status))
}

/// Returns what `--json` writes.
fn to_json(launches: &[&Listed]) -> serde_json::Value {
    let describe = |launch: &&Listed| {
        json!({
            "process": launch.process,
            "number": launch.number,
            "kernel": launch.kernel,
            "work": launch.work,
            "bytes": launch.bytes,
        })
    };
    json!({ "launches": launches.iter().map(describe).collect::<Vec<_>>() })
}

/// Prints a table whose first column is the process.
fn print_table(mut rows: Vec<Row>, processes: Processes) {
    if processes == Processes::One {
        for row in &mut rows {
            row.remove(0);
        }
    }
    ui::out(ui::table(&rows));
}

/// Returns a table with a row for each launch.
fn launch_rows(launches: &[&Listed]) -> Vec<Row> {
    let mut rows = vec![LAUNCH_HEADINGS.map(String::from).to_vec()];
    for launch in launches {
        rows.push(vec![
            launch.process.to_string(),
            launch.number.to_string(),
            ui::escape(readable(&launch.kernel)),
            launch.work.to_string(),
            ui::size(launch.bytes),
        ]);
    }
    rows
}

/// Returns a table with a row for each kernel of each program and process, in the order of their
/// first launches.
fn kernel_rows(launches: &[&Listed]) -> Vec<Row> {
    let mut by_kernel: BTreeMap<_, Vec<&Listed>> = BTreeMap::new();
    for launch in launches {
        let kernel = (launch.process, &launch.kernel, &launch.program);
        by_kernel.entry(kernel).or_default().push(launch);
    }
    let mut groups: Vec<Vec<&Listed>> = by_kernel.into_values().collect();
    groups.sort_by_key(|group| (group[0].process, group[0].number));

    let mut rows = vec![KERNEL_HEADINGS.map(String::from).to_vec()];
    rows.extend(groups.iter().map(|group| kernel_row(group)));
    rows
}

/// Sums up the launches of one kernel, of which there is at least one.
fn kernel_row(launches: &[&Listed]) -> Row {
    let first = launches[0];
    let numbers: Numbers = launches.iter().map(|launch| launch.number).collect();
    let work_sizes: BTreeSet<String> = launches
        .iter()
        .map(|launch| launch.work.to_string())
        .collect();
    let work = match work_sizes.len() {
        1 => first.work.to_string(),
        count => format!("{count} sizes"),
    };
    let most_bytes = launches.iter().map(|launch| launch.bytes).max();
    vec![
        first.process.to_string(),
        ui::escape(readable(&first.kernel)),
        launches.len().to_string(),
        ui::brief(&numbers),
        work,
        ui::size(most_bytes.unwrap_or(0)),
    ]
}

/// Counts the launches, of which there is at least one, and shows the command that captures the
/// first.
fn suggest_capture(launches: &[&Listed], processes: Processes, application: &Application) {
    let first = launches[0];
    let selection = match processes {
        Processes::One => format!("-n {}", first.number),
        Processes::Several => format!("-p {} -n {}", first.process, first.number),
    };
    let count = ui::count(launches.len(), "launch");
    let command = ui::command_line(&application.words());
    ui::say(format_args!(
        "{count}; capture one with: clreplay capture -o BUNDLE {selection} -- {command}"
    ));
}

//! `clreplay trace` runs an application, and logs, times or patches its OpenCL calls.
//!
//! This file turns the flags into a [`Plan`], which [`crate::report::trace`] carries out.

use super::application::{self, ApplicationFlags};
use super::capture;
use super::dump_locks::DumpLocks;
use super::flags::{Select, WatchedTypes, seconds};
use super::names::CommandNames;
use crate::exit::Exit;
use crate::interrupt;
use crate::report::trace::{self, Interval, Plan, Text, Tracks};
use crate::ui;
use anyhow::{Result, ensure};
use clreplay_engine::Status;
use clreplay_format::select::Selection;
use clreplay_recorder::launcher::{Application, StartError, Variable, folder_for_library};
use clreplay_recorder::recording::{self, WhenSaved};
use clreplay_recorder::trace::{Suppression, overrides};
use clreplay_wire::settings::Settings;
use clreplay_wire::trace::{BufferDump, Config, Override};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    application: ApplicationFlags,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    patch: Patch,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    types: WatchedTypes,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Looking (by default, --timing --errors)")]
struct Look {
    /// Log every call, with its arguments, thread and result
    #[arg(long)]
    calls: bool,
    /// Log the calls that fail, with build logs
    #[arg(long)]
    errors: bool,
    /// Report host time by call, and device time by kernel and transfer
    #[arg(long)]
    timing: bool,
    /// Write a timeline for Perfetto, as Chrome trace JSON
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Report the objects and allocations that are never released
    #[arg(long)]
    leaks: bool,
    /// Report mistakes in the order of commands and in the use of memory; the status is 1 if one
    /// is certain
    #[arg(long)]
    hazards: bool,
    /// Leave out the hazards that have this code, or only those of the kernels that match
    #[arg(long, value_name = "CODE[:KERNEL]", requires = "hazards")]
    suppress: Vec<Suppression>,
    /// Write each program's source, options, logs, binaries and disassembly here
    #[arg(long, value_name = "DIR")]
    dump_programs: Option<PathBuf>,
    /// Write the buffers and images of the selected launches here, as each launch finds them
    #[arg(long, value_name = "DIR", conflicts_with = "ranks")]
    dump_buffers: Option<PathBuf>,
    /// Also capture the selected launches
    #[arg(long, value_name = "BUNDLE")]
    capture: Option<PathBuf>,
    /// Replace that bundle if it exists
    #[arg(short, long, requires = "capture")]
    force: bool,
    /// Write the log and the report here [default: standard error]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Also write the report as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also report this often while the application runs
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    interval: Option<Duration>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Patching")]
struct Patch {
    /// Use the edited programs, options, buffers and images of this dump
    #[arg(long, value_name = "DIR")]
    inject: Option<PathBuf>,
    /// Build and compile with these options as well
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    add_options: Option<String>,
    /// Refuse every program binary, even one that the process has just built, so that the
    /// application builds from source
    #[arg(long)]
    reject_binaries: bool,
    /// Wait for each command before its call returns
    #[arg(long)]
    finish_each: bool,
    /// Make every queue run its commands in order
    #[arg(long)]
    in_order: bool,
    /// Let the driver choose every local size
    #[arg(long)]
    null_local_size: bool,
    /// Fill each new buffer with zeros
    #[arg(long)]
    zero_buffers: bool,
    /// Answer a query of platforms or devices so, such as CL_DEVICE_MAX_COMPUTE_UNITS=1
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = overrides::parse)]
    overrides: Vec<Override>,
}

impl Look {
    /// Returns whether times are reported, which they are by default.
    fn wants_timing(&self) -> bool {
        let writes_files =
            self.timeline.is_some() || self.dump_programs.is_some() || self.dump_buffers.is_some();
        let asks_for_other =
            self.calls || self.errors || self.leaks || self.hazards || writes_files;
        self.timing || self.interval.is_some() || !asks_for_other
    }
}

/// Runs the command.
pub fn run(args: Args, names: &CommandNames) -> Result<Exit> {
    let look = args.look;
    let selection = args.select.clone().into_selection();
    let uses_selection = look.capture.is_some() || look.dump_buffers.is_some();
    ensure!(
        uses_selection || selection == Selection::default(),
        "launches are selected only for --capture and --dump-buffers; the rest of a trace covers them all"
    );
    let when = args.select.when();
    ensure!(
        when.is_none() || (look.capture.is_some() && look.dump_buffers.is_none()),
        "--when selects launches only for --capture, and --dump-buffers cannot go with it; \
         `clreplay show --dump` writes the buffers of a bundle"
    );

    let library = library_config(&look, args.patch, &selection)?;
    let capture = look.capture.clone().map(|output| recording::Request {
        settings: Settings {
            output,
            selection,
            when,
            ..Settings::default()
        },
        if_exists: capture::if_exists(look.force),
        when_saved: WhenSaved::Continue,
    });
    let _locks = DumpLocks::of_trace(&library, capture.as_ref());

    let plan = Plan {
        library,
        suppressions: look.suppress.clone(),
        has_capture: capture.is_some(),
        host_times: look.wants_timing(),
        device_times: look.wants_timing(),
        tracks: Tracks {
            host: look.timeline.is_some(),
            device: look.timeline.is_some(),
            per_kernel: false,
        },
        timeline: look.timeline,
        json: look.json,
        interval: look.interval.map(Interval::Time),
        log: match &look.log {
            Some(path) => Text::create(path)?,
            None => Text::default(),
        },
        ..Plan::default()
    };
    let application = args.application.into_application();
    carry_out(
        plan,
        &application,
        capture,
        &args.select,
        &args.types,
        names,
    )
}

/// Returns what the capture library is to do inside the application.
fn library_config(look: &Look, patch: Patch, selection: &Selection) -> Result<Config> {
    let for_library =
        |folder: &Option<PathBuf>| folder.as_deref().map(folder_for_library).transpose();
    let suppressions = look.suppress.iter();
    Ok(Config {
        calls: look.calls,
        errors: look.errors || look.wants_timing(),
        leaks: look.leaks,
        hazards: look.hazards,
        ignored_hazards: suppressions.filter_map(Suppression::whole_kind).collect(),
        dump_programs: for_library(&look.dump_programs)?,
        dump_buffers: for_library(&look.dump_buffers)?
            .map(|folder| BufferDump::new(folder, selection, None)),
        inject: for_library(&patch.inject)?,
        build_options: patch.add_options,
        reject_binaries: patch.reject_binaries,
        finish_each: patch.finish_each,
        in_order: patch.in_order,
        null_local_size: patch.null_local_size,
        zero_buffers: patch.zero_buffers,
        overrides: patch.overrides,
        ..Config::default()
    })
}

/// Traces the application to its end, and makes the capture in the same run if there is one.
pub fn carry_out(
    plan: Plan,
    application: &Application,
    capture: Option<recording::Request>,
    select: &Select,
    types: &WatchedTypes,
    names: &CommandNames,
) -> Result<Exit> {
    let run_application = |variables: &[Variable]| {
        let exit = match &capture {
            Some(request) => capture::record(
                request,
                select,
                &types.stated,
                application,
                variables,
                names,
            )?,
            None => run_without_capture(application, variables)?,
        };
        Ok(exit.code())
    };
    let is_interrupted = || interrupt::take().is_some();
    let traced = trace::run(plan, application.words(), run_application, is_interrupted)?;
    // A capture has warned already, and a dump of nothing is an error of its own.
    if capture.is_none() && !traced.dumped.is_empty() {
        select.warn_of_undumped(&traced.dumped);
    }
    let ours = if traced.has_certain_hazard {
        Status::Failed
    } else {
        application::status_if_whole(traced.complete)
    };
    Ok(application::exit_after(traced.status, ours))
}

/// Runs the application to its end, with the library and the trace's variables.
fn run_without_capture(application: &Application, variables: &[Variable]) -> Result<Exit> {
    match application.start(variables) {
        Ok(running) => Ok(Exit::Application(running.wait(ui::warn))),
        Err(StartError::Application(error)) => Ok(application::report_failed_start(&error)),
        Err(StartError::Library(error)) => Err(error.into()),
    }
}

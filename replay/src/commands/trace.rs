//! `clreplay trace`

use super::capture;
use super::flags::{Select, seconds};
use crate::report::trace::{self, Interval, Plan, Text, Tracks};
use anyhow::{Context, Result, ensure};
use clreplay_format::select::Selection;
use clreplay_recorder::launcher::{Application, CannotStart};
use clreplay_recorder::trace::{Variables, overrides};
use clreplay_wire::trace::{BufferDump, Config, Override};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    application: Application,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    patch: Patch,
    #[command(flatten)]
    select: Select,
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
    /// Refuse the application's cached program binaries, so that it builds from source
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

/// A folder as the library is told of it: the application may change its working directory.
pub fn absolute(folder: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(folder)?
        .into_os_string()
        .into_string()
        .ok();
    path.map(PathBuf::from).with_context(|| {
        format!(
            "{}: the folder's path must be valid UTF-8",
            folder.display()
        )
    })
}

pub fn buffer_dump(
    folder: &Path,
    selection: &Selection,
    enqueues: Option<(u64, u64)>,
) -> Result<BufferDump> {
    Ok(BufferDump::new(
        absolute(folder)?,
        selection,
        enqueues.map(|(first, last)| first..=last),
    ))
}

pub fn run(
    Args {
        application,
        look,
        patch,
        select,
    }: Args,
) -> Result<u8> {
    let selection = select.into_selection();
    ensure!(
        selection == Selection::default() || look.capture.is_some() || look.dump_buffers.is_some(),
        "launches are selected only for --capture and --dump-buffers; the rest of a trace covers them all"
    );
    let files = [&look.timeline, &look.dump_programs, &look.dump_buffers];
    let by_default = !(look.calls
        || look.errors
        || look.timing
        || look.leaks
        || files.iter().any(|it| it.is_some()));
    let timing = look.timing || by_default || look.interval.is_some();
    let library = Config {
        calls: look.calls,
        errors: look.errors || timing,
        leaks: look.leaks,
        dump_programs: look.dump_programs.as_deref().map(absolute).transpose()?,
        dump_buffers: look
            .dump_buffers
            .map(|folder| buffer_dump(&folder, &selection, None))
            .transpose()?,
        inject: patch.inject.as_deref().map(absolute).transpose()?,
        build_options: patch.add_options,
        reject_binaries: patch.reject_binaries,
        finish_each: patch.finish_each,
        in_order: patch.in_order,
        null_local_size: patch.null_local_size,
        zero_buffers: patch.zero_buffers,
        overrides: patch.overrides,
        ..Config::default()
    };
    let plan = Plan {
        library,
        host_times: timing,
        device_times: timing,
        tracks: Tracks {
            host: look.timeline.is_some(),
            device: look.timeline.is_some(),
            per_kernel: false,
        },
        timeline: look.timeline,
        json: look.json,
        interval: look.interval.map(Interval::Time),
        log: look
            .log
            .map(|path| Text::create(&path))
            .transpose()?
            .unwrap_or_default(),
        ..Plan::default()
    };
    start(
        plan,
        &application,
        look.capture.map(|bundle| (bundle, look.force, selection)),
    )
}

/// `capture`: a bundle to make as well, whether it may replace another, and its launches.
pub fn start(
    plan: Plan,
    application: &Application,
    capture: Option<(PathBuf, bool, Selection)>,
) -> Result<u8> {
    let run_application = |variables: &Variables| match capture {
        Some((bundle, force, selection)) => capture::record(
            bundle,
            capture::Options::replacing(force),
            application,
            selection,
            variables,
        ),
        None => Ok(application
            .start(variables)?
            .map_or_else(|CannotStart(status)| status, |mut running| running.wait())),
    };
    let is_interrupted = || clreplay_recorder::os::interrupts::take().is_some();
    let traced = trace::run(plan, application.words(), run_application, is_interrupted)?;
    Ok(if traced.status != 0 || traced.complete {
        traced.status
    } else {
        125
    })
}

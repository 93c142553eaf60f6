//! `clreplay cliloader` is a trace that is asked for with the Intercept Layer's flags and controls.
//!
//! [`clreplay_recorder::cliloader`] reads those, and `docs/intercept-layer.md` lists them.

use super::dump_locks::DumpLocks;
use super::flags::{Select, WatchedTypes};
use super::names::CommandNames;
use super::{application, trace};
use crate::exit::Exit;
use crate::report::trace::{Plan, Text, Tracks};
use crate::ui;
use anyhow::{Context, Result};
use clreplay_engine::Status;
use clreplay_recorder::cliloader::{self, CommandLine, Controls, Files, Flag, Request, Unread};
use clreplay_recorder::launcher::Via;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// cliloader's flags, then the application and its arguments
    #[arg(
        value_name = "FLAGS APP",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<OsString>,
}

/// Runs the command.
pub fn run(args: Args, names: &CommandNames) -> Result<Exit> {
    let line = CommandLine::parse(args.words)?;
    if line.help {
        ui::out(usage()?);
        return Ok(Status::Passed.into());
    }
    if line.list_controls {
        ui::out(ui::join(cliloader::supported_controls()?, "\n"));
        return Ok(Status::Passed.into());
    }

    let via = if line.layer_only {
        Via::Layer
    } else {
        Via::Auto
    };
    let application = application::from_words(line.command, via)
        .context("no application is named; --help shows the usage")?;
    let mut controls = Controls::gather(line.settings);
    let mut request = Request::read(&mut controls, application.program.as_ref())?;
    if line.debug {
        for setting in controls.settings() {
            ui::say(setting);
        }
    }
    let unread = controls.unread();
    report_unread(&unread);

    let capture = request.capture.take();
    let _locks = DumpLocks::of_trace(&request.library, capture.as_ref());
    let plan = open_files(request, capture.is_some())?;
    let (select, types) = (Select::default(), WatchedTypes::default());
    let exit = trace::carry_out(plan, &application, capture, &select, &types, names)?;
    let status = application::status_if_whole(unread.unsupported.is_empty());
    Ok(application::exit_after(exit.code(), status))
}

/// Names each setting that will have no effect.
fn report_unread(unread: &Unread) {
    for setting in &unread.unknown {
        ui::say(format_args!(
            "{setting} is not a control of the Intercept Layer"
        ));
    }
    for setting in &unread.unsupported {
        ui::error(format_args!(
            "{setting} is not supported; the application runs without it"
        ));
    }
}

/// Opens the log and the report, says where they are, and returns the plan that writes to them.
fn open_files(request: Request, has_capture: bool) -> Result<Plan> {
    let files = request.files;
    let log = match &files.log {
        Some(path) => open_text(path, &files)?,
        None => Text::default(),
    };
    // A plan without any place for reports would put them in the log.
    let mut reports = vec![if request.report_to_stderr {
        Text::default()
    } else {
        Text::nowhere()
    }];
    if let Some(path) = &files.report {
        reports.push(open_text(path, &files)?);
    }
    if !request.quiet && (files.log.is_some() || request.timeline.is_some()) {
        ui::say(format_args!("writing to {}", files.folder.display()));
    }
    let tracks = request.timeline.as_ref().map(|timeline| Tracks {
        host: timeline.host,
        device: timeline.device,
        per_kernel: timeline.per_kernel,
    });
    Ok(Plan {
        suppressions: Vec::new(),
        library: request.library,
        has_capture,
        host_times: request.host_times,
        device_times: request.device_times,
        enqueue_numbers: request.enqueue_numbers,
        timeline: request.timeline.map(|timeline| timeline.path),
        tracks: tracks.unwrap_or_default(),
        json: None,
        interval: request.interval,
        log,
        reports,
    })
}

/// Opens one of the text files.
fn open_text(path: &Path, files: &Files) -> Result<Text> {
    let text = if files.append {
        Text::append(path)?
    } else {
        Text::create(path)?
    };
    Ok(text)
}

/// Returns the text of `--help`.
fn usage() -> Result<String> {
    let supported = cliloader::supported_controls()?;
    let rows: Vec<Vec<String>> = cliloader::FLAGS
        .iter()
        .map(|flag| usage_row(flag, &supported))
        .collect();
    Ok(format!(
        "Run with the Intercept Layer's flags and CLI_* variables\n\n\
         Usage: clreplay cliloader [FLAGS] APP [ARGS]...\n\n\
         Flags, and the controls that they set:\n{}\n\n\
         --controls lists the controls that are supported.",
        ui::table(&rows)
    ))
}

/// Returns a flag's names and what it does, as two cells.
fn usage_row(flag: &Flag, supported: &BTreeSet<String>) -> Vec<String> {
    let is_supported = flag
        .effects
        .iter()
        .all(|effect| supported.contains(effect.control()));
    let effects = if is_supported {
        ui::join(flag.effects, ", ")
    } else {
        "not supported".into()
    };
    vec![format!("  {}", flag.names.join(", ")), effects]
}

//! The `clreplay` executable: flags, printing, progress and exit statuses.
//!
//! The work is done by two libraries. `clreplay_recorder` captures and traces applications, and
//! `clreplay_engine` does everything with the bundles that result. Each file of [`commands`] turns
//! one command's flags into calls of those, and prints the result through [`report`] and [`ui`].
//! `docs/architecture.md` follows a launch through all of it.

mod commands;
mod exit;
mod interrupt;
mod open;
mod report;
mod stdout;
mod ui;

use exit::Exit;
use std::process::ExitCode;

fn main() -> ExitCode {
    clreplay_recorder::os::prepare_process();
    let mut exit = commands::run().unwrap_or_else(|error| fail(&error));
    if let Err(error) = stdout::check() {
        let lost_output = fail(&error);
        // An application's own failure, or an interrupt, outranks any status of ours.
        if matches!(exit, Exit::Status(_) | Exit::Application(0)) {
            exit = lost_output;
        }
    }
    ExitCode::from(exit.code())
}

/// Prints an error, and returns how it ends the process.
fn fail(error: &anyhow::Error) -> Exit {
    // The alternate form adds the error's causes.
    ui::error(format_args!("{error:#}"));
    Exit::of_error(error)
}

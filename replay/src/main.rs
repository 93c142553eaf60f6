//! The `clreplay` executable. `docs/architecture.md` explains how the parts fit.

mod commands;
mod exit;
mod interrupt;
mod open;
mod report;
mod ui;

use exit::Exit;
use std::process::ExitCode;

fn main() -> ExitCode {
    // OLD
    let _ = clreplay_recorder::launcher::library::LIBRARY.set(include_bytes!(concat!(
        env!("OUT_DIR"),
        "/capture-library.bin"
    )));
    clreplay_recorder::os::prepare_process();
    let exit = commands::run().unwrap_or_else(|error| {
        ui::error(format_args!("{error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit.code())
}

//! The `clreplay` executable. `docs/architecture.md` explains how the parts fit.

mod bench;
mod chunks;
mod commands;
mod compare;
mod device;
mod diagnose;
mod diff;
mod export;
mod input;
mod intercept;
mod launcher;
mod mirror;
mod os;
mod pack;
mod reduce;
mod replay;
mod report;
mod rules;
mod seal;
mod signature;
mod status;
mod trace;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    os::prepare_signals();
    let status = commands::run().unwrap_or_else(|error| {
        ui::error(format_args!("{error:#}"));
        status::of_error(&error)
    });
    ExitCode::from(status)
}

//! The `clreplay` executable. `docs/architecture.md` explains how the parts fit.

mod chunks;
mod commands;
mod compare;
mod device;
mod input;
mod launcher;
mod mirror;
mod os;
mod replay;
mod report;
mod seal;
mod signature;
mod status;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    os::survive_file_size_limit();
    let status = commands::run().unwrap_or_else(|error| {
        ui::error(format_args!("{error:#}"));
        if error.is::<status::NothingToJudge>() { status::NOT_JUDGED } else { status::BAD_INPUT }
    });
    ExitCode::from(status)
}

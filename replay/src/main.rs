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
    os::survive_file_size_limit();
    let status = commands::run().unwrap_or_else(|error| {
        ui::error(format_args!("{error:#}"));
        if let Some(status::Interrupted(signal)) = error.downcast_ref() {
            return 128 + *signal as u8;
        }
        if error.is::<status::NothingToJudge>() { status::NOT_JUDGED } else { status::BAD_INPUT }
    });
    ExitCode::from(status)
}

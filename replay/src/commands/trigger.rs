//! `clreplay trigger` asks a running `capture --on-demand` to save its next launches.

use super::flags::Select;
use crate::ui;
use anyhow::Result;
use clreplay_engine::Status;
use clreplay_recorder::recording;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Without --count, --launch or --unique, one launch is saved in each process."
)]
pub struct Args {
    /// The bundle of a running `capture --on-demand`
    bundle: PathBuf,
    #[command(flatten)]
    select: Select,
}

/// Runs the command. It does not wait for the launches.
pub fn run(args: Args) -> Result<Status> {
    let when = args.select.when();
    recording::trigger(&args.bundle, args.select.into_selection(), when)?;
    let bundle = args.bundle.display();
    ui::say(format_args!(
        "the next matching launches will be saved in {bundle}"
    ));
    Ok(Status::Passed)
}

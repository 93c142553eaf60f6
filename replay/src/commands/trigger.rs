//! `clreplay trigger`

use super::flags::Select;
use crate::ui;
use anyhow::{Context, Result, ensure};
use clreplay_engine::verdict::Status;
use clreplay_recorder::seal::control::Spool;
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

pub fn run(args: Args) -> Result<Status> {
    let name = args.bundle.display();
    ensure!(
        Spool::exists(&args.bundle),
        "no capture is running for {name}; start one with `clreplay capture --on-demand`"
    );
    let spool = Spool::open(&args.bundle)?;
    ensure!(
        spool.settings.on_demand,
        "the capture for {name} was not started with --on-demand"
    );
    let members = spool.members();
    let is_running = spool.has_sealer()
        || members.is_empty()
        || members.iter().any(|member| member.pid.is_some());
    ensure!(is_running, "the application of {name} has ended");
    let mut selection = args.select.into_selection();
    if let Some(last) = selection
        .numbers
        .as_ref()
        .and_then(|numbers| numbers.last())
    {
        let next = members
            .iter()
            .filter(|member| member.pid.is_some())
            .map(|member| member.launches)
            .min()
            .unwrap_or(0);
        ensure!(
            last >= next,
            "launch {last} has passed: the application is at launch {next}"
        );
    } else if !selection.unique {
        selection.count.get_or_insert(1);
    }
    spool
        .trigger(selection)
        .with_context(|| format!("cannot write to {name}"))?;
    ui::say(format_args!(
        "the next matching launches will be saved in {name}"
    ));
    Ok(Status::Passed)
}

//! `clreplay pack`

use super::flags::Select;
use crate::ui;
use anyhow::{Context, Result, ensure};
use clreplay_engine::memory::Chunks;
use clreplay_engine::pack::{Parcel, Staged, anonymous, listing};
use clreplay_engine::verdict::Status;
use std::path::PathBuf;

/// GitHub's limit for a file attached to an issue.
const ATTACHMENT_BYTES: u64 = 25_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// The zip to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Leave out the application's command line and the capturing machine's paths
    #[arg(long)]
    anonymize: bool,
    /// List what would be shared, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace the file if it exists
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let input = crate::open::open(&args.bundle)?;
    let entries = args.select.of(&input)?;
    let output = args.output.filter(|_| !args.dry_run);
    ensure!(
        !output.as_ref().is_some_and(|path| path.is_dir()),
        "-o names a folder; name the zip, such as bug.zip"
    );
    output
        .iter()
        .try_for_each(|path| Staged::check(path, args.force))?;
    let mut parcel = Parcel::gather(&input.bundle, entries.iter().map(|entry| entry.id))?;
    if args.anonymize {
        let remaining =
            anonymous::parcel(&mut parcel).context("cannot take the paths out of a program")?;
        if !remaining.is_empty() {
            let paths = ui::join_truncated(remaining.iter().map(ui::escape), 10);
            ui::say(format_args!(
                "warning: compiled code cannot be edited, and still holds {paths}"
            ));
        }
    }
    ui::out(format_args!(
        "To be shared:\n{}",
        listing::describe(&parcel)
    ));
    if let earlier @ 1.. = parcel.launches.len().saturating_sub(entries.len()) {
        ui::out(format_args!(
            "That includes {} for program-scope variables.",
            ui::count(earlier, "earlier launch")
        ));
    }
    if !args.anonymize {
        ui::out("--anonymize leaves out the paths and the command line.");
    }
    let Some(output) = output else {
        return Ok(Status::Passed);
    };
    let staged = Staged::new(&output, args.force)?;
    parcel.write(
        Chunks {
            bundle: &input.bundle,
            scratch: None,
        },
        &staged,
    )?;
    let size = staged.finish_as_zip()?;
    ui::out(format_args!(
        "\nwrote {} ({})",
        ui::escape(output.display()),
        ui::size(size)
    ));
    if size > ATTACHMENT_BYTES {
        ui::say(
            "warning: GitHub takes attachments of up to 25 MB; select fewer launches, or try `clreplay reduce`",
        );
    }
    Ok(Status::Passed)
}

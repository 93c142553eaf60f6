//! `clreplay pack`: writes chosen launches to a zip that can be shared, and says what is in it.

use super::flags::{Select, Typing, WatchedTypes};
use crate::{interrupt, open, report, ui};
use anyhow::{Context, Result, ensure};
use clreplay_engine::internal::pack::{Disclosure, Output, Overwrite, SubBundle, anonymous};
use clreplay_engine::{Input, Status};
use std::path::{Path, PathBuf};

/// GitHub's limit for a file attached to an issue.
const ATTACHMENT_BYTES: u64 = 25_000_000;
/// How many of the paths that could not be taken out are named.
const SHOWN_PATHS: usize = 10;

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
    #[command(flatten)]
    types: WatchedTypes,
}

pub fn run(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let chosen = args
        .select
        .choose(&input, Typing::Stated(&args.types.stated))?;
    let selected = &chosen.entries;
    let overwrite = Overwrite::forced(args.force);
    let zip = args.output.filter(|_| !args.dry_run);
    if let Some(zip) = &zip {
        ensure!(
            !zip.is_dir(),
            "-o names a folder; name the zip, such as bug.zip"
        );
        Output::check(zip, overwrite)?;
    }

    let ids = selected.iter().map(|entry| entry.id);
    let may_be_edited = |launch: &_| args.anonymize && anonymous::may_edit(launch);
    let mut bundle = SubBundle::gather(&input.bundle, ids, may_be_edited)?;
    // The zip lacks only what this selection does.
    let losses = input.bundle.losses_among(&chosen.selection);
    for loss in &losses {
        ui::warn(format_args!("the zip will not pass as a whole: {loss}"));
    }
    bundle.manifest.set_losses(losses);
    if args.anonymize {
        anonymize(&mut bundle)?;
    }

    let listing = report::disclosure::table(&Disclosure::of(&bundle));
    ui::out(format_args!("To be shared:\n{listing}"));
    let predecessors = bundle.count().saturating_sub(selected.len());
    if predecessors > 0 {
        let earlier = ui::count(predecessors, "earlier launch");
        ui::out(format_args!(
            "That includes {earlier} for program-scope variables."
        ));
    }
    if !args.anonymize {
        ui::out("--anonymize leaves out the paths and the command line.");
    }

    if let Some(zip) = &zip {
        write_zip(bundle, &input, zip, overwrite)?;
    }
    Ok(Status::Passed)
}

fn anonymize(bundle: &mut SubBundle) -> Result<()> {
    let remaining =
        anonymous::sub_bundle(bundle).context("cannot take the paths out of a program")?;
    if !remaining.is_empty() {
        let paths = ui::join_truncated(remaining, SHOWN_PATHS);
        ui::warn(format_args!(
            "compiled code cannot be edited, and still holds {paths}"
        ));
    }
    Ok(())
}

fn write_zip(bundle: SubBundle, input: &Input, zip: &Path, overwrite: Overwrite) -> Result<()> {
    let output = Output::new(zip, overwrite, interrupt::catch())?;
    let bar = ui::byte_progress("packing", bundle.memory_bytes());
    bundle.write(&input.chunks(), &output, |bytes| bar.inc(bytes))?;
    bar.finish_and_clear();
    let size = output.finish_as_zip()?;

    let name = ui::escape(zip.display());
    ui::out(format_args!("\nwrote {name} ({})", ui::size(size)));
    if size > ATTACHMENT_BYTES {
        ui::warn(
            "GitHub takes attachments of up to 25 MB; select fewer launches, or try \
             `clreplay reduce`",
        );
    }
    Ok(())
}

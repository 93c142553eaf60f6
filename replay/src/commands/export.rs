//! `clreplay export`: writes launches as a program in C or Python that needs nothing of clreplay.

use super::cautions;
use super::flags::{self, Select, Typing};
use crate::exit::{self, NotJudged};
use crate::{interrupt, open, ui};
use anyhow::{Context, Result};
use clreplay_engine::internal::export::{self, ExportError, Format, Item};
use clreplay_engine::internal::pack::{self, Output, Overwrite};
use clreplay_engine::{Input, Options, Replayer, Status};
use clreplay_format::bundle::LossCode;
use clreplay_format::launch::Launch;
use clreplay_format::select::Selection;
use clreplay_format::text::join;
use std::path::{Path, PathBuf};

/// How many launches a message names before it only counts the rest.
const LISTED_LAUNCHES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// The folder to write, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The program's language
    #[arg(long, value_enum, default_value = "c")]
    format: FormatFlag,
    #[command(flatten)]
    replay: flags::Build,
    #[command(flatten)]
    select: Select,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatFlag {
    /// C, with nothing but the OpenCL headers
    C,
    /// Python, with PyOpenCL and NumPy
    Python,
}

impl From<FormatFlag> for Format {
    fn from(flag: FormatFlag) -> Format {
        match flag {
            FormatFlag::C => Format::C,
            FormatFlag::Python => Format::Python,
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let options = args.replay.into_options()?;
    let format = Format::from(args.format);
    let chosen = args.select.choose(&input, Typing::Compiled(&options))?;
    let (entries, selection) = (chosen.entries, chosen.selection);
    Output::check(&args.output, Overwrite::Never)?;
    let mut status = cautions::of_capture(&input, &selection)?;
    if has_all_until_killed(&input, &selection) {
        status = Status::Passed;
    }
    status = status.max(cautions::of_source(&input, &entries, &options));

    let replayer = replayer_if_any(&options)?;
    let launches = pack::with_predecessors(&input.bundle, entries.iter().map(|entry| entry.id))?;
    let has_further_references = launches.iter().any(|it| !it.references.is_empty());
    if options.device.is_none() && has_further_references {
        ui::say(
            "note: it holds the reference of the capturing device alone; for another device's, \
             export with --device",
        );
    }
    let items = match replayer {
        Some(mut replayer) => items_with_device(&mut replayer, &input, launches, &options)?,
        None => items_without_device(&input, launches, &options)?,
    };
    if options.device.is_none() && items.iter().any(Item::has_vendor_options) {
        ui::say(
            "note: it is built with one vendor's own options; for another vendor's device, \
             export with --device",
        );
    }

    write(&input, &items, format, &args.output)?;
    warn_of_missing_outputs(&items);
    ui::out(format_args!(
        "wrote {}; to run:\n  cd {} && {}",
        ui::count(items.len(), "launch"),
        ui::escape(ui::quoted_path(&args.output)),
        format.command()
    ));
    Ok(status)
}

/// Returns whether the selection lacks no launch that the application lived to make. A hang can
/// only be captured so, and its export is complete.
fn has_all_until_killed(input: &Input, selection: &Selection) -> bool {
    let losses = input.bundle.losses_among(selection);
    losses.iter().all(|loss| loss.code == LossCode::Killed)
}

/// Starts a replayer, whose compiler can tell the arguments' types. An export can do without one,
/// so to have no device is an error only if the options name one.
fn replayer_if_any(options: &Options) -> Result<Option<Replayer>> {
    match open::replayer(options) {
        Ok(replayer) => Ok(Some(replayer)),
        Err(error) if options.device.is_none() && is_for_want_of_a_device(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn is_for_want_of_a_device(error: &anyhow::Error) -> bool {
    exit::status_of(error) == Status::NotJudged
}

fn items_with_device(
    replayer: &mut Replayer,
    input: &Input,
    launches: Vec<Launch>,
    options: &Options,
) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for id in launches.into_iter().map(|launch| launch.id()) {
        let prepared = replayer.prepare(input, id, options)?;
        replayer.check_signature(&prepared).context(id)?;
        let item = Item::with_device(replayer, prepared);
        if !item.dropped_options.is_empty() {
            let dropped = join(&item.dropped_options, ", and ");
            ui::say(format_args!("{id} is {dropped}"));
        }
        items.push(item);
    }
    cautions::of_rules(replayer, input, options)?;
    Ok(items)
}

fn items_without_device(
    input: &Input,
    launches: Vec<Launch>,
    options: &Options,
) -> Result<Vec<Item>> {
    let items = Item::all_without_device(input, launches, options)?;
    cautions::of_rules_without_device(input, &options.types)?;
    if !options.edits.is_empty() {
        ui::warn(
            "with no device, it is not known whether the kernel still takes the same arguments",
        );
    }
    Ok(items)
}

/// Writes the export, which appears whole or not at all.
fn write(input: &Input, items: &[Item], format: Format, folder: &Path) -> Result<()> {
    let output = Output::new(folder, Overwrite::Never, interrupt::catch())?;
    let notes = match export::write(items, &input.chunks(), format, &output) {
        Ok(notes) => notes,
        Err(refused @ ExportError::Refused(..)) => return Err(NotJudged(refused.into()).into()),
        Err(error) => return Err(error.into()),
    };
    for note in notes {
        ui::say(note);
    }
    Ok(output.finish_as_folder()?)
}

fn warn_of_missing_outputs(items: &[Item]) {
    let launches = items.iter().map(|item| &item.launch);
    let unfinished: Vec<_> = launches.filter(|it| !it.finished).map(Launch::id).collect();
    if !unfinished.is_empty() {
        ui::say(format_args!(
            "{}: no outputs were recorded, so the program never exits with 0",
            ui::join_truncated(unfinished, LISTED_LAUNCHES)
        ));
    }
}

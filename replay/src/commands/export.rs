//! `clreplay export`

use super::flags::{self, Select};
use crate::chunks::Chunks;
use crate::export::{self, Format, Item};
use crate::input::{self, Input};
use crate::pack::{self, Staged};
use crate::replay::{Config, Replayer};
use crate::rules::Rules;
use crate::status::{NothingToJudge, PASSED};
use crate::{signature, ui};
use anyhow::Result;
use clreplay_format::launch::Launch;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// The folder to write, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The program's language
    #[arg(long, value_enum, default_value = "c")]
    format: Format,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

/// With no compiler to ask, types are known only where the recording or the source spells them out.
fn without_device(input: &Input, launch: Launch, config: &Config) -> Result<Item> {
    let program = config.edits.apply(&Arc::new(input.bundle.program(&launch.program)?), &launch.kernel)?;
    let signature = signature::without_device(&launch, &program);
    let rules = Rules::of(input)?.with_flags(&config.types, config.tolerance);
    Ok(Item { checks: rules.checks(&launch, &launch.device, &signature), launch, program })
}

pub fn run(args: Args) -> Result<u8> {
    let (input, config) = (input::open(&args.bundle)?, args.replay.into_config()?);
    let entries = input.select(&args.select.into_selection())?;
    let staged = Staged::new(&args.output, false)?;
    let mut replayer = match Replayer::new(config.clone()) {
        Err(error) if error.is::<NothingToJudge>() && config.device.is_none() => None,
        started => Some(started?),
    };
    let item = |launch: Launch| {
        let Some(replayer) = &mut replayer else { return without_device(&input, launch, &config) };
        let mut subject = replayer.load(&input, launch.id())?;
        if config.device.is_some() {
            subject.launch.device = replayer.runner.devices()[subject.device].device.clone();
        }
        Ok(Item { checks: replayer.checks(&subject), launch: subject.launch, program: subject.program })
    };
    let launches = pack::with_earlier(&input.bundle, entries.iter().map(|entry| entry.id))?;
    let items: Vec<_> = launches.into_iter().map(item).collect::<Result<_>>()?;
    export::write(&items, Chunks { bundle: &input.bundle, scratch: None }, args.format, &staged.folder())?;
    staged.finish_as_folder()?;
    let unchecked = items.iter().filter(|item| !item.launch.finished).map(|item| item.launch.id());
    if unchecked.clone().next().is_some() {
        ui::say(format_args!(
            "{}: no outputs were recorded, so the program never exits with 0",
            ui::some(unchecked, 5)
        ));
    }
    let folder = ui::plain(ui::quoted_path(&args.output));
    ui::out(format_args!(
        "wrote {}; to run:\n  cd {folder} && {}",
        ui::count(items.len(), "launch"),
        args.format.command()
    ));
    Ok(PASSED)
}

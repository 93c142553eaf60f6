//! `clreplay export`

use super::cautions;
use super::flags::{self, Select};
use crate::ui;
use anyhow::{Context, Result};
use clreplay_engine::export::{self, Format, Item};
use clreplay_engine::input::Input;
use clreplay_engine::memory::Chunks;
use clreplay_engine::old::{Config, Replayer, policy};
use clreplay_engine::pack::{self, Staged};
use clreplay_engine::rules::Rules;
use clreplay_engine::verdict::{NothingToJudge, Status};
use clreplay_engine::worker::without_foreign_options;
use clreplay_format::launch::Launch;
use clreplay_format::signature;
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
    replay: flags::Build,
    #[command(flatten)]
    select: Select,
}

/// With no compiler to ask, types are known only where the recording or the source spells them out.
fn without_device(input: &Input, launch: Launch, config: &Config) -> Result<Item> {
    let program = config.edits.apply(
        &Arc::new(input.bundle.program(&launch.program)?),
        &launch.kernel,
    )?;
    let signature = signature::without_device(&launch, &program);
    let rules = Rules::of(input)?.with_flags(&config.types, config.tolerance);
    Ok(Item {
        checks: rules.checks(&launch, &launch.device, &signature),
        launch,
        program,
    })
}

fn with_device(replayer: &mut Replayer, input: &Input, launch: &Launch) -> Result<Item> {
    let mut subject = replayer.load(input, launch.id())?;
    replayer
        .check_signature(&subject)
        .with_context(|| launch.id())?;
    if replayer.config.device.is_some() {
        let info = &replayer.runner.devices()[subject.device];
        let (program, notes) = without_foreign_options(&subject.program, &launch.device, info);
        if !notes.is_empty() {
            ui::say(format_args!("{} is {}", launch.id(), notes.join(", and ")));
            subject.program = program.into();
        }
        subject.launch.device = info.device.clone();
    }
    Ok(Item {
        checks: replayer.checks(&subject),
        launch: subject.launch,
        program: subject.program,
    })
}

pub fn run(args: Args) -> Result<Status> {
    let (input, config) = (crate::open::open(&args.bundle)?, args.replay.into_config()?);
    let entries = args.select.of(&input)?;
    Staged::check(&args.output, false)?;
    let status = cautions::of_capture(&input, &args.select.into_selection())?;
    let mut replayer = match Replayer::new(config.clone()) {
        Err(error) if error.is::<NothingToJudge>() && config.device.is_none() => None,
        started => Some(started?),
    };
    let item = |launch: Launch| match &mut replayer {
        Some(replayer) => with_device(replayer, &input, &launch),
        None => without_device(&input, launch, &config),
    };
    let launches = pack::with_earlier(&input.bundle, entries.iter().map(|entry| entry.id))?;
    let items: Vec<_> = launches.into_iter().map(item).collect::<Result<_>>()?;
    match &mut replayer {
        Some(replayer) => cautions::of_rules_old(replayer, &input)?,
        None => {
            cautions::of_types(&config.types, |rule| {
                items.iter().any(|it| {
                    rule.finds_argument(
                        &it.launch,
                        &signature::without_device(&it.launch, &it.program),
                    )
                })
            });
            if config.edits.source.is_some()
                || config.edits.options.is_some()
                || config.edits.add_options.is_some()
            {
                ui::say(
                    "warning: with no device, it is not known whether the kernel still takes the same arguments",
                );
            }
        }
    }
    if config.device.is_none()
        && items
            .iter()
            .any(|item| policy::has_vendor_options(&item.program))
    {
        ui::say(
            "note: it is built with one vendor's own options; for another vendor's device, export with --device",
        );
    }
    let staged = Staged::new(&args.output, false)?;
    export::write(
        &items,
        Chunks {
            bundle: &input.bundle,
            scratch: None,
        },
        args.format,
        &staged,
    )?;
    staged.finish_as_folder()?;
    let unchecked = items
        .iter()
        .filter(|item| !item.launch.finished)
        .map(|item| item.launch.id());
    if unchecked.clone().next().is_some() {
        ui::say(format_args!(
            "{}: no outputs were recorded, so the program never exits with 0",
            ui::join_truncated(unchecked, 5)
        ));
    }
    let folder = ui::escape(ui::quoted_path(&args.output));
    ui::out(format_args!(
        "wrote {}; to run:\n  cd {folder} && {}",
        ui::count(items.len(), "launch"),
        args.format.command()
    ));
    Ok(status)
}

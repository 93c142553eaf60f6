//! `clreplay bench`

use super::flags::{self, Select};
use super::reports::{conclude, print_beside, report_path};
use crate::report::bench as text;
use crate::ui;
use anyhow::{Result, bail, ensure};
use clreplay_engine::bench::{self, Local, Sweep, Variant};
use clreplay_engine::replay::Replayer;
use clreplay_engine::rules::Rules;
use clreplay_engine::verdict::{NothingToJudge, Status};
use clreplay_format::launch::sizes;
use std::path::PathBuf;

const RUNS: u32 = 10;

#[derive(clap::Args)]
#[command(mut_arg("repeat", |arg| arg.help(format!("Time N runs of each variant, after one that warms up [default: {RUNS}]"))))]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// Also try these local sizes: 64,16x8; `auto` is the driver's choice, and `all` the usual powers of two
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    sweep_local: Vec<Local>,
    /// Also try with these build options added; give it once for each variant
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    sweep_options: Vec<String>,
    /// Also try this file or folder, as --source takes it; give it once for each variant
    #[arg(long, value_name = "PATH")]
    sweep_source: Vec<PathBuf>,
    /// Write the results as JSON; - is standard output
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    json: Option<PathBuf>,
    /// Exit with 0 where variants are unchecked or unsupported, and none fails
    #[arg(long)]
    allow_unjudged: bool,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    conclude(args.json.clone().as_deref(), time(args))
}

fn time(args: Args) -> Result<(Status, serde_json::Value)> {
    let (mut config, input) = (args.replay.into_config()?, crate::open::open(&args.bundle)?);
    config.repeat = Some(config.repeat.unwrap_or(RUNS) + 1);
    Rules::of(&input)?;
    let sweep = Sweep {
        locals: args.sweep_local,
        options: args.sweep_options,
        sources: args.sweep_source,
    };
    for source in &sweep.sources {
        ensure!(
            source.exists(),
            "--sweep-source {}: there is no such file or folder",
            source.display()
        );
    }
    let mut entries = args.select.of(&input)?;
    entries.retain(|entry| !entry.id.build);
    let launches = entries
        .iter()
        .filter(|_| !sweep.locals.is_empty())
        .filter_map(|it| input.bundle.launch(it.id).ok());
    let dimensions = launches
        .map(|launch| launch.work.global.len())
        .max()
        .unwrap_or(3);
    if let Some(Local::Size(size)) = sweep.locals.iter().find(|local| !local.fits(dimensions)) {
        bail!(
            "--sweep-local {}: no selected launch has so many dimensions",
            sizes(size)
        );
    }
    if entries.is_empty() {
        bail!(NothingToJudge(format!(
            "{} holds a build, and no launch to time",
            input.name.display()
        )));
    }
    input
        .bundle
        .manifest
        .notes
        .iter()
        .for_each(|note| print_beside(&args.json, &format!("note: {}\n", ui::escape(note))));
    let (mut replayer, mut rankings) = (Replayer::new(config)?, Vec::new());
    for entry in entries {
        let ranking = bench::rank(&mut replayer, &input, entry, &sweep);
        print_beside(&args.json, &text::ranking(&ranking));
        rankings.push(ranking);
    }
    let judged = rankings
        .iter()
        .flat_map(|it| &it.variants)
        .filter(|it| !(args.allow_unjudged && it.is_excusable()));
    Ok((
        Status::worst(judged.map(Variant::status)),
        serde_json::json!({"launches": rankings}),
    ))
}

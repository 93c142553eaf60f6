//! `clreplay diagnose`

use super::flags::{self, Select};
use crate::diagnose::{self, markdown};
use crate::input::{self, Input};
use crate::replay::{Replayer, Subject};
use crate::status::{self, NothingToJudge};
use crate::ui;
use anyhow::{Result, ensure};
use clreplay_format::bundle::Entry;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// How often a launch is run in search of results that vary, unless `--repeat` says.
const RUNS: u32 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

/// Of several launches, the first of each kernel that fails; if none does, the first of each kernel.
fn suspects<'a>(replayer: &mut Replayer, input: &Input, mut entries: Vec<Entry<'a>>) -> Vec<Entry<'a>> {
    let selected = entries.len();
    if selected == 1 {
        return entries;
    }
    let (bar, mut seen) = (ui::progress("replaying", selected as u64, false), HashSet::new());
    let mut failing = entries.clone();
    failing.retain(|&entry| {
        bar.inc(1);
        let key = (entry.program, entry.kernel);
        !seen.contains(&key)
            && replayer.replay(input, entry).outcome.verdict.status() != status::PASSED
            && seen.insert(key)
    });
    drop(bar);
    entries.retain(|entry| seen.insert((entry.program, entry.kernel)));
    let (chosen, which) = if failing.is_empty() { (entries, "launch") } else { (failing, "launch that does not pass") };
    ui::say(format_args!("taking {} of {selected} launches, each kernel's first {which}; -n chooses", chosen.len()));
    chosen
}

/// The `clreplay run` that replays the subject as this replayer does, on a machine that has the bundle beside it.
fn reproduction(replayer: &Replayer, bundle: &Path, subject: &Subject) -> String {
    let (config, launch, runner) = (&replayer.config, &subject.launch, &replayer.runner);
    let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
    let device = &runner.devices()[subject.device].device;
    let device = [&device.platform, &device.name].into_iter().find(|it| runner.find(it).ok() == Some(subject.device));
    let flags = [
        ("-n", Some(launch.number.to_string())),
        ("-p", (launch.process > 0).then(|| launch.process.to_string())),
        ("--device", Some(device.cloned().unwrap_or(subject.device.to_string()))),
        ("--source", config.edits.source.as_deref().map(name)),
        ("--options", config.edits.options.clone()),
        ("--add-options", config.edits.add_options.clone()),
        ("--ulp", config.tolerance.ulp.map(|it| it.to_string())),
        ("--abs", config.tolerance.abs.map(|it| it.to_string())),
        ("--rel", config.tolerance.rel.map(|it| it.to_string())),
    ];
    let mut words = vec!["clreplay".into(), "run".into(), name(bundle)];
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    words.extend(config.types.iter().flat_map(|rule| rule.origin.splitn(2, ' ')).map(String::from));
    words.extend(config.edits.trust_options.then(|| "--trust-options".into()));
    ui::command_line(&words)
}

pub fn run(args: Args) -> Result<u8> {
    let input = input::open(&args.bundle)?;
    let entries = input.select(&args.select.into_selection())?;
    ensure!(!input.bundle.manifest.hashes_only, NothingToJudge("the bundle holds hashes only, and cannot run".into()));
    let mut replayer = Replayer::new(args.replay.into_config()?)?;
    // The choice of launches needs one run of each.
    let runs = replayer.config.repeat.take().unwrap_or(RUNS).max(2);
    let mut statuses = Vec::new();
    for entry in suspects(&mut replayer, &input, entries) {
        let subject = replayer.load(&input, entry.id)?;
        let evidence = diagnose::examine(&mut replayer, &input, &subject, runs)?;
        let report = markdown::report(&evidence, &reproduction(&replayer, &input.name, &subject));
        ui::out(format_args!("{}{report}", if statuses.is_empty() { "" } else { "\n" }));
        statuses.push(evidence.status());
    }
    Ok(status::worst(statuses))
}

//! `clreplay diagnose`

use super::cautions;
use super::flags::{self, Select};
use crate::report::diagnosis as markdown;
use crate::ui;
use anyhow::Result;
use clreplay_engine::diagnose::{self, Evidence};
use clreplay_engine::input::Input;
use clreplay_engine::old::{Replayer, Subject};
use clreplay_engine::verdict::Status;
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
    replay: flags::Run,
    /// Run the launch N times in search of results that vary
    #[arg(long, value_name = "N", default_value_t = RUNS, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    repeat: u32,
    #[command(flatten)]
    select: Select,
}

/// Of several launches, the first of each kernel that fails; if none does, the first of each kernel. One that is
/// damaged is reported, and does not stand for its kernel.
fn suspects<'a>(
    replayer: &mut Replayer,
    input: &Input,
    mut entries: Vec<Entry<'a>>,
    statuses: &mut Vec<Status>,
) -> Vec<Entry<'a>> {
    let selected = entries.len();
    if selected == 1 {
        return entries;
    }
    let (bar, mut seen) = (
        ui::progress("replaying", selected as u64, false),
        HashSet::new(),
    );
    let mut failing = Vec::new();
    entries.retain(|&entry| {
        bar.inc(1);
        let key = (entry.program, entry.kernel);
        if seen.contains(&key) {
            return false;
        }
        let outcome = replayer.replay(input, entry).outcome;
        match outcome.verdict.status() {
            Status::Passed => return true,
            Status::BadInput => {
                bar.suspend(|| {
                    ui::error(format_args!(
                        "{}: {}",
                        entry.id,
                        outcome.reason.unwrap_or_default()
                    ))
                });
                statuses.push(Status::BadInput);
            }
            _ => failing.extend(seen.insert(key).then_some(entry)),
        }
        false
    });
    drop(bar);
    entries.retain(|entry| seen.insert((entry.program, entry.kernel)));
    let (chosen, which) = if failing.is_empty() {
        (entries, "launch")
    } else {
        (failing, "launch that does not pass")
    };
    ui::say(format_args!(
        "taking {} of {selected} launches, each kernel's first {which}; -n chooses",
        chosen.len()
    ));
    chosen
}

/// The `clreplay run` that replays the subject as this replayer does, on a machine that has the bundle beside it.
fn reproduction(
    replayer: &Replayer,
    bundle: &Path,
    subject: &Subject,
    evidence: &Evidence,
    runs: u32,
) -> String {
    let (config, launch, runner) = (&replayer.config, &subject.launch, &replayer.runner);
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy()
            .into_owned()
    };
    let device = &runner.devices()[subject.device].device;
    let device = [&device.platform, &device.name]
        .into_iter()
        .find(|it| runner.find(it).ok() == Some(subject.device));
    let varies = evidence
        .repeats
        .as_ref()
        .is_some_and(|repeats| repeats.unlike > 0);
    let flags = [
        ("-n", Some(launch.number.to_string())),
        (
            "-p",
            (launch.process > 0).then(|| launch.process.to_string()),
        ),
        (
            "--device",
            Some(device.cloned().unwrap_or(subject.device.to_string())),
        ),
        ("--source", config.edits.source.as_deref().map(name)),
        ("--options", config.edits.options.clone()),
        ("--add-options", config.edits.add_options.clone()),
        (
            "--timeout",
            Some(config.timeout.as_secs_f64().to_string())
                .filter(|it| it != flags::DEFAULT_TIMEOUT),
        ),
        (
            "--repeat",
            (varies || runs != RUNS).then(|| runs.to_string()),
        ),
        ("--ulp", config.tolerance.ulp.map(|it| it.to_string())),
        ("--abs", config.tolerance.abs.map(|it| it.to_string())),
        ("--rel", config.tolerance.rel.map(|it| it.to_string())),
    ];
    let mut words = vec!["clreplay".into(), "run".into(), name(bundle)];
    words.extend(
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.into(), value?]))
            .flatten(),
    );
    words.extend(
        config
            .types
            .iter()
            .flat_map(|rule| ["--type", rule.type_flag_value().unwrap_or_default()])
            .map(String::from),
    );
    words.extend(config.edits.trust_options.then(|| "--trust-options".into()));
    ui::command_line(&words)
}

pub fn run(args: Args) -> Result<Status> {
    let input = crate::open::open(&args.bundle)?;
    let entries = args.select.of(&input)?;
    let mut statuses = vec![cautions::of_capture(&input, &args.select.into_selection())?];
    let mut replayer = Replayer::new(args.replay.into_config()?)?;
    cautions::of_rules_old(&mut replayer, &input)?;
    let mut gap = "";
    for entry in suspects(&mut replayer, &input, entries, &mut statuses) {
        let examined = replayer.load(&input, entry.id).and_then(|subject| {
            let evidence = diagnose::examine(&mut replayer, &input, &subject, args.repeat)?;
            let command = reproduction(&replayer, &input.name, &subject, &evidence, args.repeat);
            ui::out(format_args!(
                "{}{}",
                std::mem::replace(&mut gap, "\n"),
                markdown::report(&evidence, &command)
            ));
            Ok(evidence.status())
        });
        let report = |error: &anyhow::Error| ui::error(format_args!("{}: {error:#}", entry.id));
        statuses.push(examined.inspect_err(report).unwrap_or(Status::BadInput));
    }
    Ok(Status::worst(statuses))
}

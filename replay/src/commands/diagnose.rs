//! `clreplay diagnose`: examines launches, and prints a report on each that can go in an issue.

use super::cautions;
use super::flags::{self, Select, Typing};
use crate::report::diagnosis;
use crate::{open, ui};
use anyhow::Result;
use clreplay_engine::internal::cancel::Cancel;
use clreplay_engine::internal::diagnose::{self, Evidence, Experiment, Suspects};
use clreplay_engine::{Input, Options, Outcome, Prepared, Replayer, Status};
use clreplay_format::bundle::IndexEntry;
use std::path::{Path, PathBuf};

/// How often a launch is run in search of results that vary, unless `--repeat` says.
const DEFAULT_RUNS: u32 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    #[command(flatten)]
    replay: flags::Run,
    /// Run the launch N times in search of results that vary
    #[arg(
        long,
        value_name = "N",
        default_value_t = DEFAULT_RUNS,
        value_parser = clap::value_parser!(u32).range(2..=flags::MAX_RUNS)
    )]
    repeat: u32,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let options = args.replay.into_options()?;
    let chosen = args.select.choose(&input, Typing::Compiled(&options))?;
    let entries = chosen.entries;
    let status = cautions::of_capture(&input, &chosen.selection)?;
    let status = status.max(cautions::of_source(&input, &entries, &options));
    let mut replayer = open::replayer(&options)?;
    cautions::of_rules(&mut replayer, &input, &options)?;

    let mut diagnosis = Diagnosis {
        replayer,
        input: &input,
        options,
        runs: args.repeat,
        status,
    };
    let mut separator = "";
    for entry in diagnosis.choose(entries)? {
        match diagnosis.examine(entry) {
            Ok(report) => {
                ui::out(format_args!("{separator}{report}"));
                separator = "\n";
            }
            Err(error) => {
                ui::error(format_args!("{}: {error:#}", entry.id));
                diagnosis.status = Status::BadInput;
            }
        }
    }
    Ok(diagnosis.status)
}

/// The command's work on one bundle. It has nothing to save on Ctrl-C, so nothing is cancelled.
struct Diagnosis<'a> {
    replayer: Replayer,
    input: &'a Input,
    options: Options,
    runs: u32,
    /// The worst status so far.
    status: Status,
}

impl<'a> Diagnosis<'a> {
    /// Returns those of the selected launches that are to be examined, and says why.
    fn choose(&mut self, selected: Vec<IndexEntry<'a>>) -> Result<Vec<IndexEntry<'a>>> {
        if selected.len() == 1 {
            return Ok(selected);
        }
        let bar = ui::item_progress("replaying", selected.len());
        let suspects = Suspects::choose(
            &mut self.replayer,
            self.input,
            &selected,
            &self.options,
            &Cancel::default(),
            |entry, outcome| {
                bar.inc(1);
                if let Some(outcome) = outcome
                    && outcome.verdict.status() == Status::BadInput
                {
                    bar.suspend(|| report_bad_input(entry, outcome));
                    self.status = Status::BadInput;
                }
            },
        )?;
        drop(bar);

        let (chosen, which) = match suspects {
            Suspects::NotPassing(chosen) => (chosen, "launch that does not pass"),
            Suspects::Passing(chosen) => (chosen, "launch"),
        };
        ui::say(format_args!(
            "taking {} of {} launches, each kernel's first {which}; -n chooses",
            chosen.len(),
            selected.len()
        ));
        Ok(chosen)
    }

    /// Runs the experiments on one launch, and returns the report.
    fn examine(&mut self, entry: IndexEntry) -> Result<String> {
        let prepared = self.replayer.prepare(self.input, entry.id, &self.options)?;
        let experiments = Experiment::most_with(&self.replayer);
        let bar = ui::item_progress("diagnosing", experiments);
        let evidence = diagnose::examine(
            &mut self.replayer,
            &prepared,
            self.runs,
            &Cancel::default(),
            |experiment| {
                bar.inc(1);
                bar.set_message(ui::escape(experiment));
            },
        )?;
        self.status = self.status.max(evidence.status());
        let command = self.command_to_reproduce(&prepared, &evidence);
        Ok(diagnosis::markdown(&evidence, &command))
    }

    /// Returns the `clreplay run` that repeats the replay, for someone who has the bundle and any
    /// edited source in their working directory.
    fn command_to_reproduce(&self, prepared: &Prepared, evidence: &Evidence) -> String {
        let Options {
            edits,
            tolerance,
            timeout,
            types,
            ..
        } = &self.options;
        let launch = &prepared.launch;
        let mut line = CommandLine::run(&self.input.name);
        line.add("-n", launch.number);
        if launch.process > 0 {
            line.add("-p", launch.process);
        }
        line.add("--device", self.name_of_device(prepared.device));
        line.add_if_set("--source", edits.source.as_deref().map(file_name));
        line.add_if_set("--options", edits.options.as_ref());
        line.add_if_set("--add-options", edits.add_options.as_ref());
        if *timeout != Options::DEFAULT_TIMEOUT {
            line.add("--timeout", timeout.as_secs_f64());
        }
        if evidence.results_vary() || self.runs != DEFAULT_RUNS {
            line.add("--repeat", self.runs);
        }
        for (name, limit) in tolerance.written_limits() {
            line.add(&format!("--{}", name.replace('_', "-")), limit);
        }
        for typed in types.iter().filter_map(|rule| rule.type_flag_value()) {
            line.add("--type", typed);
        }
        if edits.trust_options {
            line.words.push("--trust-options".into());
        }
        ui::command_line(&line.words)
    }

    /// Returns a value for `--device`. Of those that choose the device here, it is the likeliest to
    /// work on another machine.
    fn name_of_device(&self, index: usize) -> String {
        let device = &self.replayer.devices()[index].device;
        for name in [&device.platform, &device.name] {
            if self.replayer.find_device(name).ok() == Some(index) {
                return name.clone();
            }
        }
        index.to_string()
    }
}

/// Says why a launch is passed over: it is damaged, or the options cannot apply to it.
pub(super) fn report_bad_input(entry: IndexEntry, outcome: &Outcome) {
    let reason = outcome.reason.as_ref().map(ToString::to_string);
    ui::error(format_args!("{}: {}", entry.id, reason.unwrap_or_default()));
}

/// The words of a command, before they are quoted for a shell.
struct CommandLine {
    words: Vec<String>,
}

impl CommandLine {
    fn run(bundle: &Path) -> CommandLine {
        CommandLine {
            words: vec!["clreplay".into(), "run".into(), file_name(bundle)],
        }
    }

    fn add(&mut self, flag: &str, value: impl ToString) {
        self.words.push(flag.into());
        self.words.push(value.to_string());
    }

    fn add_if_set(&mut self, flag: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(flag, value);
        }
    }
}

/// Returns the last part of a path. The folders are private, and would not exist elsewhere.
fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().into_owned()
}

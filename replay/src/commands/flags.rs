//! Flags that several commands share.

use crate::ui;
use anyhow::{Result, ensure};
use clreplay_engine::compare::Tolerance;
use clreplay_engine::input::Input;
use clreplay_engine::replay::{Config, Edits, dump};
use clreplay_engine::rules::Rule;
use clreplay_format::bundle::Entry;
use clreplay_format::select::{Glob, Numbers, Selection};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Selecting launches")]
pub struct Select {
    /// Launch numbers, counted from 0 in each process: 7, 10-19, 50- or a list of them
    #[arg(short = 'n', long = "launch", value_name = "N", value_delimiter = ',')]
    numbers: Vec<Numbers>,
    /// Kernels whose name matches, such as 'blur_*'
    #[arg(short, long = "kernel", value_name = "GLOB", value_delimiter = ',')]
    kernels: Vec<Glob>,
    /// Only the first launch of each kernel of each program
    #[arg(long)]
    unique: bool,
    /// Pass over the first N launches that match
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// Take at most N launches that match
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Processes, counted from 0 as they first build a program
    #[arg(short, long = "process", value_name = "N", value_delimiter = ',')]
    processes: Vec<Numbers>,
    /// MPI ranks
    #[arg(long = "rank", value_name = "N", value_delimiter = ',')]
    ranks: Vec<Numbers>,
}

impl Select {
    pub fn into_selection(self) -> Selection {
        Selection {
            processes: Numbers::union(&self.processes),
            ranks: Numbers::union(&self.ranks),
            numbers: Numbers::union(&self.numbers),
            kernels: self.kernels,
            unique: self.unique,
            skip: self.skip.unwrap_or(0),
            count: self.count,
        }
    }

    /// The selected launches of one bundle, of which there must be some.
    pub fn of<'a>(&self, input: &'a Input) -> Result<Vec<Entry<'a>>> {
        let (entries, mut unmatched) =
            (input.select(&self.clone().into_selection())?, self.parts());
        unmatched.strike(input);
        unmatched.warnings().for_each(ui::warn);
        Ok(entries)
    }

    pub fn parts(&self) -> Unmatched {
        let (all, one) = (Selection::default, |numbers: &Numbers| {
            Some(numbers.clone())
        });
        let numbers = self.numbers.iter().map(|it| {
            (
                format!("-n {it}"),
                Selection {
                    numbers: one(it),
                    ..all()
                },
            )
        });
        let kernels = self.kernels.iter().map(|it| {
            (
                format!("-k {it}"),
                Selection {
                    kernels: vec![it.clone()],
                    ..all()
                },
            )
        });
        let processes = self.processes.iter().map(|it| {
            (
                format!("-p {it}"),
                Selection {
                    processes: one(it),
                    ..all()
                },
            )
        });
        let ranks = self.ranks.iter().map(|it| {
            (
                format!("--rank {it}"),
                Selection {
                    ranks: one(it),
                    ..all()
                },
            )
        });
        Unmatched(
            numbers
                .chain(kernels)
                .chain(processes)
                .chain(ranks)
                .collect(),
        )
    }
}

/// The numbers, ranges and patterns of a selection that no launch has matched so far. The others would hide a typo.
pub struct Unmatched(Vec<(String, Selection)>);

impl Unmatched {
    pub fn strike(&mut self, input: &Input) {
        let manifest = &input.bundle.manifest;
        let entries = if self.0.is_empty() {
            Vec::new()
        } else {
            manifest.entries()
        };
        self.0.retain(|(_, part)| {
            !entries.iter().any(|Entry { id, kernel, .. }| {
                part.takes_number(id.number)
                    && part.takes_kernel(kernel)
                    && part.takes_process(id.process, manifest.rank(id.process))
            })
        });
    }

    pub fn warnings(self) -> impl Iterator<Item = String> {
        self.0
            .into_iter()
            .map(|(flag, _)| format!("{flag} matches no launch"))
    }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let parsed = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e9).contains(seconds));
    parsed
        .map(Duration::from_secs_f64)
        .ok_or(format!("`{text}` is not a positive number of seconds"))
}

fn limit(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|limit| (0.0..f64::INFINITY).contains(limit))
        .ok_or(format!("`{text}` is not a finite number, 0 or above"))
}

pub const DEFAULT_TIMEOUT: &str = "60";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Running and comparing")]
pub struct Build {
    /// An index from `clreplay devices`, or part of a name [default: the capture's device, or else the best]
    #[arg(short, long)]
    device: Option<String>,
    /// Build this file in place of the recorded source, or find the source and its headers in this folder
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// Build with these options in place of the recorded ones; the bundle's headers are still found
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<String>,
    /// Build with these options as well
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    add_options: Option<String>,
    /// Pass on recorded build options that could load a plug-in or write a file
    #[arg(long)]
    trust_options: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    types: Types,
}

#[derive(Clone, clap::Args)]
pub struct Run {
    #[command(flatten)]
    build: Build,
    /// How long a kernel may run
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds)]
    timeout: Duration,
}

#[derive(Clone, clap::Args)]
pub struct Replay {
    #[command(flatten)]
    run: Run,
    /// Run each launch N times from the same inputs, and say if it disagrees with itself
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeat: Option<u32>,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// Accept floats within N units in the last place
    #[arg(long, value_name = "N")]
    ulp: Option<u64>,
    /// Accept floats within X of the expected value
    #[arg(long, value_name = "X", value_parser = limit)]
    abs: Option<f64>,
    /// Accept floats within X times the expected value
    #[arg(long, value_name = "X", value_parser = limit)]
    rel: Option<f64>,
}

impl Limits {
    pub fn into_tolerance(self) -> Tolerance {
        Tolerance {
            ulp: self.ulp,
            abs: self.abs,
            rel: self.rel,
        }
    }
}

#[derive(Clone, clap::Args)]
pub struct Types {
    /// The element type of an argument, given by name or index: out=float4
    #[arg(long = "type", value_name = "ARG=TYPE", value_parser = Rule::stating_type)]
    pub stated: Vec<Rule>,
}

#[derive(Clone, Copy, clap::Args)]
pub struct DumpFormats {
    /// With --dump, also write typed NumPy arrays
    #[arg(long, requires = "dump")]
    npy: bool,
    /// With --dump, also write images as PNG
    #[arg(long, requires = "dump")]
    png: bool,
}

impl DumpFormats {
    pub fn into_formats(self) -> dump::Formats {
        dump::Formats {
            npy: self.npy,
            png: self.png,
        }
    }
}

impl Replay {
    pub fn into_config(self) -> Result<Config> {
        Ok(Config {
            repeat: self.repeat,
            ..self.run.into_config()?
        })
    }
}

impl Run {
    pub fn into_config(self) -> Result<Config> {
        Ok(Config {
            timeout: self.timeout,
            ..self.build.into_config()?
        })
    }
}

impl Build {
    pub fn into_config(self) -> Result<Config> {
        let Build {
            device,
            source,
            options,
            add_options,
            trust_options,
            limits,
            types,
        } = self;
        if let Some(source) = &source {
            ensure!(
                source.exists(),
                "--source {}: there is no such file or folder",
                source.display()
            );
        }
        Ok(Config {
            device,
            edits: Edits {
                source,
                options,
                add_options,
                trust_options,
            },
            tolerance: limits.into_tolerance(),
            types: types.stated,
            timeout: seconds(DEFAULT_TIMEOUT).map_err(anyhow::Error::msg)?,
            repeat: None,
        })
    }
}

//! Flags that several commands share.

use crate::compare::Tolerance;
use crate::replay::{Config, Edits, dump};
use crate::rules::Rule;
use anyhow::{Context, Result, ensure};
use clreplay_format::select::{Glob, Numbers, Selection};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Selecting launches")]
pub struct Select {
    /// Launch numbers, counted from 0 in each process: 7, 10-19, 50- or a list of them
    #[arg(short = 'n', long = "launch", value_name = "N")]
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
    #[arg(short, long = "process", value_name = "N")]
    processes: Vec<Numbers>,
    /// MPI ranks
    #[arg(long = "rank", value_name = "N")]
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
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let parsed = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
    parsed.map(Duration::from_secs_f64).ok_or(format!("`{text}` is not a positive number of seconds"))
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
        Tolerance { ulp: self.ulp, abs: self.abs, rel: self.rel }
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
        dump::Formats { npy: self.npy, png: self.png }
    }
}

impl Replay {
    pub fn into_config(self) -> Result<Config> {
        Ok(Config { repeat: self.repeat, ..self.run.into_config()? })
    }
}

impl Run {
    pub fn into_config(self) -> Result<Config> {
        Ok(Config { timeout: self.timeout, ..self.build.into_config()? })
    }
}

impl Build {
    pub fn into_config(self) -> Result<Config> {
        let Build { device, source, options, add_options, trust_options, limits, types } = self;
        if let Some(source) = &source {
            ensure!(source.exists(), "--source {}: there is no such file or folder", source.display());
        }
        Ok(Config {
            device,
            edits: Edits { source, options, add_options, trust_options },
            tolerance: limits.into_tolerance(),
            types: types.stated,
            timeout: seconds(DEFAULT_TIMEOUT).map_err(anyhow::Error::msg)?,
            repeat: None,
        })
    }
}

/// Writes a report to a file, whose folder is made if need be, or to standard output for `-`.
pub fn write_report(path: &Path, text: &str) -> Result<()> {
    if path == Path::new("-") {
        crate::ui::out(text);
        return Ok(());
    }
    let text = format!("{text}\n");
    // A link, a pipe or a device is written through, since a rename would replace it.
    let written = match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        true => std::fs::write(path, text),
        false => clreplay_format::bundle::write_atomically(path, text.as_bytes()),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Prints text for people, which makes way for a report on standard output.
pub fn print_beside<'a>(reports: impl IntoIterator<Item = &'a PathBuf>, text: &str) {
    let _ = match reports.into_iter().any(|path| path == Path::new("-")) {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_report(path, &serde_json::to_string_pretty(value)?)
}

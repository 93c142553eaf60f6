//! Runs a launch on Oclgrind, and reads its complaints. It need not be registered as a driver.

use crate::input::Input;
use crate::old::{Replayer, Subject};
use crate::verdict::Verdict;
use crate::worker::{Failure, Runner};
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

const LIBRARY: &str = "liboclgrind-rt-icd.so";
/// It interprets, so beyond this many work-items only the first and last group are run.
const ITEMS: u64 = 1 << 18;
/// Looking for races takes about a hundred times the launch's memory.
const RACE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Complaint {
    Write,
    Read,
    Race,
    Uninitialized,
    /// Such as a barrier that some work-items miss, or a misaligned access.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coverage {
    pub all_groups: bool,
    pub races: bool,
    pub uninitialized: bool,
}

impl Coverage {
    /// As much as can be afforded.
    pub fn of(launch: &Launch) -> Coverage {
        Coverage {
            all_groups: launch.work.global.iter().product::<u64>() <= ITEMS,
            races: launch.allocations.iter().map(|it| it.size).sum::<u64>() <= RACE_BYTES,
            uninitialized: false,
        }
    }
}

pub struct Simulated {
    pub coverage: Coverage,
    /// The first message of each kind. There may be some even if the run did not end.
    pub complaints: BTreeMap<Complaint, String>,
    pub after: Result<Vec<Contents>, Failure>,
}

impl Simulated {
    pub fn kinds(&self) -> BTreeSet<Complaint> {
        self.complaints.keys().copied().collect()
    }
}

pub struct Oclgrind {
    library: PathBuf,
    vendors: tempfile::TempDir,
    /// It reads its settings once, so each has a worker.
    runners: BTreeMap<Coverage, Runner>,
}

/// Each message is a line, followed by indented ones that say where.
fn parse(output: &str) -> BTreeMap<Complaint, String> {
    let (lines, mut complaints) = (output.lines().collect::<Vec<_>>(), BTreeMap::new());
    for (at, head) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('\t'))
    {
        let details: Vec<_> = lines[at + 1..]
            .iter()
            .copied()
            .take_while(|line| line.starts_with('\t'))
            .collect();
        let kind = match head {
            _ if !details.iter().any(|line| line.starts_with("\tKernel:")) => continue,
            _ if head.starts_with("Invalid write of size") => Complaint::Write,
            _ if head.starts_with("Invalid read of size") => Complaint::Read,
            _ if head.contains("data race") => Complaint::Race,
            _ if head.to_lowercase().contains("uninitialized") => Complaint::Uninitialized,
            _ if head.contains("FATAL ERROR")
                || lines[at.saturating_sub(1)].contains("FATAL ERROR") =>
            {
                continue;
            }
            _ => Complaint::Other,
        };
        complaints
            .entry(kind)
            .or_insert_with(|| format!("{head}\n{}", details.join("\n")));
    }
    complaints
}

impl Oclgrind {
    /// `None` if the `oclgrind` command is not on the `PATH`, with its library beside it.
    pub fn find() -> Option<Oclgrind> {
        let path = std::env::var_os("PATH")?;
        let commands = std::env::split_paths(&path)
            .filter_map(|folder| folder.join("oclgrind").canonicalize().ok());
        let beside = |command: PathBuf| {
            let prefix = command.parent().and_then(Path::parent)?;
            let places = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"]
                .map(|it| prefix.join(it).join(LIBRARY));
            places.into_iter().find(|library| library.exists())
        };
        let library = commands.filter_map(beside).next()?;
        let vendors = tempfile::Builder::new()
            .prefix("clreplay-")
            .tempdir()
            .ok()?;
        std::fs::write(
            vendors.path().join("oclgrind.icd"),
            library.as_os_str().as_encoded_bytes(),
        )
        .ok()?;
        Some(Oclgrind {
            library,
            vendors,
            runners: BTreeMap::new(),
        })
    }

    fn start(&self, coverage: Coverage, timeout: Duration) -> anyhow::Result<Runner> {
        let switch = |on: bool| if on { "1" } else { "0" };
        let settings = [
            ("QUICK", switch(!coverage.all_groups)),
            ("DATA_RACES", switch(coverage.races)),
            ("UNINITIALIZED", switch(coverage.uninitialized)),
            ("INTERACTIVE", "0"),
            ("MAX_ERRORS", "100"),
            ("GLOBAL_MEM_SIZE", "4294967295"),
            ("CONSTANT_MEM_SIZE", "134217728"),
            ("LOCAL_MEM_SIZE", "4194304"),
            ("MAX_WGSIZE", "8192"),
        ];
        let mut environment: Vec<(String, OsString)> = settings
            .into_iter()
            .map(|(name, value)| (format!("OCLGRIND_{name}"), value.into()))
            .collect();
        environment.push((
            "OCL_ICD_VENDORS".into(),
            self.vendors.path().join("").into(),
        ));
        environment.push(("OCL_ICD_FILENAMES".into(), self.library.clone().into()));
        Runner::start(timeout, environment)
    }

    pub fn run(
        &mut self,
        replayer: &mut Replayer,
        input: &Input,
        subject: &Subject,
        coverage: Coverage,
    ) -> Simulated {
        let mut output = String::new();
        let mut simulate = || {
            let unusable =
                |error: anyhow::Error| Failure::new(Verdict::Unsupported, format!("{error:#}"));
            let mut runner = match self.runners.remove(&coverage) {
                Some(runner) => runner,
                None => self
                    .start(coverage, replayer.runner.timeout)
                    .map_err(unusable)?,
            };
            let device = runner.find("oclgrind").map_err(unusable)?;
            runner.timeout = replayer.runner.timeout;
            // The replayer has the chunks, so it borrows this worker.
            std::mem::swap(&mut replayer.runner, &mut runner);
            let ran = replayer.run(
                input,
                &Subject {
                    device,
                    ..subject.clone()
                },
            );
            std::mem::swap(&mut replayer.runner, &mut runner);
            output = runner.take_output();
            self.runners.insert(coverage, runner);
            match output.split_once("OCLGRIND FATAL ERROR") {
                Some((_, rest)) => {
                    let cause = rest.lines().nth(1).unwrap_or_default().trim();
                    Err(Failure::new(
                        Verdict::Unsupported,
                        format!("it cannot simulate this kernel: {cause}"),
                    ))
                }
                None => ran.map(|ran| ran.after),
            }
        };
        let after = simulate();
        Simulated {
            coverage,
            complaints: parse(&output),
            after,
        }
    }
}

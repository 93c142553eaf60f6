//! Replays one launch, and reaches its verdict.

mod judge;
mod outcome;
pub use crate::build::{edit, policy, project};
pub use crate::dump;

pub use edit::Edits;
pub use outcome::Outcome;

use crate::compare::{self, Check, Difference, Side, Tolerance};
use crate::input::Input;
use crate::memory::Chunks;
use crate::rules::{Rule, Rules};
use crate::verdict::Verdict;
use crate::worker::{Failure, Job, Ran, Runner};
use anyhow::{Context, Result};
use clreplay_format::signature::{self, Signature};
use edit::Origin;

use clreplay_format::launch::{Launch, LaunchId, Value};
use clreplay_format::memory::Contents;
use clreplay_format::program::Program;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub const UNKNOWN_VARIABLES: &str = "its program has program-scope variables, which a launch that is not in the bundle may have set; capture the earlier launches too";

/// How launches are to be run and judged.
#[derive(Clone, Default)]
pub struct Config {
    pub device: Option<String>,
    pub timeout: Duration,
    pub edits: Edits,
    pub tolerance: Tolerance,
    /// The types that the user stated.
    pub types: Vec<Rule>,
    /// How often `replay` runs each launch; once by default.
    pub repeat: Option<u32>,
}

/// A launch, and the program that it is to run with.
#[derive(Clone)]
pub struct Subject {
    pub launch: Launch,
    pub program: Arc<Program>,
    pub recorded: Arc<Program>,
    /// An index into the runner's devices.
    pub device: usize,
}

/// A replay's outcome, and what is needed to look at its memory.
pub struct Replayed {
    pub outcome: Outcome,
    pub subject: Option<Subject>,
    /// If the kernel ran to its end. Read it through [`Replayer::chunks`], before the next replay.
    pub after: Option<Vec<Contents>>,
}

#[derive(Clone)]
struct Prepared {
    recorded: Arc<Program>,
    program: Arc<Program>,
    origin: Origin,
}

pub struct Replayer {
    pub runner: Runner,
    pub config: Config,
    /// By bundle, key and edits.
    programs: HashMap<(PathBuf, String, Edits), Prepared>,
    project: Option<project::Project>,
    rules: Rules,
    rules_from: PathBuf,
    /// For programs with program-scope variables: the launch that the worker ran last, in which of its lives.
    variables: HashMap<(usize, String), (PathBuf, LaunchId, u64)>,
    scratch: tempfile::TempDir,
}

impl Replayer {
    pub fn new(config: Config) -> Result<Replayer> {
        let runner = Runner::start(config.timeout, Vec::new())?;
        Replayer::with_runner(config, runner)
    }

    pub fn with_runner(config: Config, runner: Runner) -> Result<Replayer> {
        config
            .device
            .as_deref()
            .map(|wanted| runner.find(wanted))
            .transpose()?;
        let scratch = tempfile::Builder::new()
            .prefix("clreplay-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        let (programs, project, rules, rules_from, variables) = Default::default();
        Ok(Replayer {
            runner,
            config,
            programs,
            project,
            rules,
            rules_from,
            variables,
            scratch,
        })
    }

    /// The bundle's chunks, and those that runs have made.
    pub fn chunks<'a>(&'a self, input: &'a Input) -> Chunks<'a> {
        Chunks {
            bundle: &input.bundle,
            scratch: Some(self.scratch.path()),
        }
    }

    /// Deletes the chunks that runs have made.
    pub fn clear_scratch(&self) {
        self.keep_in_scratch(&[]);
    }

    fn keep_in_scratch(&self, states: &[&[Contents]]) {
        let kept: HashSet<_> = states
            .iter()
            .copied()
            .flatten()
            .flatten()
            .flatten()
            .map(ToString::to_string)
            .collect();
        let files = std::fs::read_dir(self.scratch.path())
            .into_iter()
            .flatten()
            .flatten();
        let unused = files.filter(|file| !kept.contains(&*file.file_name().to_string_lossy()));
        unused.for_each(|file| drop(std::fs::remove_file(file.path())));
    }

    /// Reads a launch, and applies the configuration to it. Its bundle's rules hold until the next call.
    pub fn load(&mut self, input: &Input, id: LaunchId) -> Result<Subject> {
        Ok(self.load_with_origin(input, id)?.0)
    }

    fn load_with_origin(&mut self, input: &Input, id: LaunchId) -> Result<(Subject, Origin)> {
        if self.rules_from != input.name {
            (self.rules, self.rules_from) = (Rules::of(input)?, input.name.clone());
        }
        let (launch, edits) = (input.bundle.launch(id)?, &self.config.edits);
        let kernel = if edits.source.is_some() {
            &launch.kernel
        } else {
            ""
        };
        let key = (
            input.name.clone(),
            format!("{}/{kernel}", launch.program),
            edits.clone(),
        );
        if !self.programs.contains_key(&key) {
            if self.programs.len() >= 256 {
                self.programs.clear();
            }
            let recorded = Arc::new(input.bundle.program(&launch.program)?);
            let (program, origin) =
                edits.apply_with_origin(&recorded, &launch.kernel, &mut self.project)?;
            self.programs.insert(
                key.clone(),
                Prepared {
                    recorded,
                    program,
                    origin,
                },
            );
        }
        let Prepared {
            recorded,
            program,
            origin,
        } = self.programs[&key].clone();
        let device = self
            .config
            .device
            .as_deref()
            .map_or(Ok(self.runner.choose(&launch.device)), |wanted| {
                self.runner.find(wanted)
            })?;
        Ok((
            Subject {
                launch,
                program,
                recorded,
                device,
            },
            origin,
        ))
    }

    /// Runs a launch once, from its recorded inputs. Its `notes` include any doubt about program-scope variables.
    pub fn run(&mut self, input: &Input, subject: &Subject) -> Result<Ran, Failure> {
        let Subject {
            launch,
            program,
            device,
            ..
        } = subject;
        if !launch.gaps.is_empty() {
            return Err(Failure::new(
                Verdict::Unsupported,
                format!(
                    "the capture has a gap: {}",
                    clreplay_format::text::join(launch.gaps.iter(), "; ")
                ),
            ));
        }
        if input.bundle.manifest.hashes_only {
            return Err(Failure::nothing_runs(
                "the bundle holds hashes only, for `clreplay diff`; capture without --hashes-only",
            ));
        }
        let absolute = |path| std::path::absolute(path).map_err(anyhow::Error::from);
        let (bundle, scratch) = (
            absolute(input.bundle.path())?,
            absolute(self.scratch.path())?,
        );
        let job = |launch: Launch, keeps_variables| Job {
            chunks: crate::memory::Locations {
                bundle: bundle.clone(),
                scratch: vec![scratch.clone()],
            },
            device: *device,
            launch,
            keeps_variables,
        };
        if !program.variables {
            return self.runner.run(program, job(launch.clone(), false));
        }
        // The variables hold what the program's earlier launches left, so those run first.
        let key = (*device, program.fingerprint());
        let last = self
            .variables
            .remove(&key)
            .filter(|last| last.0 == bundle && last.2 == self.runner.generation)
            .map(|last| last.1);
        let (mut earlier, mut next) = (
            Vec::new(),
            launch.follows.map(|number| LaunchId {
                number,
                ..launch.id()
            }),
        );
        while let Some(id) = next.filter(|_| next != last)
            && let Some(found) = input
                .bundle
                .launch(id)
                .ok()
                .filter(|found| found.gaps.is_empty())
        {
            next = found.follows.map(|number| LaunchId { number, ..id });
            earlier.push(found);
        }
        let mut keeps_variables = next.is_some() && next == last;
        for launch in earlier.into_iter().rev() {
            let id = launch.id();
            let ran = self.runner.run(
                program,
                job(launch, std::mem::replace(&mut keeps_variables, true)),
            );
            ran.map_err(|failure| Failure {
                reason: format!(
                    "{id}, which sets its program-scope variables, failed: {}",
                    failure.reason
                ),
                ..failure
            })?;
        }
        let mut ran = self
            .runner
            .run(program, job(launch.clone(), keeps_variables))?;
        match next.is_some() && next != last {
            true => ran.notes.push(UNKNOWN_VARIABLES.into()),
            false => {
                _ = self
                    .variables
                    .insert(key, (bundle, launch.id(), self.runner.generation))
            }
        }
        Ok(ran)
    }

    /// Names and types for every argument, from the compiler where it will tell. The first call costs a build.
    pub fn signature(&mut self, subject: &Subject) -> Signature {
        let known = signature::without_device(&subject.launch, &subject.program);
        let is_told = |(parameter, value): (&signature::Parameter, &Value)| match value {
            Value::Buffer { .. } | Value::Pointer { .. } => {
                !parameter.name.is_empty() && parameter.element.is_some()
            }
            _ => !parameter.name.is_empty(),
        };
        let is_unedited = Arc::ptr_eq(&subject.program, &subject.recorded);
        if is_unedited
            && known
                .iter()
                .zip(subject.launch.arguments.iter().map(|it| &it.value))
                .all(is_told)
        {
            return known;
        }
        match self
            .runner
            .signature(subject.device, &subject.program, &subject.launch.kernel)
        {
            Some(told) if told.len() == known.len() => {
                signature::merge((*told).clone(), Some(&known))
            }
            _ => known,
        }
    }

    /// The name of each argument, and how it is to be compared.
    pub fn checks(&mut self, subject: &Subject) -> Vec<(String, Check)> {
        let signature = self.signature(subject);
        let rules = self
            .rules
            .with_flags(&self.config.types, self.config.tolerance);
        rules.checks(
            &subject.launch,
            &self.runner.devices()[subject.device].device,
            &signature,
        )
    }

    /// Whether the bundle has a launch and an argument that the rule is about, on whichever device.
    pub fn can_apply(&mut self, input: &Input, rule: &Rule) -> bool {
        let (entries, mut seen) = (input.bundle.manifest.entries(), HashSet::new());
        let mut selected = entries.iter().filter(|it| {
            rule.selects(it.kernel, it.id.number) && seen.insert((it.kernel, it.program))
        });
        selected.any(|entry| {
            // A launch that will not load is reported as such.
            let Some(Ok(subject)) = rule.argument.as_ref().map(|_| self.load(input, entry.id))
            else {
                return true;
            };
            rule.finds_argument(
                &subject.launch,
                &signature::without_device(&subject.launch, &subject.program),
            ) || rule.finds_argument(&subject.launch, &self.signature(&subject))
        })
    }

    /// How `actual` differs from `expected`; both are states of the subject's allocations.
    pub fn compare(
        &mut self,
        input: &Input,
        subject: &Subject,
        expected: &[Contents],
        actual: &[Contents],
    ) -> Result<Vec<Difference>> {
        if expected == actual {
            return Ok(Vec::new());
        }
        let (checks, chunks) = (self.checks(subject), self.chunks(input));
        compare::compare(
            &subject.launch,
            Side {
                chunks,
                contents: expected,
            },
            Side {
                chunks,
                contents: actual,
            },
            &checks,
        )
    }
}

/// What the launch left in its allocations when it was recorded.
pub fn reference(launch: &Launch) -> Option<Vec<Contents>> {
    launch
        .allocations
        .iter()
        .map(|allocation| allocation.after.clone())
        .collect::<Option<_>>()
        .filter(|_| launch.finished)
}

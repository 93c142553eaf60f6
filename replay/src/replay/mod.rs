//! Replays one launch, and reaches its verdict.

pub mod dump;
mod edit;
mod policy;

pub use edit::Edits;

use crate::chunks::Chunks;
use crate::compare::element::Element;
use crate::compare::{self, Check, Difference, Side, Tolerance};
use crate::device::{Failure, Job, Ran, Runner};
use crate::input::Input;
use crate::signature::{self, Signature};
use crate::status::Verdict;
use anyhow::{Context, Result, anyhow};
use clreplay_format::bundle::Entry;
use clreplay_format::launch::{Device, Launch, LaunchId, Value};
use clreplay_format::memory::Contents;
use clreplay_format::program::Program;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub const UNKNOWN_VARIABLES: &str = "its program has program-scope variables, which a launch that is not in the bundle may have set; capture the earlier launches too";
const RELOCATED: &str =
    "pointers were found by scanning for addresses, so a number that looks like one was changed too";

/// How launches are to be run and judged.
#[derive(Clone, Default)]
pub struct Config {
    pub device: Option<String>,
    pub timeout: Duration,
    pub edits: Edits,
    pub tolerance: Tolerance,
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

#[derive(Clone, Debug, serde::Serialize)]
pub struct Outcome {
    pub bundle: String,
    pub process: u32,
    pub number: u64,
    pub kernel: String,
    pub verdict: Verdict,
    /// Why, for every verdict but `identical`, `close` and `differs`.
    pub reason: Option<String>,
    pub captured_on: Option<Device>,
    pub device: Option<Device>,
    /// The kernel's time on the device.
    pub seconds: Option<f64>,
    pub differences: Vec<Difference>,
    pub notes: Vec<String>,
    /// The build log of a failed build, and whatever the kernel or the driver printed.
    pub log: String,
}

impl Outcome {
    fn new(input: &Input, entry: Entry) -> Outcome {
        let (differences, notes, log) = Default::default();
        let (bundle, LaunchId { process, number, .. }, kernel) =
            (input.name.to_string_lossy().into(), entry.id, entry.kernel.into());
        let (verdict, reason, captured_on, device, seconds) = (Verdict::Error, None, None, None, None);
        Outcome {
            bundle,
            process,
            number,
            kernel,
            verdict,
            reason,
            captured_on,
            device,
            seconds,
            differences,
            notes,
            log,
        }
    }

    fn fail(&mut self, failure: Failure) {
        (self.verdict, self.reason) = (failure.verdict, Some(failure.reason));
        if !failure.log.trim().is_empty() {
            // Compilers print a summary of the log as well.
            self.log = failure.log;
        }
    }
}

/// A replay's outcome, and what is needed to look at its memory.
pub struct Replayed {
    pub outcome: Outcome,
    pub subject: Option<Subject>,
    /// If the kernel ran to its end. Read it through [`Replayer::chunks`], before the next replay.
    pub after: Option<Vec<Contents>>,
}

pub struct Replayer {
    pub runner: Runner,
    pub config: Config,
    /// By bundle and key: the recorded program, and the edited one.
    programs: HashMap<(PathBuf, String), (Arc<Program>, Arc<Program>)>,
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
        config.device.as_deref().map(|wanted| runner.find(wanted)).transpose()?;
        let scratch =
            tempfile::Builder::new().prefix("clreplay-").tempdir().context("cannot make a temporary folder")?;
        Ok(Replayer { runner, config, programs: HashMap::new(), variables: HashMap::new(), scratch })
    }

    /// The bundle's chunks, and those that runs have made.
    pub fn chunks<'a>(&'a self, input: &'a Input) -> Chunks<'a> {
        Chunks { bundle: &input.bundle, scratch: Some(self.scratch.path()) }
    }

    /// Deletes the chunks that runs have made.
    pub fn clear_scratch(&self) {
        std::fs::read_dir(self.scratch.path())
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|file| drop(std::fs::remove_file(file.path())));
    }

    /// Reads a launch, and applies the configuration to it.
    pub fn load(&mut self, input: &Input, id: LaunchId) -> Result<Subject> {
        let launch = input.bundle.launch(id)?;
        let key = (
            input.name.clone(),
            format!("{}/{}", launch.program, if self.config.edits.source.is_some() { &launch.kernel } else { "" }),
        );
        if !self.programs.contains_key(&key) {
            if self.programs.len() >= 256 {
                self.programs.clear();
            }
            let recorded = Arc::new(input.bundle.program(&launch.program)?);
            self.programs.insert(key.clone(), (recorded.clone(), self.config.edits.apply(&recorded, &launch.kernel)?));
        }
        let (recorded, program) = self.programs[&key].clone();
        let device = self
            .config
            .device
            .as_deref()
            .map_or(Ok(self.runner.choose(&launch.device)), |wanted| self.runner.find(wanted))?;
        Ok(Subject { launch, program, recorded, device })
    }

    /// Runs a launch once, from its recorded inputs. Its `notes` include any doubt about program-scope variables.
    pub fn run(&mut self, input: &Input, subject: &Subject) -> Result<Ran, Failure> {
        let Subject { launch, program, device, .. } = subject;
        if !launch.gaps.is_empty() {
            return Err(Failure::new(
                Verdict::Unsupported,
                format!("the capture has a gap: {}", launch.gaps.join("; ")),
            ));
        }
        if input.bundle.manifest.hashes_only {
            return Err(Failure::new(
                Verdict::Unsupported,
                "the bundle holds hashes only, for `clreplay diff`; capture without --hashes-only",
            ));
        }
        let absolute = |path| std::path::absolute(path).map_err(anyhow::Error::from);
        let (bundle, scratch) = (absolute(input.bundle.path())?, absolute(self.scratch.path())?);
        let job = |launch: Launch, keeps_variables| Job {
            bundle: bundle.clone(),
            scratch: scratch.clone(),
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
        let (mut earlier, mut next) = (Vec::new(), launch.follows.map(|number| LaunchId { number, ..launch.id() }));
        while let Some(id) = next.filter(|_| next != last)
            && let Some(found) = input.bundle.launch(id).ok().filter(|found| found.gaps.is_empty())
        {
            next = found.follows.map(|number| LaunchId { number, ..id });
            earlier.push(found);
        }
        let mut keeps_variables = next.is_some() && next == last;
        for launch in earlier.into_iter().rev() {
            let id = launch.id();
            let ran = self.runner.run(program, job(launch, std::mem::replace(&mut keeps_variables, true)));
            ran.map_err(|failure| Failure {
                reason: format!("{id}, which sets its program-scope variables, failed: {}", failure.reason),
                ..failure
            })?;
        }
        let mut ran = self.runner.run(program, job(launch.clone(), keeps_variables))?;
        match next.is_some() && next != last {
            true => ran.notes.push(UNKNOWN_VARIABLES.into()),
            false => _ = self.variables.insert(key, (bundle, launch.id(), self.runner.generation)),
        }
        Ok(ran)
    }

    /// Names and types for every argument, from the compiler where it will tell. The first call costs a build.
    pub fn signature(&mut self, subject: &Subject) -> Signature {
        let known = signature::without_device(&subject.launch, &subject.program);
        let is_told = |(parameter, value): (&signature::Parameter, &Value)| match value {
            Value::Buffer { .. } | Value::Pointer { .. } => !parameter.name.is_empty() && parameter.element.is_some(),
            _ => !parameter.name.is_empty(),
        };
        let is_unedited = Arc::ptr_eq(&subject.program, &subject.recorded);
        if is_unedited && known.iter().zip(subject.launch.arguments.iter().map(|it| &it.value)).all(is_told) {
            return known;
        }
        match self.runner.signature(subject.device, &subject.program, &subject.launch.kernel) {
            Some(told) if told.len() == known.len() => signature::merge((*told).clone(), Some(&known)),
            _ => known,
        }
    }

    /// The name of each argument, and how it is to be compared.
    pub fn checks(&mut self, subject: &Subject) -> Vec<(String, Check)> {
        let signature = self.signature(subject);
        let check = |(index, (parameter, value)): (usize, (&signature::Parameter, &Value))| {
            let element =
                if let Value::Image { shape, .. } = value { Element::of_pixel(shape) } else { parameter.element };
            (parameter.label(index), Check { element, tolerance: self.config.tolerance, ignore: Vec::new() })
        };
        signature.iter().zip(subject.launch.arguments.iter().map(|it| &it.value)).enumerate().map(check).collect()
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
            Side { chunks, contents: expected },
            Side { chunks, contents: actual },
            &checks,
        )
    }

    /// Fails if other source has changed what the kernel's arguments mean.
    fn check_signature(&mut self, subject: &Subject) -> Result<()> {
        let Subject { launch, program, recorded, device } = subject;
        if self.config.edits.source.is_none() || program == recorded || !launch.gaps.is_empty() || launch.id().build {
            return Ok(());
        }
        let Some(new) = self.runner.signature(*device, program, &launch.kernel) else { return Ok(()) };
        // The recorded options are run only if they are harmless.
        let old = policy::check(recorded).ok().and_then(|()| self.runner.signature(*device, recorded, &launch.kernel));
        let old = old.map_or_else(|| signature::without_device(launch, recorded), |old| (*old).clone());
        edit::same_signature(&old, &new)
            .map_err(|change| anyhow!("the signature of {} has changed: {change}; capture it again", launch.kernel))
    }

    pub fn replay(&mut self, input: &Input, entry: Entry) -> Replayed {
        self.clear_scratch();
        let mut replayed = Replayed { outcome: Outcome::new(input, entry), subject: None, after: None };
        match self.load(input, entry.id) {
            Ok(subject) => {
                replayed.outcome.captured_on = Some(subject.launch.device.clone());
                replayed.outcome.device = Some(self.runner.devices()[subject.device].device.clone());
                replayed.after = self
                    .judge(input, &subject, &mut replayed.outcome)
                    .map_err(|failure| replayed.outcome.fail(failure))
                    .ok();
                explain_by_doubts(&subject.launch, &mut replayed.outcome);
                replayed.subject = Some(subject);
            }
            Err(error) => replayed.outcome.fail(error.into()),
        }
        replayed
    }

    fn judge(&mut self, input: &Input, subject: &Subject, outcome: &mut Outcome) -> Result<Vec<Contents>, Failure> {
        self.check_signature(subject)?;
        let ran = self.run(input, subject);
        outcome.log = self.runner.take_output();
        let Ran { time, after, notes, relocated } = ran?;
        (outcome.seconds, outcome.notes) = (time.map(|time| time.as_secs_f64()), notes);
        let Some(expected) = reference(&subject.launch) else {
            let reason = match subject.launch.id().build {
                true => "it builds here, and has no launch to run",
                false => "it ran, but the application ended before its outputs were recorded",
            };
            outcome.fail(Failure::new(Verdict::Unchecked, reason));
            return Ok(after);
        };
        outcome.differences = self.compare(input, subject, &expected, &after)?;
        outcome.verdict = compare::verdict(&outcome.differences);
        if outcome.verdict == Verdict::Differs && relocated {
            outcome.notes.push(RELOCATED.into());
        }
        Ok(after)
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

/// A failure that the capture itself may have caused is not held against the kernel.
fn explain_by_doubts(launch: &Launch, outcome: &mut Outcome) {
    let mut doubts = launch.doubts.clone();
    doubts.extend(outcome.notes.extract_if(.., |note| note == UNKNOWN_VARIABLES));
    let how = match outcome.verdict {
        Verdict::Differs => "its outputs differ",
        Verdict::Crashed if launch.finished => "it crashed",
        Verdict::TimedOut if launch.finished => "it timed out",
        _ => return,
    };
    if !doubts.is_empty() {
        outcome.fail(Failure::new(
            Verdict::Unsupported,
            format!("{how}, but the capture may have a gap: {}", doubts.join("; ")),
        ));
    }
}

//! Experiments on one launch, which tell whose bug it is.

pub mod findings;
pub mod guard;
pub mod oclgrind;
pub mod rounding;

use crate::compare::{Difference, Side};
use crate::input::Input;
use crate::old::{self as replay, Replayer, Subject};
use crate::verdict::{Status, Verdict};
use crate::worker::Failure;
use anyhow::{Result, ensure};
use clreplay_format::launch::{Device, Launch};
use clreplay_format::memory::Contents;
use clreplay_format::program::{Code, Program};
use clreplay_recorder::ui;
use guard::Guarded;
use oclgrind::{Coverage, Oclgrind, Simulated};
use std::sync::Arc;

/// How two runs' outputs stand to each other.
#[derive(Clone)]
pub enum Agreement {
    Same,
    /// Within the user's tolerance.
    Close,
    Rounding(Vec<Difference>),
    Different(Vec<Difference>),
}

impl Agreement {
    pub fn is_different(&self) -> bool {
        matches!(self, Agreement::Different(_))
    }
}

/// A run that ended, against the recording and against the first replay, where there are such.
pub struct Compared {
    pub recording: Option<Agreement>,
    pub replay: Option<Agreement>,
}

pub type Trial = Result<Compared, Failure>;

pub struct Repeats {
    pub runs: u32,
    /// How many ended otherwise than the first replay.
    pub unlike: u32,
    /// The largest departure among those that ran to their end.
    pub worst: Option<Agreement>,
}

pub struct Evidence {
    pub launch: Launch,
    pub options: Option<String>,
    pub device: Device,
    /// What to call each allocation.
    pub names: Vec<String>,
    pub replay: Trial,
    /// What the capture may have missed.
    pub doubts: Vec<String>,
    pub repeats: Option<Repeats>,
    pub guarded: Result<Guarded, Failure>,
    pub unoptimized: Trial,
    pub others: Vec<(Device, Trial)>,
    /// `None` where Oclgrind is not installed. Its outputs are compared only if it ran every group.
    pub simulated: Option<(Simulated, Option<Compared>)>,
}

/// The program with options added to each part that is compiled here, if it has any.
pub fn with_options(program: &Program, added: &str) -> Option<Arc<Program>> {
    let (mut program, mut changed) = (program.clone(), false);
    for part in program
        .parts_mut()
        .into_iter()
        .filter(|it| matches!(it.code, Code::Source(_) | Code::Il { .. }))
    {
        part.options = Some(
            format!("{} {added}", part.options.as_deref().unwrap_or_default())
                .trim()
                .into(),
        );
        changed = true;
    }
    changed.then(|| program.into())
}

struct Lab<'a> {
    replayer: &'a mut Replayer,
    input: &'a Input,
    subject: &'a Subject,
    /// The first replay's outputs.
    first: Option<Vec<Contents>>,
}

impl Lab<'_> {
    fn agreement(&mut self, expected: &[Contents], actual: &[Contents]) -> Result<Agreement> {
        let mut differences = self
            .replayer
            .compare(self.input, self.subject, expected, actual)?;
        if differences.is_empty() {
            return Ok(Agreement::Same);
        }
        differences.retain(|difference| difference.tally.beyond_tolerance > 0);
        let side = Side {
            chunks: self.replayer.chunks(self.input),
            contents: expected,
        };
        for difference in &differences {
            if !rounding::explains(
                &self.subject.launch,
                &self.subject.program,
                side,
                difference,
            )? {
                return Ok(Agreement::Different(differences));
            }
        }
        Ok(if differences.is_empty() {
            Agreement::Close
        } else {
            Agreement::Rounding(differences)
        })
    }

    fn compare(&mut self, after: &[Contents]) -> Result<Compared> {
        let (recording, first) = (replay::reference(&self.subject.launch), self.first.clone());
        let mut against =
            |other: Option<Vec<Contents>>| other.map(|it| self.agreement(&it, after)).transpose();
        Ok(Compared {
            recording: against(recording)?,
            replay: against(first)?,
        })
    }

    fn trial(&mut self, subject: &Subject) -> Result<Trial> {
        match self.replayer.run(self.input, subject) {
            Ok(ran) => self.compare(&ran.after).map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn repeat(&mut self, runs: u32, failed: Option<Verdict>) -> Result<Repeats> {
        let mut repeats = Repeats {
            runs,
            unlike: 0,
            worst: None,
        };
        for _ in 1..runs {
            let is_like = match (
                self.replayer.run(self.input, self.subject),
                self.first.clone(),
            ) {
                (Ok(ran), Some(first)) => match self.agreement(&first, &ran.after)? {
                    Agreement::Same | Agreement::Close => true,
                    other => {
                        repeats.worst = repeats
                            .worst
                            .take()
                            .filter(Agreement::is_different)
                            .or(Some(other));
                        false
                    }
                },
                (Ok(_), None) => false,
                (Err(failure), _) => Some(failure.verdict) == failed,
            };
            repeats.unlike += u32::from(!is_like);
        }
        Ok(repeats)
    }
}

fn allocation_names(launch: &Launch, labels: Vec<String>) -> Vec<String> {
    let mut names = vec![Vec::new(); launch.allocations.len()];
    for (argument, label) in launch.arguments.iter().zip(labels) {
        argument
            .value
            .view(&launch.allocations)
            .into_iter()
            .for_each(|(index, _)| names[index].push(label.clone()));
    }
    let name = |(index, names): (usize, Vec<String>)| {
        if names.is_empty() {
            format!("memory{index}")
        } else {
            names.join("/")
        }
    };
    names.into_iter().enumerate().map(name).collect()
}

pub fn examine(
    replayer: &mut Replayer,
    input: &Input,
    subject: &Subject,
    runs: u32,
) -> Result<Evidence> {
    replayer.clear_scratch();
    replayer.check_signature(subject)?;
    let (launch, devices) = (&subject.launch, replayer.runner.devices().to_vec());
    let bar = ui::progress("diagnosing", devices.len() as u64 + 4, false);
    let begin = |what: &str| (bar.inc(1), bar.set_message(ui::escape(what)));
    let labels = replayer
        .checks(subject)
        .into_iter()
        .map(|(name, _)| name)
        .collect();

    // This goes first, while no stray write can have damaged the worker.
    begin("guard bands");
    let guarded = guard::run(replayer, input, subject, &[]);

    begin("replay");
    let ran = replayer.run(input, subject);
    let unknown = ran
        .iter()
        .flat_map(|ran| &ran.notes)
        .filter(|note| *note == replay::UNKNOWN_VARIABLES);
    let (doubts, ran) = (
        launch
            .doubts
            .iter()
            .map(ToString::to_string)
            .chain(unknown.cloned())
            .collect(),
        ran.map(|ran| ran.after),
    );
    let mut lab = Lab {
        replayer,
        input,
        subject,
        first: None,
    };
    let replay = match &ran {
        Ok(after) => Ok(lab.compare(after)?),
        Err(failure) => {
            ensure!(
                failure.verdict.status() != Status::BadInput,
                "{}",
                failure.reason
            );
            Err(failure.clone())
        }
    };
    lab.first = ran.ok();

    begin("repeats");
    let repeats = match replay.as_ref().err().map(|failure| failure.verdict) {
        None => Some(lab.repeat(runs, None)?),
        failed @ Some(Verdict::Crashed) => Some(lab.repeat(runs.min(3), failed)?),
        Some(_) => None,
    };

    begin("without optimization");
    let unoptimized = match with_options(&subject.program, "-cl-opt-disable") {
        Some(program) => lab.trial(&Subject {
            program,
            ..subject.clone()
        })?,
        None => Err(Failure::new(
            Verdict::Unsupported,
            "the program is already compiled",
        )),
    };

    let (mut oclgrind, mut others) = (Oclgrind::find(), Vec::new());
    for (device, info) in devices
        .iter()
        .enumerate()
        .filter(|(index, _)| *index != subject.device)
    {
        if info.device.platform != "Oclgrind" || oclgrind.is_none() {
            begin(&info.device.name);
            others.push((
                info.device.clone(),
                lab.trial(&Subject {
                    device,
                    ..subject.clone()
                })?,
            ));
        }
    }

    begin("Oclgrind");
    let simulated = match oclgrind
        .as_mut()
        .map(|it| it.run(lab.replayer, input, subject, Coverage::of(launch)))
    {
        Some(simulated) => {
            let whole = simulated
                .after
                .as_ref()
                .ok()
                .filter(|_| simulated.coverage.all_groups);
            let compared = whole.map(|after| lab.compare(after)).transpose()?;
            Some((simulated, compared))
        }
        None => None,
    };
    Ok(Evidence {
        launch: launch.clone(),
        options: subject
            .program
            .parts()
            .first()
            .and_then(|part| part.options.clone()),
        device: devices[subject.device].device.clone(),
        names: allocation_names(launch, labels),
        replay,
        doubts,
        repeats,
        guarded,
        unoptimized,
        others,
        simulated,
    })
}

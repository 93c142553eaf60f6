// OLD
#![allow(missing_docs)]
use super::client::{StartError, Worker};
use super::command::WorkerCommand;
use super::device_info::DeviceInfo;
use super::failure::{FailureKind, RunFailure, Stage};
use super::protocol::Job;
use super::timeouts::Timeouts;
use crate::verdict::{NothingToJudge, Verdict};
use anyhow::Result;
use clreplay_format::{launch::Device, memory::Contents, program::Program, signature::Signature};
use std::{ffi::OsString, sync::Arc, time::Duration};

pub const WORKER_COMMAND: &str = "internal-worker";
pub const OTHER_DEVICE: &str = "pick another with --device";

#[derive(Clone, Debug, Default)]
pub struct Ran {
    pub time: Option<Duration>,
    pub after: Vec<Contents>,
    pub notes: Vec<String>,
    pub relocated: bool,
}
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Everything,
    Build,
    Argument,
    Launch,
}
#[derive(Clone, Debug)]
pub struct Failure {
    pub verdict: Verdict,
    pub reason: String,
    pub log: String,
    pub obstacle: Obstacle,
}
impl Failure {
    pub fn new(verdict: Verdict, reason: impl ToString) -> Failure {
        Failure {
            verdict,
            reason: reason.to_string(),
            log: String::new(),
            obstacle: Obstacle::Launch,
        }
    }
    pub fn nothing_runs(reason: impl ToString) -> Failure {
        Failure {
            obstacle: Obstacle::Everything,
            ..Failure::new(Verdict::Unsupported, reason)
        }
    }
}
impl From<clreplay_format::bundle::Error> for Failure {
    fn from(error: clreplay_format::bundle::Error) -> Failure {
        Failure::new(Verdict::Error, error)
    }
}
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        Failure::new(Verdict::Error, format!("{error:#}"))
    }
}
impl From<RunFailure> for Failure {
    fn from(failure: RunFailure) -> Failure {
        let verdict = match failure.kind() {
            FailureKind::NothingRuns => return Failure::nothing_runs(failure),
            FailureKind::Unsupported => Verdict::Unsupported,
            FailureKind::BuildFailed => Verdict::BuildFailed,
            FailureKind::Crashed => Verdict::Crashed,
            FailureKind::TimedOut => Verdict::TimedOut,
            FailureKind::BadInput => Verdict::Error,
        };
        let obstacle = match failure.stage {
            Stage::Building => Obstacle::Build,
            Stage::Binding => Obstacle::Argument,
            _ => Obstacle::Launch,
        };
        Failure {
            verdict,
            reason: failure.to_string(),
            log: failure.log,
            obstacle,
        }
    }
}
pub fn without_foreign_options(
    program: &Program,
    captured: &Device,
    info: &DeviceInfo,
) -> (Program, Vec<String>) {
    let portable = crate::build::drop_foreign_options(program, captured, &info.device);
    (
        portable.program.into_owned(),
        portable.dropped.iter().map(ToString::to_string).collect(),
    )
}
pub struct Runner {
    pub timeout: Duration,
    build_timeout: Duration,
    pub generation: u64,
    worker: Worker,
}
impl Runner {
    pub fn start(timeout: Duration, environment: Vec<(String, OsString)>) -> Result<Runner> {
        let mut command = WorkerCommand::new(std::env::current_exe()?).arg(WORKER_COMMAND);
        for (name, value) in environment {
            command = command.env(name, value);
        }
        match Worker::start(&command) {
            Ok(worker) => Ok(Runner {
                timeout,
                build_timeout: Timeouts::for_kernel(timeout).build,
                generation: 1,
                worker,
            }),
            Err(StartError::NoDevice(why)) => Err(NothingToJudge(why.to_string()).into()),
            Err(error) => Err(error.into()),
        }
    }
    fn timeouts(&self) -> Timeouts {
        Timeouts {
            build: self.build_timeout,
            ..Timeouts::for_kernel(self.timeout)
        }
    }
    pub fn devices(&self) -> &[DeviceInfo] {
        self.worker.devices()
    }
    pub fn find(&self, wanted: &str) -> Result<usize> {
        self.worker
            .devices()
            .find(wanted)
            .map_err(|error| NothingToJudge(error.to_string()).into())
    }
    pub fn choose(&self, captured: &Device) -> usize {
        self.worker.devices().choose(captured)
    }
    pub fn take_output(&mut self) -> String {
        self.worker.take_output()
    }
    pub(crate) fn run(&mut self, program: &Arc<Program>, job: Job) -> Result<Ran, Failure> {
        let result = self.worker.run(program, job, self.timeouts());
        self.generation = self.worker.generation();
        let output = result?;
        let notes = output.departures.iter().map(ToString::to_string).collect();
        Ok(Ran {
            time: output.time,
            after: output.after,
            notes,
            relocated: output.relocated,
        })
    }
    pub fn signature(
        &mut self,
        device: usize,
        program: &Arc<Program>,
        kernel: &str,
    ) -> Option<Arc<Signature>> {
        let signature = self
            .worker
            .signature(device, program, kernel, self.timeouts());
        self.generation = self.worker.generation();
        signature
    }
}

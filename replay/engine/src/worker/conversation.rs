//! The parent's dealings with one worker process, from its greeting to its end.

use super::command::WorkerCommand;
use super::connection::{Connection, Disconnect};
use super::device_list::{Devices, NoDevice};
use super::failure::{Cause, RunFailure, Stage};
use super::protocol::{KeyedProgram, Reply, Request};
use super::timeouts::{self, SLOW_STEP, Timeouts};
use super::workspace::Workspace;
use clreplay_format::program::Program;
use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

/// The reason why no worker is to be had.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The worker started, and has no device.
    #[error(transparent)]
    NoDevice(#[from] NoDevice),
    /// The folder for the worker's files cannot be made.
    #[error("cannot make a temporary folder: {0}")]
    Folder(Arc<io::Error>),
    /// The worker's program cannot be run.
    #[error("cannot start the worker process: {0}")]
    Spawn(Arc<io::Error>),
}

/// A program on one device.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ProgramKey {
    device: usize,
    fingerprint: String,
}

impl ProgramKey {
    pub(super) fn new(device: usize, program: &Program) -> ProgramKey {
        ProgramKey {
            device,
            fingerprint: program.fingerprint(),
        }
    }
}

/// One worker process, and what it remembers.
pub(super) struct Process {
    pub connection: Box<dyn Connection>,
    /// The program that it was last told to use.
    program: Option<Arc<Program>>,
    /// The programs whose program-scope variables it may have changed.
    pub used_variables: HashSet<ProgramKey>,
}

impl Process {
    pub(super) fn start(
        command: &WorkerCommand,
        workspace: &mut Workspace,
    ) -> Result<(Process, Devices), StartError> {
        let mut connection = command
            .start(workspace.path(), workspace.output_file())
            .map_err(|error| StartError::Spawn(error.into()))?;
        let limits = Timeouts {
            kernel: Duration::ZERO,
            step: SLOW_STEP.max(command.stall_timeout),
            stall: command.stall_timeout,
        };
        let greeting = timeouts::receive(
            &mut *connection,
            None,
            limits,
            command.report_wait,
            &command.cancel,
        );
        // What drivers print as they load belongs to no launch.
        let printed = workspace.take_output();
        let devices = match greeting {
            Ok(Reply::Devices(devices)) => devices,
            Err(Disconnect::TimedOut) => Err(NoDevice::DriverStalled(limits.step)),
            Err(Disconnect::Stalled) => Err(NoDevice::DriverStalled(limits.stall)),
            _ => Err(NoDevice::DriverFailed(printed)),
        };
        let process = Process {
            connection,
            program: None,
            used_variables: HashSet::new(),
        };
        Ok((process, Devices(devices?)))
    }

    /// Sends a request, and follows the worker from stage to stage until it answers.
    pub(super) fn ask(
        &mut self,
        program: &Arc<Program>,
        request: Request,
        timeouts: Timeouts,
        command: &WorkerCommand,
    ) -> Result<Reply, RunFailure> {
        let mut stage = Stage::Checking;
        self.send(program, request, timeouts.stall)
            .map_err(|disconnect| failure_of(disconnect, stage, timeouts))?;
        loop {
            match timeouts::receive(
                &mut *self.connection,
                Some(stage),
                timeouts,
                command.report_wait,
                &command.cancel,
            ) {
                Ok(Reply::Stage(next)) => stage = next,
                Ok(answer) => return Ok(answer),
                Err(disconnect) => return Err(failure_of(disconnect, stage, timeouts)),
            }
        }
    }

    /// Sends a request, after its program unless the worker has that already.
    fn send(
        &mut self,
        program: &Arc<Program>,
        request: Request,
        timeout: Duration,
    ) -> Result<(), Disconnect> {
        let is_current =
            |current: &Arc<Program>| Arc::ptr_eq(current, program) || current == program;
        if !self.program.as_ref().is_some_and(is_current) {
            let keyed = KeyedProgram {
                fingerprint: program.fingerprint(),
                program: Program::clone(program),
            };
            self.connection
                .send(Request::Use(Box::new(keyed)), timeout)?;
            self.program = Some(program.clone());
        }
        self.connection.send(request, timeout)
    }
}

/// Returns the failure of a run whose worker was lost `during` a stage.
pub(super) fn failure_of(disconnect: Disconnect, during: Stage, timeouts: Timeouts) -> RunFailure {
    let cause = match disconnect {
        Disconnect::TimedOut => Cause::TimedOut {
            after: timeouts.of(Some(during)),
            during,
        },
        Disconnect::Stalled => Cause::TimedOut {
            after: timeouts.stall,
            during,
        },
        Disconnect::Ended(how) => Cause::WorkerEnded { how, during },
    };
    RunFailure::new(during, cause)
}

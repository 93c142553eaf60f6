//! Starts, watches and replaces the worker process.

use super::protocol::{self, DeviceInfo, Failure, Job, Ran, Reply, Request, Stage};
use crate::verdict::{NothingToJudge, Verdict};
use anyhow::{Context, Result, bail};
use clreplay_format::launch::Device;
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use clreplay_recorder::os;
use clreplay_recorder::ui;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

/// The least time that a driver gets to start, to build, or to copy memory.
const SLOW_STEP: Duration = Duration::from_secs(600);
/// How much of what a kernel or driver prints is kept.
const OUTPUT_BYTES: u64 = 64 << 10;

struct Worker {
    child: Child,
    channel: BufReader<UnixStream>,
    /// The program that it is using.
    program: Option<Arc<Program>>,
    /// The programs with program-scope variables that it has run, by device and fingerprint.
    with_state: HashSet<(usize, String)>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Runner {
    /// For a kernel to end.
    pub timeout: Duration,
    /// For a build to end.
    pub build_timeout: Duration,
    worker: Option<Worker>,
    devices: Vec<DeviceInfo>,
    environment: Vec<(String, OsString)>,
    signatures: HashMap<(usize, String, String), Option<Arc<Signature>>>,
    /// The worker's standard output and error.
    output: File,
    /// How many workers have been started.
    pub generation: u64,
    folder: tempfile::TempDir,
}

impl Runner {
    /// `environment` is added to the worker's. Fails with [`NothingToJudge`] if it finds none.
    pub fn start(timeout: Duration, environment: Vec<(String, OsString)>) -> Result<Runner> {
        let folder = tempfile::Builder::new()
            .prefix("clreplay-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        let output = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(folder.path().join("output"))?;
        let (devices, signatures, build_timeout) =
            (Vec::new(), HashMap::new(), timeout.max(SLOW_STEP));
        let mut runner = Runner {
            timeout,
            build_timeout,
            worker: None,
            devices,
            environment,
            signatures,
            output,
            generation: 0,
            folder,
        };
        runner.devices = runner.spawn()?;
        Ok(runner)
    }

    fn spawn(&mut self) -> Result<Vec<DeviceInfo>> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = Command::new(std::env::current_exe()?)
            .args([
                super::WORKER_COMMAND.as_ref(),
                self.folder.path().canonicalize()?.as_os_str(),
            ])
            .envs(self.environment.iter().cloned())
            .stdin(OwnedFd::from(theirs))
            .stdout(self.output.try_clone()?)
            .stderr(self.output.try_clone()?)
            .spawn()
            .context("cannot start the worker process")?;
        ours.set_read_timeout(Some(SLOW_STEP))?;
        let worker = self.worker.insert(Worker {
            child,
            channel: BufReader::new(ours),
            program: None,
            with_state: HashSet::new(),
        });
        self.generation += 1;
        let cause = match protocol::receive(&mut worker.channel) {
            Ok(Reply::Devices(Ok(devices))) => return Ok((self.take_output(), devices).1),
            Ok(Reply::Devices(Err(cause))) => cause,
            _ => format!(
                "a driver failed while it listed its devices: {}",
                self.take_output()
            ),
        };
        self.worker = None;
        bail!(NothingToJudge(cause))
    }

    pub fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    /// The device with this index, or with this in its name or its platform's.
    pub fn find(&self, wanted: &str) -> Result<usize> {
        let lower = wanted.to_lowercase();
        let by = |matches: &dyn Fn(&Device) -> bool| {
            self.devices.iter().position(|info| matches(&info.device))
        };
        let is_pocl =
            |device: &Device| lower == "pocl" && device.platform == "Portable Computing Language";
        let found = wanted
            .parse()
            .ok()
            .filter(|&index| index < self.devices.len())
            .or_else(|| {
                // A small number is an index that is out of range, and a large one may be a model, as in "4090".
                wanted
                    .parse::<u8>()
                    .ok()
                    .filter(|&index| index < 64)
                    .is_none()
                    .then_some(())?;
                by(&|it| it.name.to_lowercase() == lower)
                    .or_else(|| by(&|it| it.name.to_lowercase().contains(&lower)))
                    .or_else(|| {
                        by(&|it| it.platform.to_lowercase().contains(&lower) || is_pocl(it))
                    })
            });
        let all = self
            .devices
            .iter()
            .enumerate()
            .map(|(index, info)| format!("{index} ({})", info.device.name));
        found.ok_or_else(|| {
            NothingToJudge(format!(
                "no device matches `{wanted}`; there is {}",
                ui::join_truncated(all, 16)
            ))
            .into()
        })
    }

    /// The capture's device if it is here, or else one of its platform, or else the best.
    pub fn choose(&self, captured: &Device) -> usize {
        let rank = |(_, info): &(usize, &DeviceInfo)| {
            let same = (
                info.device.name == captured.name,
                info.device.platform == captured.platform,
            );
            (
                info.device != *captured,
                !(same.0 && same.1),
                info.kind,
                !same.1,
                std::cmp::Reverse(info.memory),
            )
        };
        self.devices
            .iter()
            .enumerate()
            .min_by_key(rank)
            .map_or(0, |(index, _)| index)
    }

    /// What the kernel or the driver has printed since the last call.
    pub fn take_output(&mut self) -> String {
        let mut bytes = Vec::new();
        if self.output.metadata().is_ok_and(|file| file.len() > 0) {
            let _ = self
                .output
                .rewind()
                .and_then(|()| (&self.output).take(OUTPUT_BYTES).read_to_end(&mut bytes));
            let _ = self.output.set_len(0);
        }
        String::from_utf8_lossy(&bytes).into()
    }

    pub fn run(&mut self, program: &Arc<Program>, job: Job) -> Result<Ran, Failure> {
        // On PoCL 3.1 program-scope variables outlive their program, so only a new process has fresh ones.
        let state = program
            .variables
            .then(|| (job.device, program.fingerprint()));
        self.worker.take_if(|it| {
            !job.keeps_variables
                && state
                    .as_ref()
                    .is_some_and(|key| it.with_state.contains(key))
        });
        let result = match self.ask(program, &Request::Run(job.into()))? {
            Reply::Ran(result) => result,
            _ => Err(Failure::new(
                Verdict::Crashed,
                "the worker's memory was corrupted",
            )),
        };
        self.worker
            .iter_mut()
            .for_each(|worker| worker.with_state.extend(state.clone()));
        // After a fault, a driver may refuse everything until its process ends.
        if result
            .as_ref()
            .is_err_and(|failure| failure.verdict == Verdict::Crashed)
        {
            self.worker = None;
        }
        result
    }

    /// The kernel's parameters, from a build of its own that keeps them. `None` if the driver will not say.
    pub fn signature(
        &mut self,
        device: usize,
        program: &Arc<Program>,
        kernel: &str,
    ) -> Option<Arc<Signature>> {
        let key = (device, program.fingerprint(), kernel.to_owned());
        if !self.signatures.contains_key(&key) {
            let signature = match self.ask(
                program,
                &Request::Signature {
                    device,
                    kernel: kernel.into(),
                },
            ) {
                Ok(Reply::Signature(signature)) => signature.map(Arc::new),
                _ => None,
            };
            self.take_output();
            self.signatures.insert(key.clone(), signature);
        }
        self.signatures[&key].clone()
    }

    fn ask(&mut self, program: &Arc<Program>, request: &Request) -> Result<Reply, Failure> {
        if self.worker.is_none() {
            let devices = self
                .spawn()
                .map_err(|error| Failure::nothing_runs(format!("{error:#}")))?;
            if !devices
                .iter()
                .map(|info| &info.device)
                .eq(self.devices.iter().map(|info| &info.device))
            {
                self.worker = None;
                return Err(Failure::nothing_runs(
                    "a device has gone since the last crash",
                ));
            }
        }
        let mut worker = self.worker.take().expect("it was just started");
        let mut stage = Stage::Copying;
        let error = match self.exchange(&mut worker, program, request, &mut stage) {
            Ok(reply) => return Ok((self.worker = Some(worker), reply).1),
            Err(error) => error,
        };
        let doing = match stage {
            Stage::Building => "the compiler was running",
            Stage::Copying => "memory was being copied or released",
            Stage::Running => "the kernel was running",
        };
        if matches!(
            error.kind(),
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
        ) {
            let limit = self.limit(stage).as_secs_f64();
            return Err(Failure::new(
                Verdict::TimedOut,
                format!("{doing} still after {limit} s; --timeout sets the limit"),
            ));
        }
        // It has closed its end, so it is on its way out, unless it sent nonsense.
        if error.kind() == io::ErrorKind::InvalidData {
            let _ = worker.child.kill();
        }
        let how = worker
            .child
            .wait()
            .map_or("ended".into(), os::describe_exit);
        Err(Failure::new(
            Verdict::Crashed,
            format!("the worker process {how} while {doing}"),
        ))
    }

    fn limit(&self, stage: Stage) -> Duration {
        match stage {
            Stage::Running => self.timeout,
            Stage::Building => self.build_timeout,
            Stage::Copying => self.timeout.max(SLOW_STEP),
        }
    }

    fn exchange(
        &self,
        worker: &mut Worker,
        program: &Arc<Program>,
        request: &Request,
        stage: &mut Stage,
    ) -> io::Result<Reply> {
        if !worker
            .program
            .as_ref()
            .is_some_and(|current| Arc::ptr_eq(current, program))
        {
            protocol::send(
                worker.channel.get_ref(),
                &Request::Use(program.fingerprint(), (**program).clone()),
            )?;
            worker.program = Some(program.clone());
        }
        protocol::send(worker.channel.get_ref(), request)?;
        loop {
            worker
                .channel
                .get_ref()
                .set_read_timeout(Some(self.limit(*stage)))?;
            match protocol::receive(&mut worker.channel)? {
                Reply::Stage(next) => *stage = next,
                reply => return Ok(reply),
            }
        }
    }
}

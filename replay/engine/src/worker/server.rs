//! The worker process: builds programs and runs launches as it is asked.

use super::cl::{self, Built, Session};
use super::placement::Placement;
use super::protocol::{self, Failure, Job, Obstacle, Ran, Reply, Request, Stage};
use super::{needs, types};
use crate::memory::Chunks;
use crate::verdict::{Status, Verdict};
use anyhow::Result;
use clreplay_format::bundle::Bundle;
use clreplay_format::program::Program;
use std::collections::{HashMap, VecDeque};
use std::io::BufReader;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::rc::Rc;

const CACHED_BUILDS: usize = 128;

/// A build for a device, by the program's fingerprint, with what had to be changed to build it there.
type Build = ((usize, String), Result<Rc<(Built, Vec<String>)>, Failure>);

struct Server<'a> {
    channel: &'a UnixStream,
    folder: &'a Path,
    devices: Vec<cl::Device>,
    sessions: HashMap<usize, Rc<Session>>,
    program: Option<(String, Program)>,
    builds: VecDeque<Build>,
    bundle: Option<Rc<Bundle>>,
}

/// Standard input is a socket to the parent. Headers are laid out in `folder`.
pub fn serve(folder: &Path) -> Result<Status> {
    clreplay_recorder::os::end_with_parent();
    let channel = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let devices = cl::devices();
    let infos = devices
        .as_ref()
        .map(|devices| devices.iter().map(|device| device.info.clone()).collect());
    protocol::send(&channel, &Reply::Devices(infos.map_err(String::clone)))?;
    let (sessions, builds) = Default::default();
    let mut server = Server {
        channel: &channel,
        folder,
        devices: devices.unwrap_or_default(),
        sessions,
        program: None,
        builds,
        bundle: None,
    };
    let mut requests = BufReader::new(&channel);
    while let Ok(request) = protocol::receive(&mut requests) {
        let reply = match request {
            Request::Use(fingerprint, program) => {
                server.program = Some((fingerprint, program));
                continue;
            }
            Request::Run(job) => Reply::Ran(server.run(&job)),
            Request::Signature { device, kernel } => {
                server.announce(Stage::Building);
                let session = server.session(device).ok().zip(server.program.as_ref());
                Reply::Signature(session.and_then(|(session, (_, program))| {
                    types::signature(&session, program, &kernel, folder)
                }))
            }
        };
        cl::flush_printf();
        protocol::send(&channel, &reply)?;
    }
    Ok(Status::Passed)
}

impl Server<'_> {
    fn announce(&self, stage: Stage) {
        let _ = protocol::send(self.channel, &Reply::Stage(stage));
    }

    fn session(&mut self, device: usize) -> Result<Rc<Session>, Failure> {
        if !self.sessions.contains_key(&device) {
            let session = Session::open(&self.devices[device]).map_err(|error| {
                Failure::nothing_runs(format!("the device cannot be opened: {error}"))
            })?;
            self.sessions.insert(device, Rc::new(session));
        }
        Ok(self.sessions[&device].clone())
    }

    fn build(&mut self, session: &Session, job: &Job) -> Result<Rc<(Built, Vec<String>)>, Failure> {
        let (fingerprint, program) = self
            .program
            .as_ref()
            .expect("a program comes before its jobs");
        let key = (job.device, fingerprint.clone());
        let cached = self
            .builds
            .iter()
            .position(|build| build.0 == key)
            .and_then(|at| self.builds.remove(at));
        let build = cached
            .filter(|_| !program.variables || job.keeps_variables)
            .map(|build| build.1)
            .unwrap_or_else(|| {
                self.announce(Stage::Building);
                needs::of_program(program, &job.launch.device, &session.info)?;
                let (program, notes) =
                    needs::without_foreign_options(program, &job.launch.device, &session.info);
                let built = session.build(&program, self.folder);
                built
                    .map(|built| Rc::new((built, notes)))
                    .map_err(|failure| {
                        needs::explain_build(failure, &program, &job.launch.device, &session.info)
                    })
            });
        self.builds.push_front((key, build.clone()));
        self.builds.truncate(CACHED_BUILDS);
        build
    }

    fn run(&mut self, job: &Job) -> Result<Ran, Failure> {
        let (session, launch) = (self.session(job.device)?, &job.launch);
        needs::of_launch(launch, &session)?;
        let build = self
            .build(&session, job)
            .map_err(|failure| failure.at(Obstacle::Build))?;
        let (built, notes) = &*build;
        if launch.id().build {
            return Ok(Ran::default());
        }
        let kernel = built
            .kernel(&launch.kernel)
            .map_err(|error| match error.code {
                opencl_sys::CL_INVALID_KERNEL_NAME => Failure::new(
                    Verdict::BuildFailed,
                    format!("the program has no kernel named {}", launch.kernel),
                ),
                _ => Failure::new(Verdict::BuildFailed, error),
            })?;
        if self
            .bundle
            .as_ref()
            .is_none_or(|bundle| bundle.path() != job.bundle)
        {
            self.bundle = Some(Rc::new(
                Bundle::open(&job.bundle).map_err(anyhow::Error::from)?,
            ));
        }
        let bundle = self.bundle.clone().expect("it was just opened");
        let chunks = Chunks {
            bundle: &bundle,
            scratch: Some(&job.scratch),
        };

        self.announce(Stage::Copying);
        let mut placement = Placement::restore(&session, launch, chunks)?;
        placement
            .bind(&kernel)
            .map_err(|failure| failure.at(Obstacle::Argument))?;
        self.announce(Stage::Running);
        let time = session
            .launch(&kernel, &launch.work)
            .map_err(|error| needs::explain_launch(error, launch, &kernel, &session))?;
        self.announce(Stage::Copying);
        let after = placement.collect()?;
        Ok(Ran {
            time,
            after,
            notes: [&notes[..], &placement.notes].concat(),
            relocated: placement.has_relocated(),
        })
    }
}

//! A worker that is no process: each request is answered on the spot, by a server on fake devices.

use super::driver::{FakeDriver, FakeProcess};
use super::script::FakeDevice;
use crate::worker::command::WorkerCommand;
use crate::worker::connection::{Connection, Disconnect, Startable, Startup};
use crate::worker::device_list::NoDevice;
use crate::worker::protocol::{Reply, Request};
use crate::worker::server::Server;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

/// Returns a command that starts workers with these devices, for use wherever a real one goes.
pub(crate) fn command(devices: impl IntoIterator<Item = FakeDevice>) -> WorkerCommand {
    WorkerCommand::starting(FakeMachine(devices.into_iter().collect()))
}

#[derive(Debug)]
struct FakeMachine(Vec<FakeDevice>);

impl Startable for FakeMachine {
    fn start(&self, startup: &Startup) -> io::Result<Box<dyn Connection>> {
        let process = Arc::new(FakeProcess {
            environment: startup.environment.to_vec(),
            output: startup.output.try_clone()?,
            death: Default::default(),
            shared_allocations: Default::default(),
        });
        let driver = FakeDriver {
            devices: self.0.clone(),
            process: process.clone(),
        };
        let server = Server::new(driver, startup.folder);
        let greeting = if self.0.is_empty() {
            Reply::Devices(Err(NoDevice::NoneFound))
        } else {
            server.greeting()
        };
        Ok(Box::new(FakeConnection {
            server,
            process,
            replies: VecDeque::from([greeting]),
        }))
    }
}

struct FakeConnection {
    server: Server<FakeDriver>,
    process: Arc<FakeProcess>,
    /// What the server has said while its process was alive, and the parent has not yet read.
    replies: VecDeque<Reply>,
}

impl Connection for FakeConnection {
    fn send(&mut self, request: Request, _timeout: Duration) -> Result<(), Disconnect> {
        let mut deliver = |reply| {
            if self.process.death.get().is_none() {
                self.replies.push_back(reply);
            }
        };
        let answer = self
            .server
            .answer(request, &mut |stage| deliver(Reply::Stage(stage)));
        if let Some(answer) = answer {
            deliver(answer);
        }
        Ok(())
    }

    fn stays_silent_for(&mut self, _time: Duration) -> bool {
        self.replies.is_empty() && matches!(self.process.death.get(), Some(Disconnect::TimedOut))
    }

    fn cpu_time(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }

    fn receive(&mut self, _timeout: Duration) -> Result<Reply, Disconnect> {
        self.replies.pop_front().ok_or_else(|| {
            let death = self.process.death.get();
            death.expect("a living worker answers each request").clone()
        })
    }
}

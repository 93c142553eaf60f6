//! What the executable and its worker say to each other.

use crate::verdict::Verdict;
use bincode::{Decode, Encode};
use clreplay_format::launch::{Device, Launch};
use clreplay_format::memory::Contents;
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use clreplay_wire::spool;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    Gpu,
    Accelerator,
    Cpu,
    /// Oclgrind, which is slow, and claims to be every kind.
    Simulator,
}

#[derive(Clone, Debug, serde::Serialize, Encode, Decode)]
pub struct DeviceInfo {
    #[serde(flatten)]
    pub device: Device,
    pub kind: DeviceKind,
    pub memory: u64,
    pub max_allocation: u64,
    pub local_memory: u64,
    pub max_work_group: u64,
    pub max_work_items: Vec<u64>,
    pub sub_buffer_alignment: u64,
    pub images: bool,
    pub svm: u64,
    pub spirv: bool,
    pub program_scope_variables: bool,
    pub extensions: Vec<String>,
}

impl DeviceInfo {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|known| known == extension)
    }
}

/// One run of one launch.
#[derive(Clone, Debug, Encode, Decode)]
pub struct Job {
    /// Where the launch's chunks are: a bundle, and a folder as for [`crate::memory::Chunks`], in which the worker
    /// also leaves the outputs that the bundle lacks. Both are absolute.
    pub bundle: PathBuf,
    pub scratch: PathBuf,
    pub device: usize,
    pub launch: Launch,
    /// Whether program-scope variables keep what the last run left in them.
    pub keeps_variables: bool,
}

#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct Ran {
    /// On the device, by its own clock.
    pub time: Option<Duration>,
    /// Each allocation after the kernel, with pointers mapped back to the recorded addresses.
    pub after: Vec<Contents>,
    /// How the run had to depart from the recording.
    pub notes: Vec<String>,
    /// Whether words that looked like pointers were changed.
    pub relocated: bool,
}

/// Where an `unsupported` launch was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Obstacle {
    /// No kernel at all could have run: there is no device, or no memory to give it.
    Everything,
    Build,
    Argument,
    Launch,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Failure {
    pub verdict: Verdict,
    pub reason: String,
    /// The compiler's words.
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

    pub fn at(self, obstacle: Obstacle) -> Failure {
        Failure { obstacle, ..self }
    }

    pub fn nothing_runs(reason: impl ToString) -> Failure {
        Failure::new(Verdict::Unsupported, reason).at(Obstacle::Everything)
    }
}

impl From<clreplay_format::bundle::Error> for Failure {
    fn from(error: clreplay_format::bundle::Error) -> Failure {
        Failure::new(Verdict::Error, error)
    }
}

/// Damage, or trouble with our own files.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        Failure::new(Verdict::Error, format!("{error:#}"))
    }
}

#[derive(Encode, Decode)]
pub enum Request {
    /// The program for the requests that follow, with its fingerprint. It has no reply.
    Use(String, Program),
    Run(Box<Job>),
    Signature {
        device: usize,
        kernel: String,
    },
}

#[derive(Clone, Copy, PartialEq, Encode, Decode)]
pub enum Stage {
    Building,
    Copying,
    Running,
}

#[derive(Encode, Decode)]
pub enum Reply {
    /// Sent once, at the start.
    Devices(Result<Vec<DeviceInfo>, String>),
    Stage(Stage),
    Ran(Result<Ran, Failure>),
    Signature(Option<Signature>),
}

pub fn send(mut channel: impl Write, message: &impl Encode) -> io::Result<()> {
    let body = spool::encode(message);
    channel.write_all(&[&(body.len() as u64).to_le_bytes()[..], &body].concat())
}

pub fn receive<T: Decode<()>>(mut channel: impl Read) -> io::Result<T> {
    let (mut length, mut body) = ([0; 8], Vec::new());
    channel.read_exact(&mut length)?;
    channel
        .take(u64::from_le_bytes(length))
        .read_to_end(&mut body)?;
    spool::decode(&body)
}

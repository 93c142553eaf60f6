//! What the collector has to say at the end of a trace, besides its figures.

use crate::seal::WhyNothing;
use clreplay_format::text::{command_line, count, join_truncated};
use clreplay_wire::trace as wire;
use clreplay_wire::trace::dump::MODULE;
use std::path::PathBuf;

/// How many files a message names.
const FILES_NAMED: usize = 10;

/// Something that was asked for and not done. Any one of them keeps the exit status from being 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// The library has reported it from inside the application.
    #[error(transparent)]
    InApplication(wire::Problem),
    /// This many processes could not make their ring, or damaged it.
    #[error("{} could not be traced", count(*.0, "process"))]
    ProcessesLost(usize),
    /// No process was traced at all.
    #[error("{}", WhyNothing::NoCall)]
    NoCallSeen,
    /// Memory was to be dumped, and no launch was selected.
    #[error("no memory was dumped: the selection matched no launch")]
    NoLaunchSelected,
    /// A module's disassembly was edited. The command `assemble` makes a module of it.
    #[error("{text} was edited, but only {MODULE} is injected; run {}", command_line(.assemble))]
    NotAssembled {
        text: PathBuf,
        assemble: Vec<String>,
    },
    /// The application never came to what these files would have replaced.
    #[error(
        "not injected: {}. An application that caches binaries needs --reject-binaries",
        list(.0)
    )]
    NotInjected(Vec<PathBuf>),
}

/// Something that happened to the files of a dump, and that is no failure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Note {
    /// A disassembly could not be saved.
    #[error("cannot write {file}: {cause}")]
    DisassemblyUnwritable { file: PathBuf, cause: String },
    /// No tool is installed that can read a binary. This is the usual one.
    #[error("install {0} to have the dumped code disassembled")]
    DisassemblerMissing(&'static str),
    /// A disassembly was not written, since an edited one is in its place.
    #[error("kept {0}, which has been edited")]
    DisassemblyKept(PathBuf),
    /// This many builds were dumped.
    #[error("dumped {} in {folder}", count(*.builds, "build"))]
    DumpedBuilds { builds: usize, folder: PathBuf },
    /// The memory of this many launches was dumped.
    #[error("dumped the memory of {} in {folder}", count(*.launches, "launch"))]
    DumpedLaunches { launches: usize, folder: PathBuf },
    /// A file was not dumped, since an edited one is in its place.
    #[error("kept {0}, which has been edited; remove it to have it dumped again")]
    Kept(PathBuf),
    /// No file of this folder changed anything.
    #[error("injected nothing: no file that was read from {0} has been edited")]
    InjectedNothing(PathBuf),
    /// These files replaced what the application gave.
    #[error("injected {}", list(.0))]
    Injected(Vec<PathBuf>),
}

fn list(files: &[PathBuf]) -> String {
    join_truncated(files.iter().map(|file| file.display()), FILES_NAMED)
}

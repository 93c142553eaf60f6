//! What a [`Summary`](super::Summary) can have to say of a capture. `Display` gives the sentences
//! that the user reads.

use super::sift::Unwatched;
use clreplay_format::bundle::LossCode;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::{Doubt, Gap, LaunchId};
use clreplay_format::select::{Condition, Unwatchable};
use clreplay_format::text::{count, join_truncated};
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

/// How many kernels are named when a selection matched nothing.
const KERNELS_NAMED: usize = 30;

/// Why a launch is in the bundle, but cannot be judged.
#[derive(Clone, Debug, PartialEq)]
pub enum Unjudged {
    /// The kernel failed, or the reading of its outputs did, with this message.
    Failed(String),
    /// The application ended while the kernel ran.
    Unfinished,
    /// Something that it needs could not be captured.
    Gap(Gap),
}

impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unjudged::Failed(cause) => write!(f, "saved without outputs: {cause}"),
            Unjudged::Unfinished => {
                f.write_str("saved without outputs: the application ended while it ran")
            }
            Unjudged::Gap(gap) => write!(f, "cannot be replayed: {gap}"),
        }
    }
}

/// Something that the user should know about a saved launch or build.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// The build failed, and this is the line of its log that says most.
    BuildFailed(String),
    /// The application ended before the build did.
    EndedInCompiler,
    /// The capture may have missed something that the launch needs.
    Doubt(Doubt),
    /// The program is known only as one driver's binary.
    TiedToDriver,
    /// The launch left its memory as it had found it, or has none.
    ChangedNoMemory,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Remark::BuildFailed(line) => write!(f, "failed: {line}"),
            Remark::EndedInCompiler => f.write_str("the application ended inside the compiler"),
            Remark::Doubt(doubt) => write!(f, "may not replay: {doubt}"),
            Remark::TiedToDriver => f.write_str(
                "built from a binary, so only this driver can replay it; --reject-binaries makes \
                 most applications build from source",
            ),
            Remark::ChangedNoMemory => {
                f.write_str("changed no memory, so a kernel that does nothing would pass too")
            }
        }
    }
}

/// A part of the spool that could not be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Damage {
    /// A journal could not be read to its end.
    Journal { path: PathBuf, cause: String },
    /// A launch is outside what a bundle may hold.
    InvalidLaunch { launch: LaunchId, cause: String },
    /// A chunk of the launch did not come through whole.
    MissingMemory(LaunchId),
    /// The launch names a program that its journal lacks.
    MissingProgram(LaunchId),
}

impl Damage {
    /// Returns the launch or build that it has cost, if that is known.
    pub(super) fn launch(&self) -> Option<LaunchId> {
        match *self {
            Damage::Journal { .. } => None,
            Damage::InvalidLaunch { launch, .. }
            | Damage::MissingMemory(launch)
            | Damage::MissingProgram(launch) => Some(launch),
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (launch, cause) = match self {
            Damage::Journal { path, cause } => return write!(f, "{}: {cause}", path.display()),
            Damage::InvalidLaunch { launch, cause } => (launch, cause.as_str()),
            Damage::MissingMemory(launch) => (launch, "part of its memory is missing"),
            Damage::MissingProgram(launch) => (launch, "its program is missing"),
        };
        write!(f, "{launch} could not be saved: {cause}")
    }
}

/// Why selected launches are not in the bundle.
#[derive(Clone, Debug, PartialEq)]
pub enum Omission {
    /// A part of the spool could not be used.
    Damage(Damage),
    /// The sealer failed with this message, and stopped the capture.
    SealerFailed(String),
    /// `--max-size` left out this many launches.
    OverMaxSize(u64),
    /// The library could not write some launches. `cause` is the system's last error.
    NotWritten { launches: u64, cause: String },
    /// The library panicked, and stopped capturing.
    LibraryPanicked,
    /// A process ran without the library, whose file had been removed.
    LibraryRemoved,
    /// This many launches were selected, and the spool has no trace of them.
    Vanished(u64),
    /// The application was ended, by this signal if that is known, before its selection was done.
    Killed { signal: Option<&'static str> },
    /// The application was sent this signal before its selection was done, and handled it.
    Interrupted { signal: &'static str },
    /// The values of these launches could not be looked at, so `--when` might have taken them.
    Unwatched(Unwatched, Unwatchable),
    /// The launcher died before it had decided about all the candidates.
    Unsifted,
}

impl Omission {
    /// Returns whether it makes the capture fail. An application that has handled a signal keeps
    /// the exit status that it chose, although its bundle has a loss.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Omission::Interrupted { .. })
    }

    /// Returns the code under which a bundle records it.
    pub(super) fn code(&self) -> LossCode {
        match self {
            Omission::Damage(_) | Omission::Vanished(_) | Omission::LibraryRemoved => {
                LossCode::Damaged
            }
            Omission::SealerFailed(_) | Omission::NotWritten { .. } => LossCode::NotWritten,
            Omission::OverMaxSize(_) => LossCode::MaxSize,
            Omission::LibraryPanicked => LossCode::Bug,
            Omission::Killed { .. } | Omission::Interrupted { .. } | Omission::Unsifted => {
                LossCode::Killed
            }
            Omission::Unwatched(..) => LossCode::Unknown,
        }
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Omission::Damage(damage) => damage.fmt(f),
            Omission::SealerFailed(cause) => write!(f, "the capture stopped early: {cause}"),
            Omission::OverMaxSize(launches) => {
                write!(f, "--max-size left out {}", selected(*launches))
            }
            Omission::NotWritten { launches, cause } => {
                write!(f, "{} could not be written: {cause}", selected(*launches))
            }
            Omission::LibraryPanicked => {
                f.write_str("the capture stopped early, because of a bug in clreplay")
            }
            Omission::LibraryRemoved => f.write_str(
                "a process ran after the capture library was removed, so its launches are missing",
            ),
            Omission::Vanished(launches) => {
                write!(f, "{} did not reach the bundle", selected(*launches))
            }
            Omission::Killed { signal: Some(name) } => write!(
                f,
                "the application was killed by {name}, so its later launches are missing"
            ),
            Omission::Interrupted { signal } => write!(
                f,
                "the application was told to end by {signal}, so its later launches may be missing"
            ),
            Omission::Unwatched(launches, reason) => {
                f.write_str(&reason.describe(launches.first, &launches.kernel, launches.count))
            }
            Omission::Unsifted => f.write_str(
                "clreplay was ended while --when or --before was still choosing, so later launches \
                 are missing",
            ),
            Omission::Killed { signal: None } => f.write_str(
                "a process was killed, or did not end by `exit`, so its later launches may be \
                 missing",
            ),
        }
    }
}

/// Why a capture has no launch to show.
#[derive(Clone, Debug, PartialEq)]
pub enum WhyNothing {
    /// The driver refused this many selected launches.
    Refused(u64),
    /// The application called OpenCL, but launched no kernel.
    NoLaunch,
    /// No OpenCL call passed through the library.
    NoCall,
    /// `--rank` was given, but no process has an MPI rank.
    NoRanks,
    /// The launches that were `watched` wrote no value of this kind, but for those `skipped`.
    NotWritten {
        condition: Condition,
        watched: u64,
        skipped: u64,
    },
    /// The selection took none of the application's launches.
    NoMatch {
        launches: u64,
        processes: usize,
        kernels: BTreeSet<String>,
    },
}

impl fmt::Display for WhyNothing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WhyNothing::Refused(launches) => {
                write!(f, "the driver refused {}", selected(*launches))
            }
            WhyNothing::NoLaunch => f.write_str(
                "the application called OpenCL, but launched no kernel; `clreplay devices` shows \
                 whether there is a device",
            ),
            WhyNothing::NoCall => f.write_str(
                "the application made no OpenCL call that we could see. Is a driver installed \
                 (`clreplay devices`)? If the application has a loader of its own, try --via shim",
            ),
            WhyNothing::NoRanks => f.write_str(
                "--rank was given, but no process has an MPI rank; --process needs none",
            ),
            WhyNothing::NotWritten {
                condition,
                watched,
                skipped,
            } => f.write_str(&condition.why_nothing(*watched, *skipped)),
            WhyNothing::NoMatch {
                launches,
                processes,
                kernels,
            } => {
                let extent = match processes {
                    1 => format!("(0 to {})", launches.saturating_sub(1)),
                    _ => format!("in {processes} processes"),
                };
                write!(
                    f,
                    "the selection matched none of the application's {} {extent}. Its kernels: {}. \
                     `clreplay list` shows every launch",
                    count(*launches, "launch"),
                    join_truncated(kernels.iter().map(|it| readable(it)), KERNELS_NAMED),
                )
            }
        }
    }
}

fn selected(launches: u64) -> String {
    count(launches, "selected launch")
}

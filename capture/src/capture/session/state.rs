//! Starts a session, and gives access to its spool.

use super::completion::Completion;
use super::selectors::Selectors;
use crate::{os, warn};
use clreplay_format::launch::Process;
use clreplay_wire::settings::{InvalidSetting, Settings};
use clreplay_wire::spool::{Control, Membership, SpoolWriter, VolumeWriter};
use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};

/// The variables in which launchers of MPI jobs put the rank.
const RANK_VARIABLES: [&str; 6] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
];

/// This process's part in a capture. It lasts as long as the process.
pub struct Session {
    pub(super) spool: SpoolWriter,
    /// It is `None` if joining has failed. A process joins when it first builds or launches, so
    /// that one which only looks at devices takes no number.
    membership: OnceLock<Option<Membership>>,
    pub(super) selectors: Selectors,
    pub(super) completion: Completion,
    /// The names of the kernels that the spool has been told of.
    pub(super) announced_kernels: Mutex<HashSet<String>>,
}

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("cannot write to {}: {cause}", bundle.display())]
    Spool { bundle: PathBuf, cause: io::Error },
}

/// Starts this process's session, if the environment asks for a capture. The child of a `fork`
/// passes its parent's session, and takes its settings from there. A failure is reported here.
pub fn start(parent: Option<&Session>) -> Option<&'static Session> {
    match try_start(parent) {
        Ok(session) => Some(Box::leak(Box::new(session?))),
        Err(error) => {
            warn(format_args!(
                "{error}; the application runs on without capture"
            ));
            None
        }
    }
}

fn try_start(parent: Option<&Session>) -> Result<Option<Session>, StartError> {
    let settings = match parent {
        Some(parent) => Some(parent.settings().clone()),
        None => Settings::from_environment()?,
    };
    settings.map(Session::open).transpose()
}

impl Session {
    fn open(settings: Settings) -> Result<Session, StartError> {
        let bundle = settings.output.clone();
        let spool =
            SpoolWriter::open(settings).map_err(|cause| StartError::Spool { bundle, cause })?;
        Ok(Session {
            membership: OnceLock::new(),
            selectors: Selectors::new(spool.settings()),
            completion: Completion::new(spool.settings()),
            announced_kernels: Mutex::default(),
            spool,
        })
    }

    pub fn settings(&self) -> &Settings {
        self.spool.settings()
    }

    /// Tells the sealer that capture has stopped because of a panic.
    pub fn give_up(&self) {
        self.spool.control().set(Control::Panicked, 1);
    }

    /// Returns the word in which this process's launches must be counted. It is in the spool, and
    /// so outlives a crash. `None` means that the process cannot join the capture.
    #[inline(always)]
    pub fn launch_counter(&self) -> Option<&AtomicU64> {
        Some(self.membership()?.launches())
    }

    /// Returns this process's number in the capture, unless it cannot join.
    pub fn process_number(&self) -> Option<u32> {
        Some(self.process()?.index)
    }

    /// Returns this process as the bundle describes it, unless it cannot join.
    pub fn process(&self) -> Option<&Process> {
        Some(self.membership()?.process())
    }

    #[inline(always)]
    pub(super) fn membership(&self) -> Option<&Membership> {
        self.membership.get_or_init(|| self.join()).as_ref()
    }

    #[cold]
    fn join(&self) -> Option<Membership> {
        let rank = RANK_VARIABLES
            .iter()
            .find_map(|name| std::env::var(name).ok()?.parse().ok());
        let joined = self.spool.join(rank, os::command_line());
        joined.inspect_err(|error| self.count_loss(error)).ok()
    }

    /// Returns the volume that the next launch or build goes to.
    pub fn volume(&self) -> io::Result<Arc<VolumeWriter>> {
        let membership = self.membership().ok_or(io::ErrorKind::NotFound)?;
        self.spool.volume(membership)
    }

    /// Counts a launch that could not be written. Where no sealer will report it, the first loss is
    /// reported here.
    pub fn count_loss(&self, error: &io::Error) {
        let earlier_losses = self.spool.count_loss(error);
        if earlier_losses == 0 && !self.spool.control().has_sealer() {
            warn(format_args!(
                "cannot write to {}: {error}; launches are being lost",
                self.spool.path().display()
            ));
        }
    }

    /// Keeps `--stop` from ending the application, until the matching
    /// [`allow_stop`](Self::allow_stop).
    pub fn hold_off_stop(&self) {
        self.completion.begin_launch();
    }

    pub fn allow_stop(&self) {
        self.completion.end_launch();
        self.report_if_done();
    }

    #[inline(never)]
    pub(super) fn report_if_done(&self) {
        if let Some(membership) = self.membership() {
            self.completion.report_if_done(membership);
        }
    }
}

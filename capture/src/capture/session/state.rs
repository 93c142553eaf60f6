//! Starts a session, and gives access to its spool.

use super::completion::Completion;
use super::selectors::Selectors;
use crate::capture::command_log::CommandLog;
use crate::os::{self, Slot};
use crate::warn;
use clreplay_format::launch::Process;
use clreplay_format::select::Selection;
use clreplay_wire::settings::{self, InvalidSetting, OUTPUT, Settings};
use clreplay_wire::spool::{
    self, Admission, Control, JOB, Ledger, Membership, SpoolWriter, VolumeWriter,
};
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, OnceLock};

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
    /// The numbers of the selected launches whose calls have not returned.
    pub(super) open_launches: Mutex<BTreeSet<u64>>,
    /// The commands between the latest launches.
    pub(in crate::capture) commands: CommandLog,
}

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("cannot write to {}: {cause}", bundle.display())]
    Spool { bundle: PathBuf, cause: io::Error },
    #[error("{} belongs to another capture; give {OUTPUT} another folder", .0.display())]
    OtherCapture(PathBuf),
}

/// Starts this process's session, if the environment asks for a capture. The child of a `fork`
/// passes its parent's session, and takes its settings from there. A failure is reported here.
pub fn start(parent: Option<&Session>) -> Option<&'static Session> {
    match try_start(parent) {
        Ok(session) => {
            let session = Box::leak(Box::new(session?));
            report_exit_of(session);
            Some(session)
        }
        Err(error) => {
            warn(format_args!(
                "{error}; the application runs on without capture"
            ));
            None
        }
    }
}

fn try_start(parent: Option<&Session>) -> Result<Option<Session>, StartError> {
    if let Some(parent) = parent {
        return Session::open(parent.settings().clone()).map(Some);
    }
    let Some(asked) = Settings::from_environment()? else {
        return Ok(None);
    };
    let output = choose_folder(&asked)?;
    Session::open(Settings { output, ..asked }).map(Some)
}

/// Returns the folder that this process captures into, and warns if others have been there.
fn choose_folder(asked: &Settings) -> Result<PathBuf, StartError> {
    let bundle = asked.output.clone();
    let name = bundle.display();
    match spool::admit(asked) {
        Ok(Admission::AsAsked) => Ok(bundle),
        Ok(Admission::AfterEarlierRun) => {
            warn(format_args!(
                "{name} holds launches of processes that have ended, and this one adds to them; \
                 for a bundle of its own, give {OUTPUT} another folder"
            ));
            Ok(bundle)
        }
        Ok(Admission::Elsewhere(folder)) => {
            warn(format_args!(
                "{name} belongs to another capture, so this process saves its launches in {}; give \
                 each job its own {OUTPUT}, or all the processes of one job the same {JOB}",
                folder.display()
            ));
            Ok(folder)
        }
        Ok(Admission::Refused) => Err(StartError::OtherCapture(bundle)),
        Err(cause) => Err(StartError::Spool { bundle, cause }),
    }
}

/// Has the ledger of this session say so when the process exits, which tells that from a kill.
fn report_exit_of(session: &'static Session) {
    static LATEST: Slot<Session> = Slot::new();
    static HANDLER: Once = Once::new();

    extern "C" fn report_exit() {
        // The child of a `fork` has its parent's session until it starts its own.
        if let Some(session) = LATEST.get()
            && let Some(membership) = session.joined()
            && membership.process().pid == std::process::id()
        {
            membership.ledger().report_exit();
            session.spool.control().note_if_child_runs_on();
        }
    }

    LATEST.set(Some(session));
    HANDLER.call_once(|| os::at_exit(report_exit));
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
            open_launches: Mutex::default(),
            commands: CommandLog::default(),
            spool,
        })
    }

    pub fn settings(&self) -> &Settings {
        self.spool.settings()
    }

    /// Tells the sealer that capture has stopped because of a panic.
    pub fn give_up(&self) {
        self.spool.control().set(Control::Panicked, 1);
        if let Some(membership) = self.joined() {
            membership.ledger().report_panic();
        }
    }

    /// Returns the word in which this process's launches must be counted. It is in the spool, and
    /// so outlives a crash. `None` means that the process cannot join the capture.
    #[inline(always)]
    pub fn launch_counter(&self) -> Option<&AtomicU64> {
        Some(self.ledger()?.launches())
    }

    /// Returns the number that the next launch will take. It does not make the process join.
    pub fn next_launch(&self) -> u64 {
        let launches = self.joined().map(|it| it.ledger().launches());
        launches.map_or(0, |launches| launches.load(Relaxed))
    }

    /// Returns whether a launch with this number may be saved, whatever its kernel. It takes no
    /// lock.
    pub fn may_select(&self, number: u64) -> bool {
        let saves = !self.settings().list && self.spool.control().get(Control::Full) == 0;
        saves && self.selectors.may_want(number)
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

    /// Returns the membership if the process has joined, and does not make it join.
    fn joined(&self) -> Option<&Membership> {
        self.membership.get()?.as_ref()
    }

    /// Returns this process's account of its launches, unless it cannot join.
    #[inline(always)]
    pub fn ledger(&self) -> Option<&Ledger> {
        Some(self.membership()?.ledger())
    }

    #[cold]
    fn join(&self) -> Option<Membership> {
        match self.spool.join(settings::mpi_rank(), os::command_line()) {
            Ok(membership) => {
                self.report_wanted_end(&membership);
                Some(membership)
            }
            Err(error) => {
                self.spool.control().add(Control::Unjoined, 1);
                self.count_failed_write(&error);
                None
            }
        }
    }

    /// Tells the sealer how far the selection reaches, in case this process is killed. It must be
    /// called whenever a selector is added, exhausted or revived.
    pub(super) fn report_wanted_end(&self, membership: &Membership) {
        let Process { index, rank, .. } = *membership.process();
        let ledger = membership.ledger();
        let takes_us = |selection: &Selection| {
            selection.takes_process(index, rank)
                && self.settings().selection.takes_process(index, rank)
        };
        // An exhausted selector has wanted some of the launches so far.
        let so_far = ledger.launches().load(Relaxed);
        let wanted = self.selectors.update_wanted(takes_us);
        ledger.set_wanted_end(wanted.end.max(so_far));
    }

    /// Returns the volume that the next launch or build goes to.
    pub fn volume(&self) -> io::Result<Arc<VolumeWriter>> {
        let membership = self.membership().ok_or(io::ErrorKind::NotFound)?;
        self.spool.volume(membership)
    }

    /// Counts a launch of which nothing could be written.
    pub fn count_loss(&self, number: u64, error: &io::Error) {
        if let Some(ledger) = self.ledger() {
            ledger.count_missed(number);
        }
        self.count_failed_write(error);
    }

    /// Counts a launch of which a part could not be written. Where no sealer will report it, the
    /// first failure is reported here.
    pub fn count_failed_write(&self, error: &io::Error) {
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
        if let Some(ledger) = self.ledger() {
            self.completion.report_if_done(ledger);
        }
    }
}

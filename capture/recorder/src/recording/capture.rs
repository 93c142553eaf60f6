//! A capture: what is asked for, the steps that it takes, and how it turned out.

use super::destination::{Destination, IfExists};
use super::error::Error;
use super::event::Event;
use super::session::Session;
use super::stop::{self, WhenSaved};
use crate::launcher::{Application, Variable};
use crate::os;
use crate::seal::{self, Omission, Summary, WhyNothing};
use clreplay_format::select::Selection;
use clreplay_format::text;
use clreplay_wire::settings::Settings;
use std::fmt;
use std::path::{Path, PathBuf};

/// The most bytes that may wait for sealing, unless the user says otherwise.
const DEFAULT_SPOOL_BYTES: u64 = 4 << 30;
/// Nor may the spool take more than the disk's free space divided by this.
const FREE_SPACE_DIVISOR: u64 = 4;

/// What to capture, and where to.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The bundle's folder.
    pub output: PathBuf,
    /// What to do if that holds a bundle already.
    pub if_exists: IfExists,
    /// The launches to save.
    pub selection: Selection,
    /// What happens to the application once they are saved.
    pub when_saved: WhenSaved,
    /// Whether nothing is saved until a trigger asks.
    pub on_demand: bool,
    /// If set, only this many of each process's last launches are kept.
    pub last: Option<u64>,
    /// The size of the bundle, in bytes, at which saving stops.
    pub max_size: Option<u64>,
    /// How many bytes may wait for sealing before the application waits, if not the default.
    pub spool_size: Option<u64>,
    /// Whether only the hashes of memory are saved.
    pub hashes_only: bool,
    /// Whether the application's cached binaries are refused, so that it builds from source.
    pub reject_binaries: bool,
    /// Whether every failed build is saved, even if launches are saved too.
    pub failed_builds: bool,
}

/// The result of a capture whose application has run.
#[derive(Debug)]
pub struct Captured {
    /// The application's exit status, which is 0 if we ended it.
    pub exit_status: u8,
    /// What became of the bundle.
    pub outcome: Outcome,
}

/// What became of a capture's bundle.
#[derive(Debug)]
pub enum Outcome {
    /// It is sealed, and holds a launch or a failed build.
    Saved(Box<Summary>),
    /// It would have been empty, so its folder is as it was before.
    NothingSaved(NothingSaved),
    /// It is not sealed yet. Its spool stays, so that a later command can finish it.
    Unsealed(seal::Error),
    /// It could not be begun; [`Event::RunningWithoutCapture`] has said why.
    NotBegun,
}

/// Why a capture saved nothing.
#[derive(Debug)]
pub enum NothingSaved {
    /// Launches were selected, but all were left out, for these reasons.
    Omitted(Vec<Omission>),
    /// The application made launches, but no trigger asked for one of them.
    NoTrigger,
    /// No launch was selected.
    NoneSelected(WhyNothing),
}

impl fmt::Display for NothingSaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NothingSaved::Omitted(omissions) => f.write_str(&text::join(omissions, "; ")),
            NothingSaved::NoTrigger => f.write_str("no trigger matched a launch"),
            NothingSaved::NoneSelected(why) => why.fmt(f),
        }
    }
}

impl Outcome {
    /// Returns whether everything that was selected is in the bundle, and can be judged.
    pub fn is_whole(&self) -> bool {
        match self {
            Outcome::Saved(summary) => {
                summary.omissions().is_empty() && summary.unjudged().next().is_none()
            }
            Outcome::NothingSaved(_) | Outcome::Unsealed(_) | Outcome::NotBegun => false,
        }
    }
}

/// Runs the application to its end, and saves the selected launches in a bundle.
///
/// The application also gets the `further` variables, by which a trace shares the run. An error
/// means that it has not run, and that the bundle's folder is as it was.
pub fn capture(
    request: &Request,
    application: &Application,
    further: &[Variable],
    on_event: &mut dyn FnMut(Event),
) -> Result<Captured, Error> {
    let selection_ends = request.on_demand || stop::has_end(&request.selection);
    if request.when_saved == WhenSaved::Stop && !selection_ends {
        return Err(Error::EndlessSelection);
    }
    let destination = Destination::claim(&request.output, request.if_exists)?;
    let settings = request.settings(destination.path());
    let session = match Session::start(application, &settings, further) {
        Ok(session) => session,
        Err(error) => {
            destination.undo();
            return run_without_capture(error, application, on_event);
        }
    };
    if request.on_demand {
        let bundle = request.output.clone();
        on_event(Event::AwaitingTrigger { bundle });
    }

    let ended = session.run_to_end(request.when_saved, on_event);
    let outcome = match ended.sealed {
        Ok(summary) if summary.saved.is_empty() => {
            destination.undo();
            Outcome::NothingSaved(request.why_nothing_saved(&summary))
        }
        Ok(summary) => {
            destination.keep();
            Outcome::Saved(Box::new(summary))
        }
        // Nothing is deleted: neither the spool, nor a bundle that was to be replaced.
        Err(error) => Outcome::Unsealed(error),
    };
    Ok(Captured {
        exit_status: ended.exit_status,
        outcome,
    })
}

/// Runs the application after a session has failed to start, if the `error` was ours. A job that
/// has waited hours for its turn is not to be lost to our failure.
fn run_without_capture(
    error: Error,
    application: &Application,
    on_event: &mut dyn FnMut(Event),
) -> Result<Captured, Error> {
    let Error::Setup(cause) = error else {
        return Err(error);
    };
    on_event(Event::RunningWithoutCapture(cause));
    Ok(Captured {
        exit_status: application.start_without_library()?.wait(),
        outcome: Outcome::NotBegun,
    })
}

impl Request {
    /// Returns what the capture library is told. `folder` is the bundle's absolute path.
    fn settings(&self, folder: &Path) -> Settings {
        Settings {
            output: folder.into(),
            selection: self.selection.clone(),
            list: false,
            on_demand: self.on_demand,
            last: self.last,
            max_size: self.max_size,
            spool_size: self.spool_limit(folder),
            hashes_only: self.hashes_only,
            reject_binaries: self.reject_binaries,
            failed_builds: self.failed_builds,
        }
    }

    /// Returns how many bytes may wait for sealing before the application waits.
    fn spool_limit(&self, folder: &Path) -> Option<u64> {
        // Under `--last` nothing is sealed until the end, so the application would wait for ever.
        if self.last.is_some() {
            return None;
        }
        let limit = self
            .spool_size
            .unwrap_or_else(|| default_spool_size(folder));
        Some(limit.min(self.max_size.unwrap_or(u64::MAX)))
    }

    /// Explains a summary without a saved launch.
    fn why_nothing_saved(&self, summary: &Summary) -> NothingSaved {
        let omissions = summary.omissions();
        if !omissions.is_empty() {
            NothingSaved::Omitted(omissions)
        } else if self.on_demand && !summary.kernels.is_empty() {
            NothingSaved::NoTrigger
        } else {
            NothingSaved::NoneSelected(summary.why_nothing())
        }
    }
}

/// Returns the spool size that suits the disk of a folder, which need not exist yet.
fn default_spool_size(folder: &Path) -> u64 {
    match folder.ancestors().find_map(os::free_space) {
        Some(free) => DEFAULT_SPOOL_BYTES.min(free / FREE_SPACE_DIVISOR),
        None => DEFAULT_SPOOL_BYTES,
    }
}

//! A capture: what is asked for, the steps that it takes, and how it turned out.

use super::destination::{Destination, DestinationError, IfExists};
use super::error::{Error, SetupError};
use super::event::{Event, OnEvent};
use super::session::Session;
use super::stop::{self, WhenSaved};
use crate::launcher::{Application, Variable};
use crate::os;
use crate::seal::{self, Judge, Omission, Summary, WhyNothing};
use clreplay_format::text;
use clreplay_wire::settings::Settings;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The most bytes that may wait for sealing, unless the user says otherwise.
const DEFAULT_SPOOL_BYTES: u64 = 4 << 30;
/// Nor may the spool take more than the disk's free space divided by this.
const FREE_SPACE_DIVISOR: u64 = 4;

/// What to capture, and where to.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The bundle's folder, the launches to save, and how. The folder may be relative, and a spool
    /// size of `None` asks for the default.
    pub settings: Settings,
    /// What to do if the folder holds a bundle already.
    pub if_exists: IfExists,
    /// What happens to the application once the launches are saved.
    pub when_saved: WhenSaved,
}

/// The result of a capture whose application has run.
#[derive(Debug)]
pub struct Captured {
    /// The application's exit status, which is 0 if we ended it.
    pub exit_status: u8,
    /// The bundle's folder, which is the request's unless that allowed another.
    pub bundle: PathBuf,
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
    /// No launch wrote what `--when` asks for, but some that might have were left out.
    NoneWatchedWrites(WhyNothing, Vec<Omission>),
    /// The application made launches, but no trigger asked for one of them.
    NoTrigger,
    /// No launch was selected.
    NoneSelected(WhyNothing),
}

impl fmt::Display for NothingSaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NothingSaved::Omitted(omissions) => f.write_str(&text::join(omissions, "; ")),
            NothingSaved::NoneWatchedWrites(why, omissions) => {
                write!(f, "{why}; {}", text::join(omissions, "; "))
            }
            NothingSaved::NoTrigger => f.write_str("no trigger matched a launch"),
            NothingSaved::NoneSelected(why) => why.fmt(f),
        }
    }
}

impl Outcome {
    /// Returns whether everything that was selected is in the bundle, and can be judged. Launches
    /// that the application gave up on a signal do not count.
    pub fn is_whole(&self) -> bool {
        match self {
            Outcome::Saved(summary) => {
                !summary.omissions().iter().any(Omission::is_failure)
                    && summary.unjudged().next().is_none()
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
    judge: Box<dyn Judge>,
    on_event: &mut OnEvent,
) -> Result<Captured, Error> {
    let asked = &request.settings;
    let selection_ends = asked.on_demand || stop::has_end(&asked.selection);
    if request.when_saved == WhenSaved::Stop && !selection_ends {
        return Err(Error::EndlessSelection);
    }
    let destination = match Destination::claim(&asked.output, request.if_exists) {
        Ok(destination) => destination,
        Err(error @ DestinationError::Unwritable { .. }) => {
            let error = SetupError::Folder(error).into();
            return run_without_capture(error, asked.output.clone(), application, on_event);
        }
        Err(error) => return Err(error.into()),
    };
    let bundle = destination.name().to_owned();
    let settings = settings_for_library(asked, destination.path());
    let session = match Session::start(application, &settings, further, judge) {
        Ok(session) => session,
        // The files in the folder are the other capture's, so nothing is undone.
        Err(error) if has_lost_race(&error) => {
            return Err(DestinationError::InUse(bundle).into());
        }
        Err(error) => {
            destination.undo();
            return run_without_capture(error, bundle, application, on_event);
        }
    };
    if asked.on_demand {
        let bundle = bundle.clone();
        on_event(Event::AwaitingTrigger { bundle });
    }

    let ended = session.run_to_end(request.when_saved, on_event);
    if let Ok(summary) = &ended.sealed
        && let Some((last, remark)) = summary.left_out_builds.first().cloned()
    {
        let count = summary.left_out_builds.len();
        on_event(Event::LeftOutBuilds {
            count,
            last,
            remark,
        });
    }
    let outcome = match ended.sealed {
        Ok(summary) if summary.saved.is_empty() => {
            destination.undo();
            Outcome::NothingSaved(why_nothing_saved(&summary, asked))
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
        bundle,
        outcome,
    })
}

/// Returns whether a session failed to start because another capture made the spool first. One
/// without a launcher takes no claim.
fn has_lost_race(error: &Error) -> bool {
    let Error::Setup(SetupError::Bundle(seal::Error::Create { cause, .. })) = error else {
        return false;
    };
    cause.kind() == io::ErrorKind::AlreadyExists
}

/// Runs the application after a session has failed to start, if the `error` was ours. A job that
/// has waited hours for its turn is not to be lost to our failure.
fn run_without_capture(
    error: Error,
    bundle: PathBuf,
    application: &Application,
    on_event: &mut dyn FnMut(Event),
) -> Result<Captured, Error> {
    let Error::Setup(cause) = error else {
        return Err(error);
    };
    on_event(Event::RunningWithoutCapture(cause));
    Ok(Captured {
        exit_status: application.start_without_library()?.wait(drop),
        bundle,
        outcome: Outcome::NotBegun,
    })
}

/// Returns what the capture library is told. `folder` is the bundle's absolute path.
fn settings_for_library(asked: &Settings, folder: &Path) -> Settings {
    Settings {
        output: folder.into(),
        spool_size: spool_limit(asked, folder),
        ..asked.clone()
    }
}

/// Returns how many bytes may wait for sealing before the application waits.
fn spool_limit(asked: &Settings, folder: &Path) -> Option<u64> {
    // Under `--last` nothing is sealed until the end, so the application would wait for ever.
    if asked.last_in_spool().is_some() {
        return None;
    }
    let limit = asked
        .spool_size
        .unwrap_or_else(|| default_spool_size(folder));
    Some(limit.min(asked.max_size.unwrap_or(u64::MAX)))
}

/// Returns the spool size that suits the disk of a folder, which need not exist yet.
fn default_spool_size(folder: &Path) -> u64 {
    match folder.ancestors().find_map(os::free_space) {
        Some(free) => DEFAULT_SPOOL_BYTES.min(free / FREE_SPACE_DIVISOR),
        None => DEFAULT_SPOOL_BYTES,
    }
}

/// Explains a summary without a saved launch.
fn why_nothing_saved(summary: &Summary, settings: &Settings) -> NothingSaved {
    let omissions = summary.omissions();
    let has_chosen = summary.taken().iter().any(|&taken| taken > 0);
    if let Some(why) = summary.none_writes().filter(|_| !has_chosen) {
        return match omissions.is_empty() {
            true => NothingSaved::NoneSelected(why),
            false => NothingSaved::NoneWatchedWrites(why, omissions),
        };
    }
    if !omissions.is_empty() {
        NothingSaved::Omitted(omissions)
    } else if settings.on_demand && !summary.kernels.is_empty() {
        NothingSaved::NoTrigger
    } else {
        NothingSaved::NoneSelected(summary.why_nothing())
    }
}

//! The spool as it is used from outside the application: by the launcher, by the sealer, by
//! `clreplay trigger`, and by readers of a bundle that may not be finished.

use super::control::{Control, ControlFile, Maker};
use super::create::create;
use super::layout::{SpoolFolder, Subject, VolumeId};
use super::ledger::Ledger;
use super::process::{self, Member};
use super::tenure::Tenures;
use super::volume_reader::VolumeReader;
use crate::os::liveness;
use crate::settings::Settings;
use clreplay_format::select::{Condition, Selection};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Returns whether a bundle's folder holds a spool, and so is a capture that is not sealed yet.
pub fn exists(bundle: &Path) -> bool {
    SpoolFolder::of_bundle(bundle).control().exists()
}

/// How a capture that is not sealed yet stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// Whether it saves launches only when a trigger asks.
    pub on_demand: bool,
    /// Whether another process is sealing it.
    pub has_sealer: bool,
    /// Whether a process of the application is still running.
    pub has_running_process: bool,
    /// Whether it is known to have lost launches.
    pub has_losses: bool,
}

/// Looks at a bundle's spool without writing anything. Returns `None` if there is no spool. What
/// cannot be read counts as false.
///
/// The process that is sealing the spool must not ask: closing the control file would end its lock.
pub fn status(bundle: &Path) -> Option<Status> {
    if !exists(bundle) {
        return None;
    }
    let folder = SpoolFolder::of_bundle(bundle);
    if holds_special_file(&folder) {
        return Some(Status::default());
    }
    let control = File::open(folder.control()).ok();
    Some(Status {
        on_demand: read_settings(&folder).is_ok_and(|settings| settings.on_demand),
        has_sealer: control.as_ref().is_some_and(liveness::is_held),
        has_losses: control.as_ref().is_some_and(ControlFile::tells_of_losses),
        has_running_process: process::members(&folder).iter().any(Member::is_running)
            || Tenures::of(&folder, Subject::Job).are_held(),
    })
}

/// Why a spool cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// Following a link would lead out of the bundle, and opening a pipe could block for ever.
    #[error("{}: it holds a link or a special file, which a bundle may not", spool.display())]
    SpecialFile { spool: PathBuf },
    /// The spool is of another version.
    #[error(
        "{} is an unfinished capture, and finishing it failed: another release of clreplay wrote it",
        bundle.display()
    )]
    OtherRelease { bundle: PathBuf },
    /// The control file or the settings cannot be used.
    #[error("{} is an unfinished capture, and finishing it failed: {cause}", bundle.display())]
    Unreadable { bundle: PathBuf, cause: io::Error },
}

/// An open spool, seen from outside the application.
pub struct Spool {
    folder: SpoolFolder,
    settings: Settings,
    control: ControlFile,
}

impl Spool {
    /// Makes the spool of the bundle `settings.output`, with this process as its sealer. The error
    /// is `AlreadyExists` if another capture has made one there.
    pub fn create(settings: &Settings) -> io::Result<Spool> {
        let folder = SpoolFolder::of_bundle(&settings.output);
        create(&folder, settings, Maker::Launcher)?;
        let control = open_control(&folder)?;
        control.become_sealer();
        Ok(Spool {
            folder,
            settings: settings.clone(),
            control,
        })
    }

    /// Opens the spool that a bundle's folder holds.
    pub fn open(bundle: &Path) -> Result<Spool, OpenError> {
        let folder = SpoolFolder::of_bundle(bundle);
        if holds_special_file(&folder) {
            return Err(OpenError::SpecialFile { spool: folder.0 });
        }
        let unreadable = |cause| OpenError::Unreadable {
            bundle: bundle.into(),
            cause,
        };
        let control = match open_control(&folder) {
            Ok(control) if control.is_of_this_release() => control,
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                return Err(unreadable(error));
            }
            // A control file that is too short is not of this version either.
            Ok(_) | Err(_) => {
                let bundle = bundle.into();
                return Err(OpenError::OtherRelease { bundle });
            }
        };
        let settings = read_settings(&folder).map_err(unreadable)?;
        Ok(Spool {
            folder,
            settings,
            control,
        })
    }

    /// Returns what the capture was asked for. The output is empty unless this process made the
    /// spool.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the counters that all processes share.
    pub fn control(&self) -> &ControlFile {
        &self.control
    }

    /// Returns whether another process is sealing the spool.
    pub fn has_sealer(&self) -> bool {
        self.control.has_sealer()
    }

    /// Asks every process of an on-demand capture to save the launches of a further selection.
    pub fn trigger(&self, selection: Selection, when: Option<Condition>) -> io::Result<()> {
        // Two triggers must not take one index. The control file's lock is the sealer's, so the
        // settings file serves as the mutex, until it is closed.
        let mutex = File::open(self.folder.settings())?;
        mutex.lock()?;
        let index = self.control.get(Control::Triggers);
        let settings = Settings {
            selection,
            when,
            ..Settings::default()
        };
        fs::write(self.folder.trigger(index), settings.to_lines())?;
        // Nobody reads the file before it is counted.
        self.control.set(Control::Triggers, index + 1);
        Ok(())
    }

    /// Returns what a trigger asks for, unless its file cannot be read. [`Control::Triggers`] says
    /// how many there are.
    pub fn read_trigger(&self, index: u64) -> Option<Settings> {
        read_trigger(&self.folder, index)
    }

    /// Opens the account of a process, for the words that the sealer writes.
    pub fn ledger(&self, process: u32) -> io::Result<Ledger> {
        let path = self.folder.process(process);
        Ledger::map(&File::options().read(true).write(true).open(path)?)
    }

    /// Returns the processes that have joined the capture, in the order of their indices.
    pub fn members(&self) -> Vec<Member> {
        process::members(&self.folder)
    }

    /// Returns whether the process of this index is still running.
    pub fn is_running(&self, process: u32) -> bool {
        process::is_running(&self.folder, process)
    }

    /// Returns the ids of the members that are running on this machine.
    pub fn running_pids(&self) -> Vec<u32> {
        let members = self.members().into_iter();
        members.filter_map(|member| member.holder?.pid).collect()
    }

    /// Lists the volumes that are on disk, in order.
    pub fn volumes(&self) -> Vec<VolumeId> {
        self.folder.volumes()
    }

    /// Opens a volume. This fails for one whose journal is yet to be made, or has been deleted.
    pub fn read_volume(&self, id: VolumeId) -> io::Result<VolumeReader> {
        VolumeReader::open(self.folder.volume(id))
    }

    /// Deletes a volume. The journal goes first: without it, what is left is never read.
    pub fn delete_volume(&self, id: VolumeId) -> io::Result<()> {
        let folder = self.folder.volume(id);
        // Its first segment may have gone already.
        if folder.journal().exists() {
            fs::remove_file(folder.journal())?;
        }
        fs::remove_dir_all(folder.path())
    }

    /// Deletes the spool. The control file goes first: without it, the bundle counts as sealed.
    pub fn delete(self) -> io::Result<()> {
        fs::remove_file(self.folder.control())?;
        fs::remove_dir_all(self.folder.path())
    }
}

fn open_control(folder: &SpoolFolder) -> io::Result<ControlFile> {
    let path = folder.control();
    ControlFile::map(File::options().read(true).write(true).open(path)?)
}

pub(super) fn read_settings(folder: &SpoolFolder) -> io::Result<Settings> {
    let lines = fs::read_to_string(folder.settings())?;
    Settings::from_lines(&lines).map_err(io::Error::other)
}

pub(super) fn read_trigger(folder: &SpoolFolder, index: u64) -> Option<Settings> {
    let lines = fs::read_to_string(folder.trigger(index)).ok()?;
    Settings::from_lines(&lines).ok()
}

/// Returns whether the spool is or holds anything but folders and regular files.
fn holds_special_file(folder: &SpoolFolder) -> bool {
    let walk = walkdir::WalkDir::new(folder.path()).follow_root_links(false);
    walk.into_iter()
        .flatten()
        .any(|entry| !entry.file_type().is_dir() && !entry.file_type().is_file())
}

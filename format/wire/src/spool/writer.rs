//! The spool as a process inside the application uses it: joining, reading triggers, and choosing
//! the volume that the next launch goes to.

use super::control::{Control, ControlFile};
use super::create::open_in_application;
use super::layout::{SpoolFolder, VolumeId};
use super::outside::read_trigger;
use super::process::Membership;
use super::volume_writer::VolumeWriter;
use crate::mutex::lock;
use crate::os;
use crate::settings::Settings;
use clreplay_fingerprint::Key;
use clreplay_format::select::Selection;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// The writing end of a spool. Each process of the application has its own.
pub struct SpoolWriter {
    folder: SpoolFolder,
    settings: Arc<Settings>,
    control: Arc<ControlFile>,
    key: Arc<Key>,
    newest: Mutex<Option<NewestVolume>>,
}

/// The volume that new launches go to. Launches that began in an older one still end there.
struct NewestVolume {
    index: u32,
    volume: Arc<VolumeWriter>,
}

impl SpoolWriter {
    /// Opens the spool of the bundle `settings.output`, and makes it if no launcher has.
    pub fn open(mut settings: Settings) -> io::Result<SpoolWriter> {
        // The application may change its working directory.
        settings.output = std::path::absolute(&settings.output)?;
        let folder = SpoolFolder::of_bundle(&settings.output);
        let control = open_in_application(&settings.output, &settings)?;
        control.add(Control::Loaded, 1);
        Ok(SpoolWriter {
            folder,
            settings: Arc::new(settings.for_library()),
            control: Arc::new(control),
            key: Arc::new(Key::random()?),
            newest: Mutex::new(None),
        })
    }

    /// Returns the spool's folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the settings, in which the output is an absolute path, and the selection is that of
    /// the candidates if the capture is sifted.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the counters that all processes share.
    #[inline]
    pub fn control(&self) -> &ControlFile {
        &self.control
    }

    /// Gives this process its index in the capture. `rank` is its MPI rank, and `command` its
    /// command line.
    pub fn join(&self, rank: Option<u64>, command: Vec<String>) -> io::Result<Membership> {
        os::with_own_descriptors(|| Membership::join(&self.folder, rank, command))
    }

    /// Returns the selection of a trigger, unless its file cannot be read. [`Control::Triggers`]
    /// says how many there are.
    pub fn trigger(&self, index: u64) -> Option<Selection> {
        let trigger = os::with_own_descriptors(|| read_trigger(&self.folder, index))?;
        Some(self.settings.candidates(trigger.selection))
    }

    /// Counts a launch that could not be written, and returns how many were lost before it. This
    /// needs no room on the disk.
    pub fn count_loss(&self, error: &io::Error) -> u64 {
        let errno = error.raw_os_error().unwrap_or(0);
        self.control.set(Control::LostErrno, errno as u64);
        self.control.add(Control::Lost, 1)
    }

    /// Returns the volume that the next launch goes to, which is a new one if the last is full.
    pub fn volume(&self, membership: &Membership) -> io::Result<Arc<VolumeWriter>> {
        let process = membership.process().index;
        let mut newest = lock(&self.newest);
        let index = match &*newest {
            Some(newest) if !newest.volume.is_full() => return Ok(newest.volume.clone()),
            Some(newest) => newest.index + 1,
            None => 0,
        };
        if self.settings.last_in_spool().is_some() {
            self.delete_superseded(VolumeId { process, index });
        }
        let volume = Arc::new(VolumeWriter::create(
            self.folder.volume(VolumeId { process, index }),
            self.control.clone(),
            self.settings.clone(),
            self.key.clone(),
        )?);
        *newest = Some(NewestVolume {
            index,
            volume: volume.clone(),
        });
        Ok(volume)
    }

    /// Deletes the volume two before `new`. Under `--last` a volume is full only once it holds
    /// enough launches by itself, so the one before `new` is all that is needed.
    fn delete_superseded(&self, new: VolumeId) {
        if let Some(index) = new.index.checked_sub(2) {
            let superseded = self.folder.volume(VolumeId { index, ..new });
            let _ = os::with_own_descriptors(|| fs::remove_dir_all(superseded.path()));
        }
    }
}

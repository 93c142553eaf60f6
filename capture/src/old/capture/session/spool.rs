//! Joining the spool, and choosing the volume that the next launch goes to.

use super::volume::Volume;
use crate::lock;
use crate::old::os::{self, Words};
use clreplay_format::launch::Process;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Progress, WORDS_BYTES};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// Where launchers of MPI jobs put the rank.
const RANKS: [&str; 6] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
];

pub struct Spool {
    pub folder: PathBuf,
    control_file: File,
    control: Words,
    member: OnceLock<Option<Member>>,
    /// The index of the newest volume, and the volume.
    volume: Mutex<Option<(u32, Arc<Volume>)>>,
}

/// A process joins when it first builds or launches; one that only looks at devices takes no number.
pub struct Member {
    pub process: Process,
    words: Words,
    _lock: File,
}

impl Member {
    #[inline]
    pub fn word(&self, word: Progress) -> &AtomicU64 {
        &self.words[word as usize]
    }
}

/// Makes the spool, where no launcher has. Processes that start together agree on one.
fn create(settings: &Settings, folder: &Path) -> io::Result<()> {
    if settings.output.read_dir().is_ok_and(|mut entries| {
        entries
            .any(|e| e.is_ok_and(|e| !e.file_name().to_string_lossy().starts_with(spool::FOLDER)))
    }) {
        return Err(io::Error::other("the folder is not empty"));
    }
    let partial = folder.with_extension(std::process::id().to_string());
    fs::create_dir_all(&partial)?;
    let mut words = [0; WORDS_BYTES];
    words[..8].copy_from_slice(&spool::VERSION.to_ne_bytes());
    let written = os::may_write(4096)
        .and_then(|()| fs::write(partial.join(spool::CONTROL), words))
        .and_then(|()| fs::write(partial.join(spool::SETTINGS), settings.to_lines()))
        .and_then(|()| fs::rename(&partial, folder));
    let _ = fs::remove_dir_all(&partial);
    if folder.exists() { Ok(()) } else { written }
}

impl Spool {
    pub fn open(settings: &Settings) -> io::Result<Spool> {
        let folder = std::path::absolute(&settings.output)?.join(spool::FOLDER);
        if !folder.exists() {
            create(settings, &folder)?;
        }
        let control_file = os::out_of_the_way(
            File::options()
                .read(true)
                .write(true)
                .open(folder.join(spool::CONTROL))?,
        );
        let control = os::map_words(&control_file)?;
        if control[Control::Version as usize].load(Relaxed) != spool::VERSION {
            return Err(io::Error::other(
                "another release of clreplay began this capture",
            ));
        }
        control[Control::Loaded as usize].fetch_add(1, Relaxed);
        Ok(Spool {
            folder,
            control_file,
            control,
            member: OnceLock::new(),
            volume: Mutex::new(None),
        })
    }

    pub fn bundle(&self) -> PathBuf {
        self.folder.parent().unwrap_or(&self.folder).into()
    }

    #[inline]
    pub fn word(&self, word: Control) -> &'static AtomicU64 {
        &self.control[word as usize]
    }

    /// Counts something that could not be written. The count needs no room on the disk.
    pub fn lose(&self, error: &io::Error) {
        self.word(Control::LostErrno)
            .store(error.raw_os_error().unwrap_or(0) as u64, Relaxed);
        if self.word(Control::Lost).fetch_add(1, Relaxed) == 0 && !self.has_sealer() {
            crate::warn(format_args!(
                "cannot write to {}: {error}; launches are being lost",
                self.folder.display()
            ));
        }
    }

    pub fn has_sealer(&self) -> bool {
        os::is_locked(&self.control_file)
    }

    /// Waits while sealing is too far behind.
    pub fn make_room(&self, settings: &Settings) {
        let behind = || {
            self.word(Control::Written)
                .load(Relaxed)
                .saturating_sub(self.word(Control::Sealed).load(Relaxed))
        };
        while settings.spool_size.is_some_and(|limit| behind() > limit) && self.has_sealer() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[inline]
    pub fn member(&self) -> Option<&Member> {
        self.member
            .get_or_init(|| self.join().inspect_err(|error| self.lose(error)).ok())
            .as_ref()
    }

    fn join(&self) -> io::Result<Member> {
        let rank = RANKS
            .iter()
            .find_map(|name| std::env::var(name).ok()?.parse().ok());
        let mut process = Process {
            index: 0,
            pid: std::process::id(),
            rank,
            command: os::command_line(),
        };
        let file = loop {
            match File::options()
                .read(true)
                .write(true)
                .create_new(true)
                .open(spool::process_file(&self.folder, process.index))
            {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => process.index += 1,
                file => break os::out_of_the_way(file?),
            }
        };
        os::lock_for_life(&file);
        let mut bytes = vec![0; WORDS_BYTES];
        spool::frame(&process, &mut bytes);
        os::may_write(bytes.len() as u64)?;
        (&file).write_all(&bytes)?;
        Ok(Member {
            process,
            words: os::map_words(&file)?,
            _lock: file,
        })
    }

    pub fn volume(&'static self, settings: &'static Settings) -> io::Result<Arc<Volume>> {
        let process = self.member().ok_or(io::ErrorKind::NotFound)?.process.index;
        let mut current = lock(&self.volume);
        let index = match &*current {
            Some((_, volume)) if !volume.is_spent() => return Ok(volume.clone()),
            Some((index, _)) => index + 1,
            None => 0,
        };
        if let (Some(_), Some(old)) = (settings.last, index.checked_sub(2)) {
            // The volume before this one holds the last launches by itself.
            let _ = fs::remove_dir_all(spool::volume_folder(&self.folder, process, old));
        }
        let volume = Arc::new(Volume::create(
            spool::volume_folder(&self.folder, process, index),
            self,
            settings,
        )?);
        *current = Some((index, volume.clone()));
        Ok(volume)
    }
}

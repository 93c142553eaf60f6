//! The spool's folder, as the executable sees it.

use crate::os::{self, FileExt};
use anyhow::{Context, Result, ensure};
use clreplay_format::files::write_atomically;
use clreplay_format::launch::Process;
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Frames, Progress, WORDS_BYTES};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub struct Spool {
    pub folder: PathBuf,
    pub settings: Settings,
    control: File,
    /// Volumes that are sealed, but still on disk.
    retired: HashSet<(u32, u32)>,
}

/// A process that has joined the capture.
pub struct Member {
    pub process: Process,
    /// While it runs: its id as we see it.
    pub pid: Option<u32>,
    pub launches: u64,
    pub done: bool,
}

fn word(file: &File, index: usize) -> u64 {
    let mut bytes = [0; 8];
    file.read_exact_at(&mut bytes, 8 * index as u64)
        .map_or(0, |()| u64::from_ne_bytes(bytes))
}

impl Spool {
    pub fn exists(bundle: &Path) -> bool {
        bundle.join(spool::FOLDER).join(spool::CONTROL).exists()
    }

    pub fn create(settings: &Settings) -> io::Result<Spool> {
        let folder = settings.output.join(spool::FOLDER);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(spool::SETTINGS), settings.to_lines())?;
        let mut words = [0; WORDS_BYTES];
        words[..8].copy_from_slice(&spool::VERSION.to_ne_bytes());
        write_atomically(&folder.join(spool::CONTROL), &words)?;
        let control = File::options()
            .read(true)
            .write(true)
            .open(folder.join(spool::CONTROL))?;
        let spool = Spool {
            folder,
            settings: settings.clone(),
            control,
            retired: HashSet::new(),
        };
        spool.claim();
        Ok(spool)
    }

    pub fn open(bundle: &Path) -> Result<Spool> {
        let folder = bundle.join(spool::FOLDER);
        let unfinished = || {
            format!(
                "{} is an unfinished capture, and finishing it failed",
                bundle.display()
            )
        };
        let is_plain =
            |entry: walkdir::DirEntry| entry.file_type().is_dir() || entry.file_type().is_file();
        let mut entries = walkdir::WalkDir::new(&folder)
            .follow_root_links(false)
            .into_iter()
            .flatten();
        ensure!(
            entries.all(is_plain),
            "{}: it holds a link or a special file, which a bundle may not",
            folder.display()
        );
        let control = File::options()
            .read(true)
            .write(true)
            .open(folder.join(spool::CONTROL))
            .with_context(unfinished)?;
        ensure!(
            word(&control, Control::Version as usize) == spool::VERSION,
            "{}: another release of clreplay wrote it",
            unfinished()
        );
        let lines = fs::read_to_string(folder.join(spool::SETTINGS)).with_context(unfinished)?;
        let settings = Settings::from_lines(&lines)
            .map_err(anyhow::Error::msg)
            .with_context(unfinished)?;
        Ok(Spool {
            folder,
            settings,
            control,
            retired: HashSet::new(),
        })
    }

    /// Becomes the spool's one sealer, if it has none.
    pub fn claim(&self) -> bool {
        os::try_lock(&self.control)
    }

    pub fn has_sealer(&self) -> bool {
        os::lock_holder(&self.control).is_some()
    }

    pub fn get(&self, which: Control) -> u64 {
        word(&self.control, which as usize)
    }

    pub fn set(&self, which: Control, value: u64) {
        let _ = self
            .control
            .write_all_at(&value.to_ne_bytes(), 8 * which as u64);
    }

    pub fn add(&self, which: Control, amount: u64) {
        if amount > 0 {
            self.set(which, self.get(which).saturating_add(amount));
        }
    }

    /// Asks every process for more launches.
    pub fn trigger(&self, selection: Selection) -> io::Result<()> {
        let turn = File::open(self.folder.join(spool::SETTINGS))?;
        turn.lock()?;
        let index = self.get(Control::Triggers);
        write_atomically(
            &spool::trigger_file(&self.folder, index),
            Settings {
                selection,
                ..Settings::default()
            }
            .to_lines()
            .as_bytes(),
        )?;
        self.set(Control::Triggers, index + 1);
        Ok(())
    }

    pub fn is_alive(&self, process: u32) -> bool {
        File::open(spool::process_file(&self.folder, process))
            .is_ok_and(|file| os::lock_holder(&file).is_some())
    }

    pub fn members(&self) -> Vec<Member> {
        let files =
            (0..).map_while(|index| File::open(spool::process_file(&self.folder, index)).ok());
        let member = |mut file: File| {
            file.seek(SeekFrom::Start(WORDS_BYTES as u64)).ok()?;
            Some(Member {
                pid: os::lock_holder(&file),
                launches: word(&file, Progress::Launches as usize),
                done: word(&file, Progress::Done as usize) != 0,
                process: Frames::new(file).read().ok()??,
            })
        };
        files.filter_map(member).collect()
    }

    /// The processes that are running on this machine.
    pub fn pids(&self) -> Vec<u32> {
        self.members()
            .iter()
            .filter_map(|member| member.pid)
            .filter(|&pid| pid != 0)
            .collect()
    }

    /// The process and index of each volume that is yet to be sealed, in order.
    pub fn volumes(&self) -> Vec<(u32, u32)> {
        let parse = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let (process, index) = name.to_str()?.strip_prefix("volume-")?.split_once('-')?;
            Some((process.parse().ok()?, index.parse().ok()?))
        };
        let mut volumes: Vec<_> = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(parse)
            .collect();
        volumes.retain(|key| !self.retired.contains(key));
        volumes.sort_unstable();
        volumes
    }

    pub fn retire(&mut self, (process, index): (u32, u32), delete: bool) {
        self.retired.insert((process, index));
        if delete {
            let folder = spool::volume_folder(&self.folder, process, index);
            // Without its journal, what is left of a volume is never read.
            let _ = fs::remove_file(folder.join(spool::JOURNAL))
                .and_then(|()| fs::remove_dir_all(folder));
        }
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(self.folder.join(spool::CONTROL))?;
        fs::remove_dir_all(&self.folder)
    }
}

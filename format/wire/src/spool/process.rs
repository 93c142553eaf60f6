//! Process files: one for each process that has joined a capture.
//!
//! The file starts with its [`Ledger`], and goes on with one frame that describes the process.
//! The process holds the file's liveness lock. It sees the file as a [`Membership`], and everyone
//! else as a [`Member`].

use super::control::WORDS_BYTES;
use super::frames::{Frames, frame};
use super::layout::SpoolFolder;
use super::ledger::{Account, Ledger};
use crate::numbered::claim_lowest_free;
use crate::os;
use crate::os::liveness::{self, Holder};
use clreplay_format::launch::Process;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

/// This process's place in a capture.
pub struct Membership {
    process: Process,
    ledger: Ledger,
}

impl Membership {
    /// Takes the lowest free process index, and describes this process under it.
    pub(super) fn join(
        folder: &SpoolFolder,
        rank: Option<u64>,
        command: Vec<String>,
    ) -> io::Result<Membership> {
        let (index, mut file) = claim_lowest_free(|index| folder.process(index))?;
        liveness::hold_for_life(&folder.process(index));

        let process = Process {
            index,
            pid: std::process::id(),
            rank,
            command,
        };
        let mut bytes = vec![0; WORDS_BYTES];
        frame(&process, &mut bytes);
        os::may_write(bytes.len() as u64)?;
        file.write_all(&bytes)?;
        Ok(Membership {
            process,
            ledger: Ledger::map(&file)?,
        })
    }

    /// Returns this process as the bundle will describe it.
    #[inline]
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Returns this process's account of its launches, which others read as [`Member::account`].
    #[inline]
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }
}

/// A process that has joined the capture, as another process saw it at one moment.
#[derive(Clone, Debug)]
pub struct Member {
    /// What the process says of itself.
    pub process: Process,
    /// The holder of its liveness lock, which is `None` once the process has ended.
    pub holder: Option<Holder>,
    /// What it says of its launches.
    pub account: Account,
}

impl Member {
    /// Returns whether the process is still running.
    pub fn is_running(&self) -> bool {
        self.holder.is_some()
    }

    /// Reads a process file. Returns `None` if its process has not written all of it.
    fn read(mut file: File) -> Option<Member> {
        let holder = liveness::holder(&file);
        let account = Account::read(&file).ok()?;
        file.seek(SeekFrom::Start(WORDS_BYTES as u64)).ok()?;
        let process = Frames::new(file).read().ok()??;
        Some(Member {
            process,
            holder,
            account,
        })
    }
}

/// Returns the processes that have joined, in the order of their indices.
pub(super) fn members(folder: &SpoolFolder) -> Vec<Member> {
    let files = (0..).map_while(|index| File::open(folder.process(index)).ok());
    files.filter_map(Member::read).collect()
}

/// Returns whether the process of this index is still running.
pub(super) fn is_running(folder: &SpoolFolder, index: u32) -> bool {
    File::open(folder.process(index)).is_ok_and(|file| liveness::is_held(&file))
}

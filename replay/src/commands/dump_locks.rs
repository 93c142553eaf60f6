//! Warns where two commands dump into one folder at once, which may mix their files. Both go on,
//! since they may well dump different launches, or the same programs.

use crate::ui;
use clreplay_recorder::recording::Request;
use clreplay_wire::os::FolderLock;
use clreplay_wire::trace::Config;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The locks on a command's dump folders, which last until this is dropped.
///
/// A folder that cannot be made or opened is left unlocked, and whatever writes to it says why.
pub struct DumpLocks {
    _locks: Vec<FolderLock>,
}

impl DumpLocks {
    /// Locks the folder of `--dump`, if there is one.
    pub fn alone(folder: Option<&Path>) -> DumpLocks {
        DumpLocks::take(folder, FolderLock::try_acquire)
    }

    /// Does the same for one of several shards, which dump different launches and so may share it.
    pub fn among_shards(folder: Option<&Path>) -> DumpLocks {
        DumpLocks::take(folder, FolderLock::try_share)
    }

    /// Locks the folders that a trace dumps to. They may be one folder, and may be that of the
    /// trace's capture, which locks it itself.
    pub fn of_trace(config: &Config, capture: Option<&Request>) -> DumpLocks {
        let of_buffers = config.dump_buffers.as_ref().map(|dump| &dump.folder);
        let folders = config.dump_programs.iter().chain(of_buffers);
        let mut distinct: BTreeSet<PathBuf> = folders.flat_map(|it| make(it)).collect();
        if let Some(Ok(bundle)) = capture.map(|it| it.settings.output.canonicalize()) {
            distinct.remove(&bundle);
        }
        DumpLocks::take(distinct.iter().map(AsRef::as_ref), FolderLock::try_acquire)
    }

    fn take<'a>(
        folders: impl IntoIterator<Item = &'a Path>,
        try_lock: fn(&Path) -> io::Result<Option<FolderLock>>,
    ) -> DumpLocks {
        let mut locks = Vec::new();
        for folder in folders {
            match make(folder).and_then(|folder| try_lock(&folder)) {
                Ok(Some(lock)) => locks.push(lock),
                Ok(None) => ui::warn(format_args!(
                    "another clreplay is writing to {}, so their files may get mixed",
                    folder.display()
                )),
                Err(_) => {}
            }
        }
        DumpLocks { _locks: locks }
    }
}

/// Makes a folder if need be, and returns the one path that all its names lead to.
fn make(folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    folder.canonicalize()
}

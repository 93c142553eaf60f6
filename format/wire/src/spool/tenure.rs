//! Who has a spool that no launcher made: one job at a time, and for each MPI rank one command.
//!
//! A *tenure* is a folder in the spool, with one file that names its holders. They share that file's
//! liveness lock. Once they have all ended, others may begin the next tenure. A tenure appears by a
//! rename, so of those who try at once only one gets it, also across machines, and nobody waits.

use super::create::create_whole;
use super::job::Kin;
use super::layout::{SpoolFolder, Subject};
use crate::os::{self, liveness};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The file in a tenure's folder, with one name on each line.
const HOLDERS: &str = "holders";

/// The tenures of one subject, as they stood at one moment.
pub(super) struct Tenures {
    /// The file of the latest, if there is one.
    latest: Option<PathBuf>,
    /// The folder of the one that would follow.
    next: PathBuf,
}

impl Tenures {
    pub fn of(spool: &SpoolFolder, subject: Subject) -> Tenures {
        let folder = |number: usize| spool.tenure(subject, number);
        let count = (0..).take_while(|&number| folder(number).exists()).count();
        Tenures {
            latest: count.checked_sub(1).map(|last| folder(last).join(HOLDERS)),
            next: folder(count),
        }
    }

    /// Returns whether the latest is that of `kin`.
    pub fn belong_to(&self, kin: &Kin) -> bool {
        let names = self.latest.as_ref().map(fs::read_to_string);
        let names = names.and_then(Result::ok).unwrap_or_default();
        names.lines().any(|name| kin.answers_to(name))
    }

    /// Returns whether a holder of the latest is running.
    pub fn are_held(&self) -> bool {
        self.latest.as_deref().is_some_and(liveness::is_held_at)
    }
}

/// Makes this process a holder for the rest of its life, and returns whether it did. It does not
/// while others than `kin` hold the subject.
pub(super) fn enter(spool: &SpoolFolder, subject: Subject, kin: &Kin) -> io::Result<bool> {
    loop {
        let tenures = Tenures::of(spool, subject);
        if let Some(latest) = &tenures.latest
            && tenures.belong_to(kin)
        {
            liveness::share_for_life(latest);
            return Ok(true);
        }
        if tenures.are_held() {
            return Ok(false);
        }
        match create_whole(&tenures.next, |draft| begin(draft, kin)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            begun => return begun.map(|()| true),
        }
    }
}

/// Fills the folder of a new tenure, which is thus held from the moment that it appears.
fn begin(folder: &Path, kin: &Kin) -> io::Result<()> {
    let file = folder.join(HOLDERS);
    let lines = kin.names.join("\n");
    os::may_write(lines.len() as u64)?;
    fs::write(&file, lines)?;
    liveness::share_for_life(&file);
    Ok(())
}

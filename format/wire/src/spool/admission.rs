//! Decides which folder a process captures into, so that two captures never share one.
//!
//! A launcher's folder is for its application alone. Without a launcher, the folder is for the
//! [`Job`] that comes first. Each job that comes while that one runs gets a bundle of its own inside
//! it, `job-2` and so on, which a search for bundles finds there.

use super::control::Control;
use super::create::open_in_application;
use super::job::Job;
use super::layout::{SpoolFolder, Subject};
use super::outside::read_settings;
use super::process::{self, Member};
use super::tenure::{self, Tenures};
use crate::os;
use crate::settings::Settings;
use std::io;
use std::path::{Path, PathBuf};

/// The number of the first job that gets an inner folder.
const SECOND_JOB: u32 = 2;

/// Where a process may capture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    /// In the folder that it was given, which is its job's.
    AsAsked,
    /// In that folder, after processes that had no launcher and have all ended. They were earlier
    /// steps of its job, or an earlier run.
    AfterEarlierRun,
    /// In this other folder, since another job has the one that it was given.
    Elsewhere(PathBuf),
    /// Nowhere, since the folder is that of a launcher which did not start it.
    Refused,
}

/// Finds the folder for this process, and makes the spool there if need be.
pub fn admit(settings: &Settings) -> io::Result<Admission> {
    os::with_own_descriptors(|| admit_job(settings, Job::current))
}

fn admit_job(settings: &Settings, job: impl FnOnce() -> Option<Job>) -> io::Result<Admission> {
    let asked = std::path::absolute(&settings.output)?;
    let opened = open_in_application(&asked, settings);
    if matches!(&opened, Ok(control) if control.get(Control::HasLauncher) != 0) {
        return Ok(match settings.is_from_launcher() {
            true => Admission::AsAsked,
            false => Admission::Refused,
        });
    }

    let Some(job) = job() else {
        return opened.map(|_| Admission::AsAsked);
    };
    let applicant = Applicant { job, settings };
    // A job stays in its inner folder, even once the outer one is free again or sealed.
    if !applicant.has_been_in(&asked) {
        for inner in inner_folders(&asked).take_while(|inner| inner.exists()) {
            if applicant.has_been_in(&inner) && applicant.enter(&inner)? {
                return Ok(Admission::Elsewhere(inner));
            }
        }
    }
    opened?;
    if applicant.enter(&asked)? {
        return Ok(match have_all_ended(&asked) {
            true => Admission::AfterEarlierRun,
            false => Admission::AsAsked,
        });
    }
    applicant.enter_inner(&asked).map(Admission::Elsewhere)
}

/// A process that has no launcher, and looks for a folder.
struct Applicant<'a> {
    job: Job,
    settings: &'a Settings,
}

impl Applicant<'_> {
    /// Returns whether its job is the latest to have had a bundle's spool.
    fn has_been_in(&self, bundle: &Path) -> bool {
        Tenures::of(&SpoolFolder::of_bundle(bundle), Subject::Job).belong_to(&self.job.whole)
    }

    /// Takes a place in a bundle's spool, and returns whether there was one.
    fn enter(&self, bundle: &Path) -> io::Result<bool> {
        let spool = SpoolFolder::of_bundle(bundle);
        // The processes of a job may select differently, but a bundle has memory or only hashes.
        let is_of_other_kind = |first: Settings| first.hashes_only != self.settings.hashes_only;
        if read_settings(&spool).is_ok_and(is_of_other_kind) {
            return Ok(false);
        }
        if !tenure::enter(&spool, Subject::Job, &self.job.whole)? {
            return Ok(false);
        }
        match &self.job.rank {
            Some((rank, kin)) => tenure::enter(&spool, Subject::Rank(*rank), kin),
            None => Ok(true),
        }
    }

    /// Takes a place in the first inner folder that is its job's or has no launches, and returns it.
    fn enter_inner(&self, outer: &Path) -> io::Result<PathBuf> {
        for inner in inner_folders(outer) {
            match open_in_application(&inner, self.settings) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => continue,
                opened => opened?,
            };
            let is_open_to_it = self.has_been_in(&inner) || !have_all_ended(&inner);
            if is_open_to_it && self.enter(&inner)? {
                return Ok(inner);
            }
        }
        Err(io::ErrorKind::StorageFull.into())
    }
}

fn inner_folders(outer: &Path) -> impl Iterator<Item = PathBuf> {
    (SECOND_JOB..u32::MAX).map(|number| outer.join(format!("job-{number}")))
}

/// Returns whether processes have joined a bundle's spool, and none of them is running.
fn have_all_ended(bundle: &Path) -> bool {
    let members = process::members(&SpoolFolder::of_bundle(bundle));
    !members.is_empty() && !members.iter().any(Member::is_running)
}

#[cfg(test)]
mod tests {
    use super::super::job::Kin;
    use super::*;

    /// Returns the name of the folder that a process of `job` gets, where it asks for `bundle`. The
    /// process counts as running for the rest of the test.
    fn folder_for(bundle: &Path, job: &Job) -> String {
        let settings = Settings {
            output: bundle.into(),
            ..Settings::default()
        };
        match admit_job(&settings, || Some(job.clone())).unwrap() {
            Admission::AsAsked => ".".into(),
            Admission::Elsewhere(inner) => {
                inner.strip_prefix(bundle).unwrap().display().to_string()
            }
            other => panic!("{other:?}"),
        }
    }

    fn folders_for<const N: usize>(jobs: [Job; N]) -> [String; N] {
        let bundle = tempfile::tempdir().unwrap();
        jobs.map(|job| folder_for(bundle.path(), &job))
    }

    fn job(name: &str) -> Job {
        Job {
            whole: Kin::named(name.into()),
            rank: None,
        }
    }

    /// Returns the job of a rank whose MPI job has no name.
    fn rank(rank: u64, command: &str) -> Job {
        Job {
            rank: Some((rank, Kin::named(command.into()))),
            ..job("mpi")
        }
    }

    #[test]
    fn each_job_has_a_folder_that_its_processes_share() {
        let folders = folders_for(["a", "b", "a", "c", "b"].map(job));
        assert_eq!(folders, [".", "job-2", ".", "job-3", "job-2"]);
    }

    #[test]
    fn a_rank_that_is_taken_shows_a_second_job() {
        let folders = folders_for([rank(0, "a0"), rank(1, "a1"), rank(0, "b0"), rank(1, "b1")]);
        assert_eq!(folders, [".", ".", "job-2", "job-2"]);
        assert_eq!(folders_for([rank(0, "a0"), rank(0, "a0")]), [".", "."]);
    }

    #[test]
    fn a_job_keeps_its_folder_once_the_outer_one_is_sealed() {
        let bundle = tempfile::tempdir().unwrap();
        folder_for(bundle.path(), &job("a"));
        folder_for(bundle.path(), &job("b"));
        std::fs::remove_dir_all(SpoolFolder::of_bundle(bundle.path()).path()).unwrap();
        assert_eq!(folder_for(bundle.path(), &job("b")), "job-2");
    }
}

//! Which job a process belongs to, where no launcher says so.
//!
//! A *job* is a command that was started with `CLREPLAY_OUTPUT`, with all that descends from it; or
//! the ranks of one MPI job; or all that have the same `CLREPLAY_JOB`. A process that cannot be shown
//! to belong to a job counts as another: that costs a second folder, and mixes nothing.

use crate::os::Relative;
use crate::settings::{self, OUTPUT};
use std::env;
use std::ffi::OsString;

/// The variable by which processes without a launcher say that they are one job.
pub const JOB: &str = "CLREPLAY_JOB";
/// The variables that have one value in all the ranks of an MPI job, the most exact first.
const MPI_JOB_VARIABLES: [&str; 3] = ["PMIX_NAMESPACE", "PALS_APID", "SLURM_JOB_ID"];

/// The programs that start MPI ranks. They may ask OpenCL for its devices, and launch no kernel.
const MPI_LAUNCHERS: [&str; 7] = [
    "mpirun",
    "mpiexec",
    "hydra_pmi_proxy",
    "orterun",
    "orted",
    "prte",
    "prted",
];

/// The names by which a process knows its own kind. None has a line's end in it.
#[derive(Clone, Debug)]
pub(super) struct Kin {
    /// What it calls its kind, where it comes first.
    pub names: Vec<String>,
    /// What a process that came before it may have called the same kind.
    pub aliases: Vec<String>,
}

impl Kin {
    /// Returns a kind that all its processes know by one name.
    pub fn named(name: String) -> Kin {
        Kin {
            names: vec![name],
            aliases: Vec::new(),
        }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.names.iter().chain(&self.aliases).any(|it| it == name)
    }

    /// Returns the command that this process descends from. That is the eldest of its ancestors to
    /// which the variable was handed down, since the next one up has set it.
    fn of_command() -> Kin {
        let output = env::var_os(OUTPUT).unwrap_or_default();
        let myself = Relative::myself();
        let line: Vec<_> = std::iter::successors(Some(myself), |it| it.parent()).collect();
        let mut eldest = myself;
        for &parent in &line[1..] {
            if !parent.was_started_with(OUTPUT, &output) && !eldest.is_fork_of(parent) {
                break;
            }
            eldest = parent;
        }
        let relatives = line.into_iter().chain(myself.leader());
        Kin {
            names: vec![eldest.unique_name()],
            aliases: relatives.map(Relative::unique_name).collect(),
        }
    }
}

/// A process's job.
#[derive(Clone, Debug)]
pub(super) struct Job {
    /// All its processes.
    pub whole: Kin,
    /// The process's MPI rank, and the processes that have that rank with it. A second claim to one
    /// rank tells two jobs apart that have the same name, or none.
    pub rank: Option<(u64, Kin)>,
}

impl Job {
    /// Returns the job of this process. It opens files.
    ///
    /// A launcher of MPI ranks has none. Ranks on other machines could not tell that it is theirs,
    /// and would leave the folder to it.
    pub fn current() -> Option<Job> {
        (!is_mpi_launcher()).then(Job::of_application)
    }

    fn of_application() -> Job {
        if let Some(name) = variable(JOB) {
            return Job {
                whole: Kin::named(format!("named {name:?}")),
                rank: None,
            };
        }
        let mut whole = Kin::of_command();
        let rank = settings::mpi_rank().map(|rank| (rank, whole.clone()));
        if rank.is_some() {
            let name = MPI_JOB_VARIABLES.into_iter().find_map(variable);
            whole.names.push(format!("mpi {name:?}"));
        }
        Job { whole, rank }
    }
}

fn is_mpi_launcher() -> bool {
    let program = env::current_exe().unwrap_or_default();
    let stem = program.file_stem().unwrap_or_default();
    MPI_LAUNCHERS.iter().any(|&name| stem == name)
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

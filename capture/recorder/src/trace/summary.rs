//! The totals of a trace, over all its processes.

use super::findings::{Note, Problem};
use super::hazards::Hazards;
use super::leaks::Leak;
use super::refusals::Refused;
use super::statistics::Statistics;
use clreplay_format::launch::LaunchId;
use clreplay_wire::trace::DumpedLaunch;

/// What a trace has found so far, or in all.
///
/// Each table has only the rows that were used, with the longest total time first. The unfinished
/// commands, the leaks and the notes are known only at the end.
#[derive(Debug, Default)]
pub struct Summary {
    /// How many processes have called OpenCL.
    pub processes: usize,
    /// How many of them have a process number, because they built or launched something.
    pub numbered_processes: usize,
    /// Host time by entry point.
    pub calls: Vec<CallTotals>,
    /// Device time by kernel.
    pub kernels: Vec<KernelTotals>,
    /// Device time by the entry point of every other command.
    pub transfers: Vec<TransferTotals>,
    /// How many commands failed, or got no times from the driver.
    pub untimed: u64,
    /// The logged calls that the driver refused.
    pub refusals: Vec<Refused>,
    /// The commands that were not seen to end.
    pub unfinished_commands: Vec<UnfinishedCommand>,
    /// The objects that were never released, by process and in the order of their making.
    pub leaks: Vec<Leak>,
    /// The application's mistakes, if they were looked for.
    pub hazards: Hazards,
    /// The launches whose memory was dumped.
    pub dumped: Vec<DumpedLaunch>,
    /// What was dumped and injected.
    pub notes: Vec<Note>,
    /// What was asked for and not done.
    pub problems: Vec<Problem>,
}

/// The calls of one entry point.
#[derive(Debug)]
pub struct CallTotals {
    pub name: String,
    pub times: Statistics,
    /// How many of the calls failed.
    pub failed: u64,
}

/// The launches of the kernels of one name, or of one work size of them.
#[derive(Debug)]
pub struct KernelTotals {
    /// The whole demangled name, followed by the work size if that is timed apart.
    pub name: String,
    /// The same for people, which fits a line.
    pub readable_name: String,
    /// The kernel's name as the application spells it.
    pub function: String,
    pub times: Statistics,
    /// The launch that took longest.
    pub slowest: Option<LaunchId>,
}

/// The commands of one entry point that does not launch a kernel.
#[derive(Debug)]
pub struct TransferTotals {
    pub name: String,
    pub times: Statistics,
    /// How many bytes they moved.
    pub bytes: u64,
}

/// A command that was enqueued and not seen to end, because of a crash or an early exit.
#[derive(Debug, PartialEq, Eq)]
pub struct UnfinishedCommand {
    /// The name of the row in which it would have counted.
    pub name: String,
    /// Its launch number, if it is a launch.
    pub launch: Option<u64>,
}

//! Finds the application's processes, even those that it has left behind, and looks into them.
//!
//! This reads `/proc` itself. A library that lists processes gives their start only to the second,
//! which cannot tell the application's from those of a capture just before, and reads the
//! environment of processes that we must not wait for.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The places of a process's parent and start time among the fields of `/proc/PID/stat` that
/// follow its name.
const PARENT_FIELD: usize = 1;
const START_TIME_FIELD: usize = 19;

/// Returns the processes that were started with `name=value` in their environment, and not before
/// this one.
pub fn processes_with_variable(name: &str, value: &OsStr) -> Vec<u32> {
    let entry = [name.as_bytes(), b"=", value.as_bytes()].concat();
    let own_pid = std::process::id();
    let own_start = start_time(own_pid);
    all_processes()
        .filter(|&pid| pid != own_pid)
        // The start is asked first, because reading the environment of an older process that is
        // stuck in a driver may never return.
        .filter(|&pid| start_time(pid) >= own_start)
        .filter(|&pid| environment_holds(pid, &entry))
        .collect()
}

/// Returns the id of every process that we can see.
fn all_processes() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Returns when a process started, in clock ticks since boot.
fn start_time(pid: u32) -> Option<u64> {
    stat_field(pid, START_TIME_FIELD)
}

fn stat_field<T: std::str::FromStr>(pid: u32, field: usize) -> Option<T> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The name stands in parentheses, and may itself hold spaces and parentheses.
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name.split_whitespace().nth(field)?.parse().ok()
}

/// Returns whether a process was started with this `NAME=value` entry.
fn environment_holds(pid: u32, entry: &[u8]) -> bool {
    let Ok(environment) = fs::read(format!("/proc/{pid}/environ")) else {
        return false;
    };
    environment
        .split(|&byte| byte == 0)
        .any(|found| found == entry)
}

/// The processes that descend from one. A process stays among them when its parent ends, provided
/// that it was seen before.
pub struct Descendants {
    /// For each process that existed at the last look, whether it is one of them.
    known: HashMap<u32, bool>,
}

impl Descendants {
    /// Starts with none. It is cheapest to call this before the ancestor exists.
    pub fn new() -> Descendants {
        let known = all_processes().map(|pid| (pid, false)).collect();
        Descendants { known }
    }

    /// Adds the process from which the others descend.
    pub fn add_ancestor(&mut self, pid: u32) {
        self.known.insert(pid, true);
    }

    /// Returns those that exist now.
    pub fn look(&mut self) -> Vec<u32> {
        let existing: BTreeSet<u32> = all_processes().collect();
        let members = existing.iter().copied();
        let members = members.filter(|&pid| self.includes(pid)).collect();
        self.known.retain(|pid, _| existing.contains(pid));
        members
    }

    fn includes(&mut self, pid: u32) -> bool {
        if let Some(&is_included) = self.known.get(&pid) {
            return is_included;
        }
        let parent = stat_field(pid, PARENT_FIELD);
        let is_included = parent.is_some_and(|parent| self.includes(parent));
        self.known.insert(pid, is_included);
        is_included
    }
}

/// The names and values of environment variables.
pub type Environment = HashMap<OsString, OsString>;

/// Returns the environment that a process was started with. `None` if it cannot be read, or the
/// process has written over it, as one does that sets its title.
pub fn environment_of(pid: u32) -> Option<Environment> {
    let bytes = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let variable = |entry: &[u8]| {
        let entry = entry.strip_suffix(&[0])?;
        let (name, value) = entry.split_at(memchr::memchr(b'=', entry)?);
        Some((
            OsStr::from_bytes(name).into(),
            OsStr::from_bytes(&value[1..]).into(),
        ))
    };
    let entries = bytes.split_inclusive(|&byte| byte == 0);
    entries.map(variable).collect()
}

/// Returns the files that a process has mapped, which include its libraries. `None` if we may not
/// know.
pub fn mapped_files(pid: u32) -> Option<BTreeSet<PathBuf>> {
    let mappings = fs::read(format!("/proc/{pid}/maps")).ok()?;
    // The line of a mapped file ends with its absolute path.
    let files = mappings.split(|&byte| byte == b'\n').filter_map(|line| {
        let path_start = memchr::memchr(b'/', line)?;
        Some(OsStr::from_bytes(&line[path_start..]).into())
    });
    Some(files.collect())
}

/// Returns whether a process has the rights of a user other than ours.
pub fn runs_as_another_user(pid: u32) -> bool {
    let status = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    // The real user comes first, and then the effective one.
    let users = status.lines().find_map(|line| line.strip_prefix("Uid:"));
    let effective = users.and_then(|users| users.split_whitespace().nth(1)?.parse::<u32>().ok());
    effective.is_some_and(|user| user != rustix::process::geteuid().as_raw())
}

/// Returns the start of the name of a process's program.
pub fn program_name(pid: u32) -> String {
    let name = fs::read(format!("/proc/{pid}/comm")).unwrap_or_default();
    String::from_utf8_lossy(&name).trim_end().into()
}

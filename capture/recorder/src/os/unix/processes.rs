//! Finds the processes that the application has left behind, which are no longer its children.
//!
//! This reads `/proc` itself. A library that lists processes gives their start only to the second,
//! which cannot tell the application's from those of a capture just before, and reads the
//! environment of processes that we must not wait for.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

/// The place of a process's start time among the fields of `/proc/PID/stat` that follow its name.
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
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The name stands in parentheses, and may itself hold spaces and parentheses.
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name
        .split_whitespace()
        .nth(START_TIME_FIELD)?
        .parse()
        .ok()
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

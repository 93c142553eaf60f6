//! Exit statuses as a shell reports them: one byte, which also tells of a signal or a failed start.

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM};
use signal_hook::consts::{SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// The status of a process whose end could not be observed.
pub(super) const UNKNOWN: u8 = 1;
/// The status of a program that exists, but cannot be run.
const NOT_EXECUTABLE: u8 = 126;
/// The status of a program that does not exist.
const NOT_FOUND: u8 = 127;
/// A process that a signal ended has this status plus the signal's number.
const SIGNAL_BASE: i32 = 128;

/// The signals with which a process ends itself by a fault, as opposed to being ended.
const CRASHES: [i32; 5] = [SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE];
/// The signals with which a person, a scheduler or a limit ends a process.
const KILLS: [i32; 11] = [
    SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
];

/// Returns the status of a process that has ended.
pub(super) fn of_process(status: ExitStatus) -> u8 {
    match status.code() {
        Some(code) => code as u8,
        None => status.signal().map_or(UNKNOWN, of_signal),
    }
}

/// Returns the status of a process that this signal has ended.
pub(super) fn of_signal(signal: i32) -> u8 {
    (SIGNAL_BASE + signal) as u8
}

/// Returns the status of a program that could not be started, for this reason.
pub(crate) fn of_failed_start(cause: &io::Error) -> u8 {
    match cause.kind() {
        io::ErrorKind::NotFound => NOT_FOUND,
        _ => NOT_EXECUTABLE,
    }
}

/// Returns whether the status tells of a program that could not be started, by us or by a script.
pub fn is_failed_start(status: u8) -> bool {
    matches!(status, NOT_EXECUTABLE | NOT_FOUND)
}

/// Returns the name of the crash that the status tells of, such as `SIGSEGV`.
pub fn crash_name(status: u8) -> Option<&'static str> {
    signal_name(status, &CRASHES)
}

/// Returns the name of the signal, such as `SIGKILL`, if the status tells of an end from outside.
pub(crate) fn kill_name(status: u8) -> Option<&'static str> {
    signal_name(status, &KILLS)
}

/// Returns the name of the signal that the status tells of, if it is one of these.
fn signal_name(status: u8, among: &[i32]) -> Option<&'static str> {
    let signal = among.iter().find(|&&signal| of_signal(signal) == status)?;
    signal_hook::low_level::signal_name(*signal)
}

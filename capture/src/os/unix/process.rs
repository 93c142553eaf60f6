//! The application's process: its command line, its clock, its children and its end.

use clreplay_wire::os::with_own_descriptors;

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Returns the program's name and its arguments.
///
/// `std::env::args` would not do: a library gets them only from some dynamic linkers.
pub fn command_line() -> Vec<String> {
    let line = with_own_descriptors(|| std::fs::read("/proc/self/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line)
        .split_terminator('\0')
        .map(String::from)
        .collect()
}

/// Returns the nanoseconds on a steady clock that all processes share.
#[inline]
pub fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the structure outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * NANOSECONDS_PER_SECOND + time.tv_nsec as u64
}

/// Has `handler` run in the child of every `fork`.
///
/// It must take no lock: the thread that held it in the parent is not there to give it up.
pub fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Has `handler` run when the process exits, before the handlers that were registered earlier.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays.
    unsafe { libc::atexit(handler) };
}

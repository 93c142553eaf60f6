//! Which signals are ignored, in this process and in the application.
//!
//! A process inherits the signals that its parent ignored, as under `nohup`. The application must
//! start with exactly those, although we change a few of them for our own sake.

use signal_hook::consts::{SIGCHLD, SIGPIPE, SIGXFSZ};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The numbers of the standard signals, which leaves out the real-time ones.
const STANDARD_SIGNALS: Range<i32> = 1..32;

/// The signals that we may treat otherwise than our parent did: Rust's runtime changes the first,
/// and [`prepare_process`] the others.
const CHANGED_BY_US: [i32; 3] = [SIGPIPE, SIGXFSZ, SIGCHLD];

/// The signals that were ignored when this process started. Signal N is bit N.
static IGNORED_AT_START: AtomicU64 = AtomicU64::new(0);

/// Has the dynamic linker call [`note_ignored_signals`]. In `main` it would be too late, because
/// Rust's runtime has by then ignored SIGPIPE for itself.
#[used]
// SAFETY: the function takes no argument, and needs nothing but libc.
#[unsafe(link_section = ".init_array")]
static NOTE_BEFORE_MAIN: extern "C" fn() = note_ignored_signals;

/// Fills [`IGNORED_AT_START`].
extern "C" fn note_ignored_signals() {
    for signal in STANDARD_SIGNALS {
        if is_ignored(signal) {
            IGNORED_AT_START.fetch_or(1 << signal, Relaxed);
        }
    }
}

/// Returns whether this process ignores the signal at present.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: the structure is plain data, for which zeros are valid.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: without a new action, the call only fills the structure.
    unsafe { libc::sigaction(signal, std::ptr::null(), &mut action) };
    action.sa_sigaction == libc::SIG_IGN
}

/// Returns whether our parent left this standard signal ignored.
pub fn was_ignored_at_start(signal: i32) -> bool {
    IGNORED_AT_START.load(Relaxed) & (1 << signal) != 0
}

/// Makes this process fit to write bundles and to wait for children. Call it first in `main`.
pub fn prepare_process() {
    // Under `ulimit -f`, a write that is too large then fails, where it would have killed us.
    catch_and_do_nothing(SIGXFSZ);
    // While SIGCHLD is ignored, the system discards the exit statuses of our children.
    if was_ignored_at_start(SIGCHLD) {
        catch_and_do_nothing(SIGCHLD);
    }
}

/// Gives a signal a handler without effect. Unlike ignoring it, that is not inherited by children.
fn catch_and_do_nothing(signal: i32) {
    let _ = signal_hook::flag::register(signal, Arc::default());
}

/// Makes the command start with the ignored signals that it would have had without us.
pub fn restore_in_child(command: &mut Command) {
    let restore = || {
        for signal in CHANGED_BY_US {
            if was_ignored_at_start(signal) {
                // SAFETY: ignoring a signal has no precondition.
                unsafe { libc::signal(signal, libc::SIG_IGN) };
            }
        }
        Ok(())
    };
    // SAFETY: the closure reads an atomic and calls `signal`, both of which are safe after `fork`.
    unsafe { command.pre_exec(restore) };
}

//! Signals: hearing them, and leaving them to an application as it would have had them without us.

use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGCHLD, SIGPIPE, SIGUSR1, SIGUSR2, SIGXFSZ};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// The signals that our parent left ignored, each as its bit.
static IGNORED: AtomicU64 = AtomicU64::new(0);

/// Runs before Rust's runtime, which ignores SIGPIPE for itself.
#[used]
// SAFETY: the function takes no argument, and needs nothing but libc.
#[unsafe(link_section = ".init_array")]
static NOTE_IGNORED: extern "C" fn() = {
    extern "C" fn note() {
        for signal in 1..32 {
            // SAFETY: the structure is plain data, and the call only fills it.
            let action = unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                action
            };
            IGNORED.fetch_or(
                u64::from(action.sa_sigaction == libc::SIG_IGN) << signal,
                Relaxed,
            );
        }
    }
    note
};

fn was_ignored(signal: i32) -> bool {
    IGNORED.load(Relaxed) & (1 << signal) != 0
}

/// Under `ulimit -f` a write then fails, where it would have killed us. And children's statuses are not discarded.
pub fn prepare_signals() {
    for signal in [SIGXFSZ]
        .into_iter()
        .chain(was_ignored(SIGCHLD).then_some(SIGCHLD))
    {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
}

/// Has the command ignore what our parent ignored and we do not.
pub fn inherit_ignored_signals(command: &mut Command) {
    let restore = || {
        for signal in [SIGPIPE, SIGXFSZ, SIGCHLD]
            .into_iter()
            .filter(|&signal| was_ignored(signal))
        {
            // SAFETY: ignoring a signal has no precondition.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(())
    };
    // SAFETY: the closure makes only calls that are safe after a `fork`.
    unsafe { command.pre_exec(restore) };
}

/// One that is ignored, as under `nohup`, stays so.
fn catch(signals: &[i32]) -> Arc<AtomicUsize> {
    let caught = Arc::new(AtomicUsize::new(0));
    for &signal in signals.iter().filter(|&&signal| !was_ignored(signal)) {
        let _ = signal_hook::flag::register_usize(signal, caught.clone(), signal as usize);
    }
    caught
}

fn take(caught: &AtomicUsize) -> Option<i32> {
    Some(caught.swap(0, Relaxed) as i32).filter(|&signal| signal != 0)
}

/// The signal that has asked us to end since the last call. From the first call on, such signals do not end us.
pub fn take_signal() -> Option<i32> {
    crate::os::interrupts::catch();
    crate::os::interrupts::take().map(|it| i32::from(it.exit_status()) - 128)
}

/// Likewise for those that mean something to the application alone.
pub fn take_user_signal() -> Option<i32> {
    static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| catch(&[SIGUSR1, SIGUSR2]));
    take(&CAUGHT)
}

pub fn send_signal(pid: u32, signal: i32) {
    if let (Some(pid), Some(signal)) = (Pid::from_raw(pid as i32), Signal::from_named_raw(signal)) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}

pub fn is_in_our_group(pid: u32) -> bool {
    rustix::process::getpgid(Pid::from_raw(pid as i32))
        .is_ok_and(|group| group == rustix::process::getpgrp())
}

/// An idle child. Nothing in a signal says whether it went to us alone or to our whole group, but this one's death
/// does. It ends with us, when its input does.
pub struct Witness(Option<Child>);

impl Witness {
    pub fn new() -> Witness {
        let mut command = Command::new("/bin/cat");
        // No core file can be written there.
        command
            .current_dir("/proc")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Witness(command.spawn().ok())
    }

    /// Whether the group has had this signal.
    pub fn saw(&mut self, signal: i32) -> bool {
        let Some(status) = self.0.as_mut().and_then(|child| child.try_wait().ok()?) else {
            return false;
        };
        *self = Witness::new();
        status.signal() == Some(signal)
    }
}

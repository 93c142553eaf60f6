//! OLD

use super::system;
use rustix::fs::FlockOperation;
use rustix::process::{Flock, FlockType, Pid, Signal};
use std::fs::File;
pub use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

pub fn describe_exit(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!(
            "was killed by {}",
            signal_hook::low_level::signal_name(signal).unwrap_or("a signal")
        ),
        None => format!("exited with status {}", status.code().unwrap_or(1)),
    }
}
pub fn end_with_parent() {
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let none = rustix::process::Rlimit {
        current: Some(0),
        ..rustix::process::getrlimit(rustix::process::Resource::Core)
    };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
}
pub fn try_lock(file: &File) -> bool {
    rustix::fs::fcntl_lock(file, FlockOperation::NonBlockingLockExclusive).is_ok()
}
pub fn lock_holder(file: &File) -> Option<u32> {
    let ask = |start| {
        rustix::process::fcntl_getlk(
            file,
            &Flock {
                start,
                length: 1,
                ..FlockType::WriteLock.into()
            },
        )
    };
    let lock = [0, 1].into_iter().find_map(|byte| ask(byte).ok()?)?;
    Some(Pid::as_raw(lock.pid).max(0) as u32)
}
pub fn take_signal() -> Option<i32> {
    system::interrupts::catch();
    system::interrupts::take().map(|it| i32::from(it.exit_status()) - 128)
}

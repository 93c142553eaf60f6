//! The limits that `ulimit` sets. The application may lower them at any time.

use std::io;

/// Fails if this process may not have a file of `size` bytes (`ulimit -f`). Ask before writing
/// from inside an application, because the write itself would kill it with a signal.
pub fn may_write(size: u64) -> io::Result<()> {
    if size > current_limit(libc::RLIMIT_FSIZE as _) {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    Ok(())
}

/// Returns whether this process's address space or data is limited (`ulimit -v` or `-d`).
///
/// Start no thread then that can be done without: its stack, and the arena that `malloc` reserves
/// for it, would take some 70 MiB from the application for good.
pub(super) fn has_memory_limit() -> bool {
    let is_limited = |resource| current_limit(resource as _) != libc::RLIM_INFINITY;
    is_limited(libc::RLIMIT_AS) || is_limited(libc::RLIMIT_DATA)
}

fn current_limit(resource: libc::c_int) -> libc::rlim_t {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: the structure outlives the call.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit.rlim_cur
}

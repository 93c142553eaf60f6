//! Whether this process was started with a standard output that it can write to.
//!
//! Rust hides it where it was not: its runtime opens `/dev/null` in place of a closed one, and its
//! library takes a write that is refused with `EBADF` for a success.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether standard output was closed, or open only for reading, when this process started.
static WAS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Has the dynamic linker call [`note_whether_closed`], before Rust's runtime starts.
#[used]
// SAFETY: the function takes no argument, and needs nothing but libc.
#[unsafe(link_section = ".init_array")]
static NOTE_BEFORE_MAIN: extern "C" fn() = note_whether_closed;

/// Sets [`WAS_CLOSED`].
extern "C" fn note_whether_closed() {
    // SAFETY: the call only asks about a descriptor, which need not be open.
    let flags = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFL) };
    let is_closed = flags < 0 || flags & libc::O_ACCMODE == libc::O_RDONLY;
    WAS_CLOSED.store(is_closed, Relaxed);
}

/// Fails, as a write should, if nothing can be written to standard output.
pub fn check_open() -> io::Result<()> {
    if WAS_CLOSED.load(Relaxed) {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    Ok(())
}

//! Writing to the application's standard error, which it may have closed or replaced.

use std::sync::OnceLock;
use std::{io, mem, ptr};

/// The device and the inode of a file.
type Identity = (libc::dev_t, libc::ino_t);

/// The signals with which the system punishes a write that fails, each with its error.
const PUNISHMENTS: [(libc::c_int, libc::c_int); 2] =
    [(libc::SIGPIPE, libc::EPIPE), (libc::SIGXFSZ, libc::EFBIG)];

/// The file that was the standard error when we first looked.
static ORIGINAL: OnceLock<Option<Identity>> = OnceLock::new();

/// Takes the present standard error for the one to write to, unless that has been done before.
pub fn note_standard_error() {
    ORIGINAL.get_or_init(identity);
}

/// Writes to the standard error, unless its descriptor has become that of another file.
pub fn write_to_standard_error(text: &str) {
    let original = *ORIGINAL.get_or_init(identity);
    if original.is_none() || identity() != original {
        return;
    }
    clreplay_wire::os::without_signals(|| {
        // SAFETY: the text outlives the call.
        let written = unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        let errno = io::Error::last_os_error().raw_os_error();
        for (signal, cause) in PUNISHMENTS {
            if written < 0 && errno == Some(cause) {
                discard_pending(signal);
            }
        }
    });
}

/// Returns the file behind the standard error's descriptor, if the process can have inherited it.
fn identity() -> Option<Identity> {
    // SAFETY: the structure is plain data and outlives the call, and neither call changes anything.
    unsafe {
        let mut status: libc::stat = mem::zeroed();
        let survives_exec = libc::fcntl(libc::STDERR_FILENO, libc::F_GETFD) == 0;
        let is_known = survives_exec && libc::fstat(libc::STDERR_FILENO, &mut status) == 0;
        is_known.then_some((status.st_dev, status.st_ino))
    }
}

/// Takes away a blocked signal that this thread has been sent.
fn discard_pending(signal: libc::c_int) {
    // SAFETY: both structures are plain data that outlive the calls. The timeout is zero.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, signal);
        libc::sigtimedwait(&signals, ptr::null_mut(), &mem::zeroed());
    }
}

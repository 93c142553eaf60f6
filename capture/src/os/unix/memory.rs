//! This process's memory: what lies at an address that we do not trust.

use super::threads::thread_id;
use std::io::{self, Read};
use std::os::fd::AsRawFd;

fn page_size() -> u64 {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// Returns whether an address lies in this process's memory.
pub fn is_mapped(address: u64) -> bool {
    let page = address & !(page_size() - 1);
    let mut residency = 0;
    // SAFETY: `mincore` does not touch the page, and writes one byte for it.
    unsafe { libc::mincore(page as _, 1, &mut residency) == 0 }
}

/// Fills `bytes` from an address of this process, and returns false where that would fault.
pub fn read_own_memory(address: u64, bytes: &mut [u8]) -> bool {
    let source = libc::iovec {
        iov_base: address as _,
        iov_len: bytes.len(),
    };
    let destination = libc::iovec {
        iov_base: bytes.as_mut_ptr().cast(),
        ..source
    };
    // It names this thread, because the process's first thread may have ended.
    // SAFETY: the kernel checks the source, and the destination has room.
    let copied =
        unsafe { libc::process_vm_readv(thread_id() as _, &destination, 1, &source, 1, 0) };
    if copied >= 0 {
        return copied as usize == bytes.len();
    }
    let is_unreadable = io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT);
    // Any other error means that a sandbox forbids the call.
    !is_unreadable && read_through_pipe(address, bytes).is_ok()
}

/// Has the kernel copy the memory into a pipe, which it refuses if the memory cannot be read.
fn read_through_pipe(mut address: u64, bytes: &mut [u8]) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    // An empty pipe takes this much without blocking.
    for part in bytes.chunks_mut(libc::PIPE_BUF) {
        // SAFETY: the descriptor is open, and the kernel checks the source.
        let written = unsafe { libc::write(writer.as_raw_fd(), address as _, part.len()) };
        if written != part.len() as isize {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        reader.read_exact(part)?;
        address += part.len() as u64;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the address of a page that is mapped, and may not be read.
    fn forbidden_page() -> u64 {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
        let page = unsafe { libc::mmap(std::ptr::null_mut(), 1, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(page, libc::MAP_FAILED);
        page as u64
    }

    #[test]
    fn a_page_that_is_mapped_but_forbidden_is_not_read() {
        let page = forbidden_page();
        assert!(is_mapped(page));
        assert!(!read_own_memory(page, &mut [0; 8]));
    }

    #[test]
    fn the_pipe_refuses_a_forbidden_page() {
        assert!(read_through_pipe(forbidden_page(), &mut [0; 8]).is_err());
    }

    #[test]
    fn the_pipe_copies_more_than_it_can_hold() {
        let original: Vec<u8> = (0..200_000).map(|index| (index % 251) as u8).collect();
        let mut copy = vec![0; original.len()];
        read_through_pipe(original.as_ptr() as u64, &mut copy).unwrap();
        assert!(copy == original);
    }
}

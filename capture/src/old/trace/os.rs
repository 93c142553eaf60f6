//! What tracing needs from the operating system.

use clreplay_wire::old_trace::{READ_AT, RING_AT, RING_BYTES, WRITTEN_AT};
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering};

/// Bytes on their way to the launcher, in a mapped file: what is written survives a crash, and costs no system call.
pub struct Ring {
    address: usize,
    written: u64,
    /// What the launcher had read when we last looked.
    read: u64,
    _lock: File,
}

impl Ring {
    pub fn map(file: File) -> io::Result<Ring> {
        let (file, size) = (crate::old::os::out_of_the_way(file), RING_AT + RING_BYTES);
        crate::old::os::lock_for_life(&file);
        crate::old::os::may_write(size as u64)?;
        // SAFETY: the descriptor is open. With the space reserved, a full disk cannot fault a write to the mapping.
        if let error @ 1.. = unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, size as _) } {
            return Err(io::Error::from_raw_os_error(error));
        }
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
        match unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                size,
                protection,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            address => Ok(Ring {
                address: address as usize,
                written: 0,
                read: 0,
                _lock: file,
            }),
        }
    }

    fn word(&self, at: usize) -> &AtomicU64 {
        // SAFETY: both counts are aligned, lie in the mapping, which stays, and are used only through atomics.
        unsafe { &*((self.address + at) as *const AtomicU64) }
    }

    /// Writes all of `bytes`, or nothing if there is no room for them yet.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        let end = self.written + bytes.len() as u64;
        if end - self.read > RING_BYTES as u64 {
            // The launcher's write of the count is not atomic, so only a steady value is believed.
            let read = self.word(READ_AT).load(Ordering::Acquire);
            std::thread::yield_now();
            if read == self.word(READ_AT).load(Ordering::Acquire) {
                self.read = read.min(self.written);
            }
            return false;
        }
        let at = self.written as usize % RING_BYTES;
        let (first, second) = bytes.split_at(bytes.len().min(RING_BYTES - at));
        let ring = (self.address + RING_AT) as *mut u8;
        // SAFETY: both parts lie in the ring, where the launcher has finished reading.
        unsafe {
            ring.add(at)
                .copy_from_nonoverlapping(first.as_ptr(), first.len());
            ring.copy_from_nonoverlapping(second.as_ptr(), second.len());
        }
        self.written = end;
        self.word(WRITTEN_AT).store(end, Ordering::Release);
        true
    }
}

/// Nanoseconds on a clock that all processes share.
#[inline]
pub fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the structure outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn thread_id() -> u32 {
    // SAFETY: the call has no precondition.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Reads up to a page of this process's memory, unless that would fault.
pub fn copy_from(address: u64, to: &mut [u8]) -> bool {
    let [local, remote] = [to.as_mut_ptr() as u64, address].map(|at| libc::iovec {
        iov_base: at as _,
        iov_len: to.len(),
    });
    // SAFETY: the kernel checks the source, and there is room for what is asked for.
    let copied = unsafe { libc::process_vm_readv(thread_id() as _, &local, 1, &remote, 1, 0) };
    if copied >= 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) {
        return copied == to.len() as isize;
    }
    // A sandbox forbids the call. What is mapped is nearly always readable.
    let last = address.checked_add(to.len().saturating_sub(1) as u64);
    let is_mapped =
        crate::old::os::is_mapped(address) && last.is_some_and(crate::old::os::is_mapped);
    if is_mapped {
        // SAFETY: both ends are mapped, and no other page lies between them.
        unsafe { to.as_mut_ptr().copy_from(address as *const u8, to.len()) };
    }
    is_mapped
}

/// Where the application made the current call, as `file+offset`, which `addr2line` takes.
pub fn caller() -> String {
    let place = |address: usize| {
        // SAFETY: `Dl_info` is plain data, and on success its file name is a C string.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as _, &mut found) != 0 && !found.dli_fname.is_null()).then(|| {
                (
                    CStr::from_ptr(found.dli_fname).to_string_lossy(),
                    address - found.dli_fbase as usize,
                )
            })
        }
    };
    let mut frames = [std::ptr::null_mut(); 24];
    // SAFETY: there is room for as many frames.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as _) } as usize;
    // A return address lies after the call, perhaps on the next line.
    let mut places = frames[..count]
        .iter()
        .filter_map(|&frame| place((frame as usize).saturating_sub(1)));
    let own = places.next().map(|place| place.0);
    let outside =
        places.find(|(file, _)| Some(file) != own.as_ref() && !file.contains("libOpenCL"));
    outside
        .map(|(file, offset)| format!("{file}+{offset:#x}"))
        .unwrap_or_default()
}

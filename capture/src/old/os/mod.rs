//! What the library needs from the operating system.

use clreplay_wire::spool::WORDS_BYTES;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// A reference that can be replaced without a lock, as it must be in the child of a `fork`.
pub struct Slot<T>(AtomicPtr<T>);

impl<T: Sync> Slot<T> {
    pub const fn new() -> Self {
        Slot(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or came from a `&'static T` in `set`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(
            value.map_or(std::ptr::null_mut(), |value| {
                std::ptr::from_ref(value).cast_mut()
            }),
            Ordering::Release,
        );
    }
}

pub type Words = &'static [AtomicU64; WORDS_BYTES / 8];

/// The first words of a file, shared with every process that maps or reads it. They outlive a crash.
pub fn map_words(file: &File) -> io::Result<Words> {
    if file.metadata()?.len() < WORDS_BYTES as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
    let page = unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            WORDS_BYTES,
            protection,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        )
    };
    if page == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the mapping is aligned, long enough, never unmapped, and used only through atomics.
    Ok(unsafe { &*page.cast() })
}

/// Moves a long-lived file away from the low descriptors, which applications close and reuse as they please.
pub fn out_of_the_way(file: File) -> File {
    // SAFETY: duplicating an open descriptor has no precondition.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 700) } {
        -1 => file,
        // SAFETY: the descriptor is new, and nothing else owns it.
        high => unsafe { File::from_raw_fd(high) },
    }
}

fn whole_file_lock() -> libc::flock {
    // SAFETY: `flock` is plain data, and zeros mean the whole file.
    libc::flock {
        l_type: libc::F_WRLCK as _,
        ..unsafe { std::mem::zeroed() }
    }
}

/// Takes locks that end with this process, and that its children do not inherit.
///
/// The one on byte 0 tells others our id, but ends when the application closes any descriptor of the file, as a
/// scan of its folders would. The one on byte 1 belongs to a mapping, which nothing closes.
pub fn lock_for_life(file: &File) {
    let byte = |at| libc::flock {
        l_start: at,
        l_len: 1,
        ..whole_file_lock()
    };
    if let Ok(own) = File::options()
        .read(true)
        .write(true)
        .open(format!("/proc/self/fd/{}", file.as_raw_fd()))
    {
        // SAFETY: the structure outlives the call, and the new mapping is never touched.
        unsafe {
            libc::fcntl(own.as_raw_fd(), libc::F_OFD_SETLK, &byte(1));
            let page = libc::mmap(
                std::ptr::null_mut(),
                1,
                libc::PROT_NONE,
                libc::MAP_SHARED,
                own.as_raw_fd(),
                0,
            );
            if page != libc::MAP_FAILED {
                libc::madvise(page, 1, libc::MADV_DONTFORK);
            }
        }
    }
    // SAFETY: the structure outlives the call.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLK, &byte(0)) };
}

pub fn is_locked(file: &File) -> bool {
    let mut lock = whole_file_lock();
    // SAFETY: the structure outlives the call.
    unsafe {
        libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut lock) == 0
            && i32::from(lock.l_type) != libc::F_UNLCK
    }
}

/// Fails where a file of this size would pass `ulimit -f`: the write itself would kill the application.
pub fn may_write(size: u64) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: the structure outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if size > limit.rlim_cur {
        Err(io::Error::from_raw_os_error(libc::EFBIG))
    } else {
        Ok(())
    }
}

/// Reads a header. A pipe or a device is left alone: reading it would take its data from the compiler.
pub fn read_regular_file(path: &Path, limit: u64) -> Option<Vec<u8>> {
    path.metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() <= limit)?;
    let mut bytes = Vec::new();
    File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .ok()?
        .take(limit)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}

/// Threads started by `spawn` never receive the application's signals.
pub fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data that outlive the calls, and the mask is put back.
    unsafe {
        let (mut all, mut previous) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut previous);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &previous, std::ptr::null_mut());
        spawned
    }
}

/// Holds `pthread_cancel` off: our waits and writes would act on it, and our frames cannot be unwound that way.
pub struct Uncancelled(libc::c_int);

unsafe extern "C" {
    fn pthread_setcancelstate(state: libc::c_int, previous: *mut libc::c_int) -> libc::c_int;
}

impl Uncancelled {
    pub fn new() -> Uncancelled {
        const DISABLE: libc::c_int = 1;
        let mut previous = 0;
        // SAFETY: `previous` outlives the call.
        unsafe { pthread_setcancelstate(DISABLE, &mut previous) };
        Uncancelled(previous)
    }
}

impl Drop for Uncancelled {
    fn drop(&mut self) {
        // SAFETY: this is the state that the thread had.
        unsafe { pthread_setcancelstate(self.0, &mut 0) };
    }
}

pub fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays.
    unsafe { libc::atexit(handler) };
}

/// Whether `word` is an address in this process's memory.
pub fn is_mapped(word: u64) -> bool {
    // SAFETY: `sysconf` has no precondition, and `mincore` only looks; it writes one byte for one page.
    unsafe {
        libc::mincore(
            (word & !(libc::sysconf(libc::_SC_PAGESIZE) as u64 - 1)) as _,
            1,
            &mut 0,
        ) == 0
    }
}

/// The machine's memory, or what a container or a batch job may have of it.
pub fn memory_limit() -> u64 {
    static LIMIT: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        // SAFETY: `sysconf` has no precondition.
        let physical = unsafe {
            libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64
        };
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let own = groups
            .lines()
            .find_map(|line| line.strip_prefix("0::/"))
            .unwrap_or_default();
        let limit = |group: &Path| {
            std::fs::read_to_string(Path::new("/sys/fs/cgroup").join(group).join("memory.max"))
        };
        Path::new(own)
            .ancestors()
            .filter_map(|group| limit(group).ok()?.trim().parse().ok())
            .fold(physical, u64::min)
    });
    *LIMIT
}

pub fn command_line() -> Vec<String> {
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    String::from_utf8_lossy(&line)
        .split_terminator('\0')
        .map(String::from)
        .collect()
}

/// Where a loader may be, in the order in which the dynamic linker would look.
pub fn loader_candidates() -> Vec<PathBuf> {
    let mut folders: Vec<_> = std::env::var_os("LD_LIBRARY_PATH")
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let mut configured: Vec<_> = std::fs::read_dir("/etc/ld.so.conf.d")
        .into_iter()
        .flatten()
        .flatten()
        .map(|e| e.path())
        .collect();
    configured.sort();
    for text in configured
        .iter()
        .filter_map(|file| std::fs::read_to_string(file).ok())
    {
        folders.extend(
            text.lines()
                .filter(|line| line.starts_with('/'))
                .map(PathBuf::from),
        );
    }
    folders.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));
    folders
        .iter()
        .map(|folder| folder.join("libOpenCL.so.1"))
        .filter(|file| file.exists())
        .collect()
}

//! Shared libraries: the installed OpenCL loaders, and the one that made the current call.

use std::ffi::CStr;
use std::path::PathBuf;
use std::{env, fs, ptr};

const LOADER_FILE: &str = "libOpenCL.so.1";
/// What the path of any OpenCL loader contains.
const LOADER_STEM: &str = "libOpenCL";
/// How many stack frames are searched for the application's.
const MAX_FRAMES: usize = 48;

/// Returns the OpenCL loaders that are installed, in the order in which the dynamic linker looks.
///
/// The linker itself cannot be asked: given the loader's name, it answers with this library, which
/// is loaded under that name already.
pub fn loader_candidates() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(path) = env::var_os("LD_LIBRARY_PATH") {
        folders.extend(env::split_paths(&path));
    }
    folders.extend(configured_folders());
    folders.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));
    let files = folders.iter().map(|folder| folder.join(LOADER_FILE));
    files.filter(|file| file.exists()).collect()
}

/// Returns the folders of libraries that the system's packages have registered.
fn configured_folders() -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir("/etc/ld.so.conf.d") else {
        return Vec::new();
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();

    let mut folders = Vec::new();
    for file in files {
        let text = fs::read_to_string(file).unwrap_or_default();
        let paths = text.lines().filter(|line| line.starts_with('/'));
        folders.extend(paths.map(PathBuf::from));
    }
    folders
}

/// Returns where the application made the current call, as `file+offset`, which `addr2line` takes.
/// It is empty if that cannot be found out.
pub fn caller() -> String {
    let mut frames = [ptr::null_mut(); MAX_FRAMES];
    // SAFETY: there is room for as many frames.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MAX_FRAMES as _) } as usize;
    // A return address lies after its call, perhaps on the next line.
    let mut calls = frames[..count]
        .iter()
        .filter_map(|&frame| CodeLocation::of((frame as usize).saturating_sub(1)));

    let Some(own) = calls.next() else {
        return String::new();
    };
    match calls.find(|call| call.file != own.file && !call.file.contains(LOADER_STEM)) {
        Some(CodeLocation { file, offset }) => format!("{file}+{offset:#x}"),
        None => String::new(),
    }
}

/// A place in an executable or a shared library.
struct CodeLocation {
    file: String,
    offset: usize,
}

impl CodeLocation {
    fn of(address: usize) -> Option<CodeLocation> {
        let library = library_at(address)?;
        // SAFETY: the name is a C string, and code that is on the stack stays loaded.
        let file = unsafe { CStr::from_ptr(library.dli_fname) };
        Some(CodeLocation {
            file: file.to_string_lossy().into_owned(),
            offset: address - library.dli_fbase as usize,
        })
    }
}

/// Describes the library that holds an address, if there is one and it has a name.
fn library_at(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: `Dl_info` is plain data.
    let mut library: libc::Dl_info = unsafe { std::mem::zeroed() };
    // SAFETY: the address is only looked up, and the structure outlives the call.
    let found = unsafe { libc::dladdr(address as _, &mut library) } != 0;
    (found && !library.dli_fname.is_null()).then_some(library)
}

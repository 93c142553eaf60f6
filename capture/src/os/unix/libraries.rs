//! Shared libraries: the installed OpenCL loaders, and the one that made the current call.

use super::loaded::libraries_holding;
use clreplay_wire::trace::CodePlace;
use std::path::PathBuf;
use std::{env, fs};

const LOADER_FILE: &str = "libOpenCL.so.1";
/// What the path of any OpenCL loader contains.
const LOADER_STEM: &str = "libOpenCL";
/// How many stack frames are searched for the application's.
const MAX_FRAMES: usize = 48;
/// How many of the application's innermost frames are named.
const MAX_CALLERS: usize = 3;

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
    let innermost = CallStack::current().callers().into_iter().next();
    innermost.map(|it| it.to_string()).unwrap_or_default()
}

/// The return addresses on a thread's stack. Taking them costs far less than naming them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallStack([usize; MAX_FRAMES]);

impl CallStack {
    pub fn current() -> CallStack {
        let mut frames = [0; MAX_FRAMES];
        // SAFETY: there is room for as many frames, and a `usize` has the layout of an address.
        unsafe { libc::backtrace(frames.as_mut_ptr().cast(), MAX_FRAMES as _) };
        CallStack(frames)
    }

    /// Returns where the application made the call, and then the callers of that code. If all
    /// those are in libraries, the program's own innermost frame follows them.
    pub fn callers(&self) -> Vec<CodePlace> {
        // A return address lies after its call, perhaps on the next line.
        let calls = self.0.iter().filter_map(|frame| frame.checked_sub(1));
        let mut places = calls.filter_map(place_of);
        let Some(own) = places.next() else {
            return Vec::new();
        };
        let mut outside = places.filter(|it| it.file != own.file && !it.file.contains(LOADER_STEM));
        let mut callers: Vec<CodePlace> = outside.by_ref().take(MAX_CALLERS).collect();

        let program = env::current_exe().unwrap_or_default();
        let is_in_program = |place: &CodePlace| place.file == program.to_string_lossy();
        if !callers.iter().any(is_in_program) {
            callers.extend(outside.find(is_in_program));
        }
        callers
    }
}

/// Returns the place of an instruction, if it lies in the program or in a library.
fn place_of(address: usize) -> Option<CodePlace> {
    let library = libraries_holding(&[address]).pop()?;
    let offset = library.offset_of(address) as u64;
    let mut file = library.path;
    if file.as_os_str().is_empty() {
        file = env::current_exe().ok()?;
    }
    let file = file.to_string_lossy().into_owned();
    Some(CodePlace { file, offset })
}

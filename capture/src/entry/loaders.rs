//! The OpenCL loaders in this process, of which there may be several.
//!
//! A Python wheel brings a private loader, and a native library beside it uses the system's. Each
//! loader starts its layers only when it is first asked for platforms, so one that is just handed
//! the other's objects would never come through us. Therefore we look for loaders ourselves, and
//! ask each for its platforms. One that passes us by all the same is named to the user.

use super::probe;
use crate::api::{EntryPoint, Id, Kind, guarded};
use crate::os::{self, LoadedLibrary};
use crate::warn;
use clreplay_wire::mutex::lock;
use memchr::memmem;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// No loader is larger than this. It keeps us from searching through drivers and frameworks.
const LARGEST_LOADER_BYTES: usize = 1 << 20;
/// What every loader holds: the function that it looks up in a driver, and how the names of its
/// environment variables start. A driver holds only the first.
const LOADER_MARKS: [&[u8]; 2] = [b"clIcdGetPlatformIDsKHR", b"OCL_ICD_"];
/// What a loader holds if it can start layers.
const LAYERS_MARK: &[u8] = b"clInitLayer";

/// The libraries that hold the functions behind our wrappers.
static ADOPTED: Mutex<BTreeSet<LoadedLibrary>> = Mutex::new(BTreeSet::new());
/// The libraries that need no further look, whether they are loaders or not.
static SETTLED: Mutex<BTreeSet<LoadedLibrary>> = Mutex::new(BTreeSet::new());
/// How many libraries had been loaded at the last look, or 0 before the first.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);
/// The process that looks once more when it exits. The child of a `fork` inherits the handler.
static LOOKS_AT_EXIT: AtomicU32 = AtomicU32::new(0);

/// A loader that has not come through us so far.
struct Stranger {
    library: LoadedLibrary,
    has_layers: bool,
}

/// Must be called with the functions that are about to be wrapped. It keeps their libraries
/// loaded, since our own calls go on using them after the application has closed its loader.
pub fn adopt(functions: &[usize]) {
    for library in os::libraries_holding(functions) {
        library.keep_loaded();
        lock(&ADOPTED).insert(library);
    }
}

/// Returns the files of the libraries that have been adopted.
pub fn adopted_files() -> Vec<PathBuf> {
    let adopted = lock(&ADOPTED);
    adopted.iter().map(|library| library.path.clone()).collect()
}

/// Brings in the loaders that are new, before a call that may give the application something to
/// hand to them.
#[inline]
pub fn before_call(entry: &EntryPoint) {
    use Kind::{Context, Kernel, Mem, Program, Queue};
    let makes_object = matches!(entry.result, Context | Queue | Program | Kernel | Mem);
    if makes_object || entry.id() == Id::clGetPlatformIDs {
        bring_in_new_loaders();
    }
}

fn bring_in_new_loaders() {
    let loads = os::count_library_loads();
    let loads_seen = LOADS_SEEN.load(Relaxed);
    if loads == loads_seen {
        return;
    }
    // Before the first look the application had no object, so no call can have been missed.
    let is_first_look = loads_seen == 0;
    for stranger in find_strangers() {
        let has_come = stranger.has_layers && start_layers(&stranger.library);
        // Another thread may be doing the same, and neither goes on before the layers are started.
        let is_news = lock(&SETTLED).insert(stranger.library.clone());
        if is_news && !has_come {
            report_bypass(&stranger.library);
        } else if is_news && !is_first_look {
            report_late_arrival(&stranger.library);
        }
    }
    LOADS_SEEN.store(loads, Relaxed);
    if LOOKS_AT_EXIT.swap(std::process::id(), Relaxed) == 0 {
        os::at_exit(name_last_strangers);
    }
}

/// Searches the libraries that have not been settled, and settles all but the strangers.
fn find_strangers() -> Vec<Stranger> {
    let mut strangers = Vec::new();
    os::visit_small_libraries(LARGEST_LOADER_BYTES, |library, contents| {
        if lock(&SETTLED).contains(&library) || lock(&ADOPTED).contains(&library) {
            return;
        }
        let holds = |mark| {
            let mut parts = contents.iter();
            parts.any(|part| memmem::find(part, mark).is_some())
        };
        if LOADER_MARKS.into_iter().all(holds) {
            strangers.push(Stranger {
                library,
                has_layers: holds(LAYERS_MARK),
            });
        } else {
            lock(&SETTLED).insert(library);
        }
    });
    // This library holds the marks too, and so may a program that has a loader linked into it.
    strangers.retain(|stranger| {
        let library = &stranger.library;
        let is_loader = library.export(Id::clGetPlatformIDs.entry().name).is_some()
            && library.export(probe::LAYER_SYMBOL).is_none();
        if !is_loader {
            lock(&SETTLED).insert(library.clone());
        }
        is_loader
    });
    strangers
}

/// Has a loader start its layers, and returns whether we are among them.
fn start_layers(loader: &LoadedLibrary) -> bool {
    loader.keep_loaded();
    let Some(function) = loader.export(Id::clGetPlatformIDs.entry().name) else {
        return false;
    };
    // SAFETY: this is a loader's `clGetPlatformIDs`, and the loader stays loaded.
    unsafe { probe::comes_back(function) }
}

/// Names the loaders that were loaded after the last look. It is too late to start them.
extern "C" fn name_last_strangers() {
    if LOOKS_AT_EXIT.load(Relaxed) != std::process::id() {
        return;
    }
    guarded(|| {
        for stranger in find_strangers() {
            report_bypass(&stranger.library);
        }
    });
}

fn report_bypass(loader: &LoadedLibrary) {
    warn(format_args!(
        "process {} has a further OpenCL loader, {}, and any calls through it are not seen; \
         load it before the first OpenCL call, or try --via shim",
        std::process::id(),
        loader.path.display()
    ));
}

fn report_late_arrival(loader: &LoadedLibrary) {
    warn(format_args!(
        "process {} has loaded a further OpenCL loader, {}, and any calls that went through it \
         before now were not seen; load it before the first OpenCL call",
        std::process::id(),
        loader.path.display()
    ));
}

//! The way in as `libOpenCL.so.1`, for loaders without layers.

use super::call::out;
use super::entry::Entry;
use super::table::{ENTRIES, clGetPlatformIDs};
use clreplay_wire::settings::LOADER;
use libloading::Library;
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

thread_local! {
    /// While this thread probes the loader: whether the probe came back to us through a layer.
    static PROBE: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Called by the wrapper of `clGetPlatformIDs`.
pub fn is_own_probe() -> bool {
    PROBE.replace(PROBE.get().map(|_| true)).is_some()
}

/// Where the exported symbol leads, or 0 if the loader lacks the function.
#[inline]
pub fn target(entry: &Entry) -> usize {
    match entry.export.load(Acquire) {
        0 => connect(entry),
        function => function,
    }
}

#[cold]
fn connect(wanted: &Entry) -> usize {
    // The loader, or a driver that it starts, may call an exported function and land here.
    if PROBE.get().is_some() {
        return real(wanted);
    }
    let probe = real(&clGetPlatformIDs::ENTRY);
    if probe == 0 || real(wanted) == 0 {
        return 0;
    }
    PROBE.set(Some(false));
    // SAFETY: this asks the real `clGetPlatformIDs` for the count alone.
    unsafe { clGetPlatformIDs::invoke(probe, &[0, 0, out(&mut 0u32) as u64]) };
    // Where the loader runs us as a layer too, wrapping here would record everything twice.
    let layered = PROBE.take() == Some(true);
    let core = || ENTRIES.iter().filter(|entry| entry.slot.is_some());
    let targets: Vec<_> = core()
        .map(|entry| (!layered).then(|| entry.bind(real(entry))).flatten())
        .collect();
    core()
        .zip(targets)
        .for_each(|(entry, target)| entry.export.store(target.unwrap_or(real(entry)), Release));
    wanted.export.load(Acquire)
}

fn real(entry: &Entry) -> usize {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    LIBRARY
        .get_or_init(open)
        .as_ref()
        .map_or(0, |library| symbol(library, entry.name))
}

fn symbol(library: &Library, name: &str) -> usize {
    // SAFETY: only the address is taken.
    unsafe { library.get::<usize>(name) }.map_or(0, |symbol| *symbol)
}

fn open() -> Option<Library> {
    let named = std::env::var_os(LOADER)
        .filter(|path| !path.is_empty())
        .map(Into::into);
    // SAFETY: the application would have loaded this library itself.
    let mut libraries = named
        .into_iter()
        .chain(crate::old::os::loader_candidates())
        .filter_map(|path| unsafe { Library::new(&path) }.ok());
    // No loader is itself a layer, so this passes over every copy of us.
    let loader = libraries.find(|library| symbol(library, "clDeinitLayer") == 0);
    if loader.is_none() {
        crate::warn(format_args!(
            "found no libOpenCL.so.1 to forward to; set {LOADER} to its path"
        ));
    }
    loader
}

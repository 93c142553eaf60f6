//! How an application comes to load the capture library: the files' names, and the variables that
//! the OpenCL loader and the dynamic linker read.

use super::processes::{self, Environment};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The name of the capture library's file.
pub const LIBRARY_FILE: &str = "libclreplay.so";

/// The folder of the system's OpenCL configuration.
pub const SYSTEM_CONFIGURATION: &str = "/etc/OpenCL";

/// How the name of an OpenCL loader's file starts.
const LOADER_PREFIXES: [&str; 2] = ["libOpenCL.so", "libOpenCL-"];

/// The names by which applications ask for the OpenCL loader.
const LOADER_NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];

/// The variables that list layers. Loaders differ in which of them they read.
const LAYER_LISTS: [&str; 2] = ["OPENCL_LAYERS", "OCL_ICD_LAYERS"];

/// Makes the *shim*: a folder in which the capture library has each of the loader's names, and so
/// is loaded in its place. The library must lie beside that folder.
///
/// The files are links, so that a process that meets both the layer and the shim loads one copy.
pub fn create_shim(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for name in LOADER_NAMES {
        let link = folder.join(name);
        // The folder may have been filled before.
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(Path::new("..").join(LIBRARY_FILE), link)?;
    }
    Ok(())
}

/// Makes the command's OpenCL loader use the library as a layer.
pub fn add_layer(command: &mut Command, library: &Path) {
    // Ours goes first: loaders cut the list in place, so children inherit only its first entry.
    for variable in LAYER_LISTS {
        prepend_to_list(command, variable, library);
    }
}

/// Makes the command search this folder for the OpenCL loader before the system's folders.
pub fn add_shim(command: &mut Command, folder: &Path) {
    prepend_to_list(command, "LD_LIBRARY_PATH", folder);
}

/// Makes the command load the library before any other. That also reaches an application with a
/// search path or a loader of its own.
pub fn preload(command: &mut Command, library: &Path) {
    prepend_to_list(command, "LD_PRELOAD", library);
}

/// Returns whether an environment offers the library in this folder, in any of the ways above.
pub fn offers_library(environment: &Environment, folder: &Path) -> bool {
    let lists = [LAYER_LISTS[0], "LD_LIBRARY_PATH", "LD_PRELOAD"];
    let values = lists.map(|name| environment.get(OsStr::new(name)));
    let mut paths = values.into_iter().flatten().flat_map(env::split_paths);
    paths.any(|path| path.starts_with(folder))
}

/// Gives the command the list of paths that this process has inherited, with `first` in front.
fn prepend_to_list(command: &mut Command, variable: &str, first: &Path) {
    let mut list = OsString::from(first);
    let rest = env::var_os(variable).unwrap_or_default();
    if !rest.is_empty() {
        list.push(":");
        list.push(rest);
    }
    command.env(variable, list);
}

/// Returns the file of the OpenCL loader that the dynamic linker finds, by letting it load that.
///
/// No driver is started, because a loader opens them only at its first call.
pub fn find_loader() -> Option<PathBuf> {
    cl3::load_library().as_ref().ok()?;
    let files = processes::mapped_files(std::process::id())?;
    files.into_iter().find(|file| is_loader(file))
}

/// Returns whether a file is named as a loader is, with any version, or any tag that a Python
/// wheel adds.
pub fn is_loader(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let name = name.to_string_lossy();
    LOADER_PREFIXES.iter().any(|start| name.starts_with(start))
}

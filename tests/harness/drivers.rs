//! The drivers that tests run on. One that is missing fails the test, which is never skipped.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folder in which the distribution's drivers register.
const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
/// Oclgrind's library. Its package does not register it.
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

/// An OpenCL driver. `tests/run` installs the first three, and with `--all` the others, whose
/// tests are therefore `#[ignore]`d.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    /// The distribution's PoCL, which has images, SVM and out-of-order queues.
    Pocl,
    /// Mesa's driver, which has another compiler, another sub-buffer alignment, and no SVM.
    Rusticl,
    /// The simulator that finds out-of-bounds accesses and races.
    Oclgrind,
    /// PoCL from conda-forge, which adds SPIR-V, USM, command buffers and device addresses.
    Pocl7,
    /// Intel's CPU runtime from conda-forge, which has SPIR-V, USM, pipes, program-scope variables
    /// and device-side enqueue.
    Intel,
}

impl Driver {
    /// Returns what the driver's `.icd` file must hold, or `None` if it is not installed.
    fn library(self) -> Option<String> {
        let icd_file = match self {
            Driver::Oclgrind => return Path::new(OCLGRIND).exists().then(|| OCLGRIND.into()),
            Driver::Pocl => Path::new(SYSTEM_VENDORS).join("pocl.icd"),
            Driver::Rusticl => Path::new(SYSTEM_VENDORS).join("rusticl.icd"),
            Driver::Pocl7 => conda_folder().join("pocl/etc/OpenCL/vendors/pocl.icd"),
            Driver::Intel => conda_folder().join("intel/etc/OpenCL/vendors/intel-ocl-cpu.icd"),
        };
        fs::read_to_string(icd_file).ok()
    }
}

/// Returns the folder into which `tests/run --all` installs conda-forge's drivers.
fn conda_folder() -> PathBuf {
    if let Some(folder) = env::var_os("CLREPLAY_TEST_DRIVERS") {
        return folder.into();
    }
    let cache = match env::var_os("XDG_CACHE_HOME") {
        Some(cache) => PathBuf::from(cache),
        None => env::home_dir().unwrap_or_default().join(".cache"),
    };
    cache.join("clreplay-test-drivers")
}

/// Registers these drivers in `folder`, and returns the value of `OCL_ICD_VENDORS` that makes a
/// loader offer them alone.
pub fn register(folder: &Path, drivers: &[Driver]) -> String {
    fs::create_dir_all(folder).unwrap();
    for (index, driver) in drivers.iter().enumerate() {
        let Some(library) = driver.library() else {
            panic!("the OpenCL driver {driver:?} is not installed; tests/run installs it");
        };
        fs::write(folder.join(format!("{index}.icd")), library).unwrap();
    }
    // Some loaders put a file's name directly after the value.
    format!("{}/", folder.display())
}

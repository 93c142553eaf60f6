//! Where OpenCL's libraries are installed, and how the loader is told which driver to offer.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

/// The file name of the OpenCL loader.
pub(crate) const LOADER_NAME: &str = "libOpenCL.so.1";

/// What to tell a user whose machine has no OpenCL device.
pub(crate) const INSTALL_ADVICE: &str = "install your GPU's OpenCL driver, or PoCL for the CPU \
                                         (Debian and Ubuntu: apt install pocl-opencl-icd)";

/// The file name of Oclgrind's driver.
const OCLGRIND_LIBRARY: &str = "liboclgrind-rt-icd.so";

/// Where packages put Oclgrind's driver, below the prefix that holds `bin/oclgrind`.
const OCLGRIND_FOLDERS: [&str; 4] = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64"];

/// Returns Oclgrind's driver library, if an `oclgrind` command on the `PATH` was installed with
/// one. Packages seldom register that driver with the loader.
pub(crate) fn find_oclgrind() -> Option<PathBuf> {
    let mut commands = which::which_all("oclgrind").ok()?;
    commands.find_map(|command| oclgrind_library_of(&command))
}

fn oclgrind_library_of(command: &Path) -> Option<PathBuf> {
    let command = command.canonicalize().ok()?;
    let prefix = command.parent()?.parent()?;
    OCLGRIND_FOLDERS
        .iter()
        .map(|folder| prefix.join(folder).join(OCLGRIND_LIBRARY))
        .find(|library| library.exists())
}

/// A way to show a child process one OpenCL driver and no other. It must outlive that process.
pub(crate) struct SoleDriver {
    library: PathBuf,
    /// A folder that stands in for `/etc/OpenCL/vendors`, and lists only `library`.
    vendors: TempDir,
}

impl SoleDriver {
    /// Registers the driver in `library` in a temporary folder.
    pub(crate) fn new(library: &Path) -> io::Result<SoleDriver> {
        let vendors = tempfile::Builder::new().prefix("clreplay-").tempdir()?;
        let entry = vendors.path().join("driver.icd");
        fs::write(entry, library.as_os_str().as_encoded_bytes())?;
        Ok(SoleDriver {
            library: library.into(),
            vendors,
        })
    }

    /// Returns the variables that the child needs. Loaders differ in which of them they read.
    pub(crate) fn environment(&self) -> Vec<(&'static str, OsString)> {
        // Some loaders put a file's name straight after the folder's, so it must end in a slash.
        let vendors = self.vendors.path().join("");
        vec![
            ("OCL_ICD_VENDORS", vendors.into()),
            ("OCL_ICD_FILENAMES", self.library.clone().into()),
        ]
    }
}

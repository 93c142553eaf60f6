//! The capture library that the executable carries, and its files on disk.

use super::error::LibraryError;
use crate::os::loading;
use clreplay_format::files::write_atomically;
use std::io;
use std::path::{Path, PathBuf};

/// The name of the folder, beside the library, that holds the shim.
const SHIM_FOLDER: &str = "shim";

/// The contents of the capture library's file.
#[derive(Clone, Copy)]
pub struct CaptureLibrary(pub &'static [u8]);

/// The capture library on disk, in both of the forms in which an application can load it.
pub struct Unpacked {
    /// The library's file, which an OpenCL loader can use as a layer.
    pub layer: PathBuf,
    /// A folder that holds the library under the loader's names. Found there, it is the *shim*: it
    /// takes the loader's place, and forwards to the real one.
    pub shim: PathBuf,
}

impl CaptureLibrary {
    /// Writes the library into a folder, which is made if need be. An earlier copy is replaced.
    pub fn unpack(self, folder: &Path) -> Result<Unpacked, LibraryError> {
        let unpacked = Unpacked {
            layer: folder.join(loading::LIBRARY_FILE),
            shim: folder.join(SHIM_FOLDER),
        };
        self.write(&unpacked)
            .map_err(|cause| LibraryError::Unwritable {
                folder: folder.into(),
                cause,
            })?;
        Ok(unpacked)
    }

    /// Writes both forms.
    fn write(self, paths: &Unpacked) -> io::Result<()> {
        // Writing over an earlier copy in place would crash a process that has it loaded.
        write_atomically(&paths.layer, self.0)?;
        loading::create_shim(&paths.shim)
    }
}

//! An application to start, and the environment that puts the capture library inside it.

use super::error::{CannotStart, LibraryError, StartError};
use super::library::{CaptureLibrary, Unpacked};
use super::loader::SystemLoader;
use super::running::Running;
use crate::os::{self, loading};
use clreplay_wire::settings::LOADER;
use clreplay_wire::warnings;
use std::env;
use std::ffi::OsString;
use std::process::Command;

/// The name and the value of an environment variable. An empty value unsets it.
pub type Variable = (&'static str, OsString);

/// How the capture library gets into the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// As a layer, and also as the shim where the system's loader has no layers.
    Auto,
    /// As a layer of the OpenCL loader.
    Layer,
    /// As the shim, which takes the loader's place and forwards to it.
    Shim,
}

/// An application, and the capture library that is to go into it.
pub struct Application {
    /// The program's path, or its name in the search path.
    pub program: OsString,
    /// The words that follow the program on its command line.
    pub arguments: Vec<OsString>,
    /// The library.
    pub library: CaptureLibrary,
    /// How the library gets in.
    pub via: Via,
}

impl Application {
    /// Returns the command line as text, for a bundle or a report.
    pub fn words(&self) -> Vec<String> {
        let words = [&self.program].into_iter().chain(&self.arguments);
        words.map(|word| word.to_string_lossy().into()).collect()
    }

    /// Starts the application with the library. The variables tell the library what to do.
    pub fn start(&self, variables: &[Variable]) -> Result<Running, StartError> {
        let folder = os::private_folder().map_err(LibraryError::NoFolder)?;
        let unpacked = self.library.unpack(folder.path())?;
        let warnings_file = folder.path().join(warnings::FILE);
        let warnings = warnings::Receiver::create(&warnings_file).map_err(|cause| {
            let folder = folder.path().into();
            LibraryError::Unwritable { folder, cause }
        })?;

        let mut command = self.command();
        command.env(warnings::FILE_VARIABLE, warnings_file);
        for (name, value) in variables {
            if value.is_empty() {
                command.env_remove(name);
            } else {
                command.env(name, value);
            }
        }
        self.add_library(&mut command, &unpacked);
        Ok(Running::spawn_with_library(command, folder, warnings)?)
    }

    /// Starts the application as it is, without the library.
    pub(crate) fn start_without_library(&self) -> Result<Running, CannotStart> {
        Running::spawn(self.command())
    }

    /// Returns the command that starts the application, with our own environment.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Makes the command load the library, in the way that `via` asks for.
    fn add_library(&self, command: &mut Command, library: &Unpacked) {
        match self.via {
            Via::Layer => loading::add_layer(command, &library.layer),
            Via::Auto => {
                // The layer is offered in any case: the application may bring a loader of its own.
                loading::add_layer(command, &library.layer);
                if let Some(loader) = SystemLoader::find()
                    && !loader.has_layers
                {
                    add_shim(command, library, &loader);
                }
            }
            Via::Shim => {
                // Without a loader, the shim would have nothing to forward to.
                if let Some(loader) = SystemLoader::find() {
                    add_shim(command, library, &loader);
                    loading::preload(command, &library.layer);
                }
            }
        }
    }
}

/// Makes the command find the shim first, and tells that which loader to forward to, unless the
/// user has.
fn add_shim(command: &mut Command, library: &Unpacked, loader: &SystemLoader) {
    loading::add_shim(command, &library.shim);
    if env::var_os(LOADER).is_none() {
        command.env(LOADER, &loader.path);
    }
}

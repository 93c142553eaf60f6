//! Runs an application with the capture library inside it.

pub mod library;
mod supervise;

pub use supervise::supervise;

use crate::os;
use crate::ui;
use anyhow::Result;
use clreplay_wire::settings::LOADER;
use signal_hook::consts::{SIGUSR1, SIGUSR2};
use std::ffi::{OsStr, OsString};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// How the library gets into the application.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Via {
    /// As a layer, and also as the stand-in where the system's loader has no layers
    #[default]
    Auto,
    /// As a layer of the OpenCL loader
    Layer,
    /// In place of libOpenCL.so.1
    Shim,
}

#[derive(Clone, clap::Args)]
pub struct Application {
    /// How to get inside the application
    #[arg(long, value_enum, default_value_t)]
    pub via: Via,
    /// The application and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

/// An application that has been started.
pub struct Running {
    child: Child,
    status: Option<u8>,
    /// Signals that we are about to pass on, and when they came.
    signals: Vec<(i32, Instant)>,
    witness: os::Witness,
    _library: Option<tempfile::TempDir>,
}

/// The exit status of a shell that cannot start the application.
pub struct CannotStart(pub u8);

fn prepend(command: &mut Command, name: &str, first: impl AsRef<OsStr>) {
    let mut value = first.as_ref().to_owned();
    if let Some(rest) = std::env::var_os(name).filter(|rest| !rest.is_empty()) {
        value.extend([":".into(), rest]);
    }
    command.env(name, value);
}

impl Application {
    pub fn words(&self) -> Vec<String> {
        self.command
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    /// Starts it with the library, and with these variables; an empty value unsets one.
    pub fn start(&self, variables: &[(&str, OsString)]) -> Result<Result<Running, CannotStart>> {
        let folder = os::private_folder()?;
        let unpacked = library::unpack(folder.path())?;
        let mut command = self.command();
        for (name, value) in variables {
            if value.is_empty() {
                command.env_remove(name)
            } else {
                command.env(name, value)
            };
        }
        if self.via != Via::Shim {
            // Loaders cut the list in place, so children inherit only its first entry.
            ["OPENCL_LAYERS", "OCL_ICD_LAYERS"]
                .iter()
                .for_each(|name| prepend(&mut command, name, &unpacked.layer));
        }
        let wanted = |loader: &library::Loader| {
            self.via == Via::Shim || self.via == Via::Auto && !loader.has_layers
        };
        if let Some(loader) = library::system_loader().filter(wanted) {
            prepend(&mut command, "LD_LIBRARY_PATH", &unpacked.stand_in);
            if std::env::var_os(LOADER).is_none() {
                command.env(LOADER, loader.path);
            }
            if self.via == Via::Shim {
                // This also reaches applications with a search path or a loader of their own.
                prepend(&mut command, "LD_PRELOAD", &unpacked.layer);
            }
        }
        Ok(spawn(command, Some(folder)))
    }

    /// Runs it without the library, and returns its exit status.
    pub fn run_alone(&self) -> u8 {
        spawn(self.command(), None)
            .map_or_else(|CannotStart(status)| status, |mut running| running.wait())
    }
}

fn spawn(mut command: Command, library: Option<tempfile::TempDir>) -> Result<Running, CannotStart> {
    os::inherit_ignored_signals(&mut command);
    // Caught from here on, so that none ends us and leaves the application behind.
    let signals = caught().collect();
    let witness = os::Witness::new();
    let child = command.spawn().map_err(|error| {
        ui::error(format_args!(
            "cannot start {}: {error}",
            command.get_program().display()
        ));
        CannotStart(if error.kind() == std::io::ErrorKind::NotFound {
            127
        } else {
            126
        })
    })?;
    Ok(Running {
        child,
        status: None,
        signals,
        witness,
        _library: library,
    })
}

fn caught() -> impl Iterator<Item = (i32, Instant)> {
    [os::take_signal(), os::take_user_signal()]
        .into_iter()
        .flatten()
        .map(|signal| (signal, Instant::now()))
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Its exit status, once it has ended. Call this often: it also passes signals on, to the application and to
    /// the processes that `others` lists.
    pub fn poll(&mut self, others: impl FnOnce() -> Vec<u32>) -> Option<u8> {
        if self.status.is_some() {
            return self.status;
        }
        self.signals.extend(caught());
        // `timeout` signals us, and then the group.
        self.signals.dedup_by_key(|it| it.0);
        self.status = self
            .child
            .try_wait()
            .map_or(Some(1), |status| status.map(os::exit_code));
        // A signal sent to the whole group has ended the witness by now, and is not delivered twice.
        if self.status.is_none()
            && self
                .signals
                .first()
                .is_some_and(|it| it.1.elapsed() > Duration::from_millis(200))
        {
            let signal = self.signals.remove(0).0;
            match self.witness.saw(signal) {
                true if os::is_in_our_group(self.pid()) => {}
                false if ![SIGUSR1, SIGUSR2].contains(&signal) => self.send(signal, others()),
                _ => self.send(signal, Vec::new()),
            }
        }
        self.status
    }

    pub fn send(&self, signal: i32, mut others: Vec<u32>) {
        others.retain(|&pid| pid != self.pid());
        others.extend(self.status.is_none().then(|| self.pid()));
        others
            .into_iter()
            .for_each(|pid| os::send_signal(pid, signal));
    }

    pub fn wait(&mut self) -> u8 {
        loop {
            if let Some(status) = self.poll(Vec::new) {
                return status;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

//! Opens what a command works on: its bundles, and a worker to replay them.

use crate::ui;
use anyhow::{Context, Result};
use clreplay_engine::internal::input;
use clreplay_engine::{Input, Options, Replayer, WorkerCommand};
use clreplay_recorder::recording::{self, Recovered};
use clreplay_recorder::seal::Progress;
use std::path::{Path, PathBuf};

/// The hidden command that makes this executable a worker.
pub const WORKER_COMMAND: &str = "internal-worker";

/// Opens a bundle. A capture that was cut short, or made by the library alone, is sealed first.
pub fn open(path: &Path) -> Result<Input> {
    let location = input::locate(path);
    if location.has_later_captures {
        ui::warn(format_args!(
            "{} holds later captures too; this reads {}",
            path.display(),
            location.path.display()
        ));
    }
    seal_if_abandoned(&location.path)?;
    Ok(Input::open(location.path)?)
}

/// Returns `paths`, with each folder that is not a bundle replaced by the bundles in it.
pub fn find(paths: &[PathBuf], mut warn: impl FnMut(String)) -> Result<Vec<PathBuf>> {
    Ok(input::find(paths, |it| warn(it.to_string()))?)
}

/// Starts a replayer. It is an error if the options name a device that is not here, so that this
/// is said once and not for every launch.
pub fn replayer(options: &Options) -> Result<Replayer> {
    let command = worker_command()?
        .stall_timeout(options.stall_timeout)
        .on_long_wait(ui::say_beside_progress);
    let replayer = Replayer::start(command)?;
    if let Some(wanted) = &options.device {
        replayer.find_device(wanted)?;
    }
    Ok(replayer)
}

/// Returns the command that starts this executable as a worker.
pub fn worker_command() -> Result<WorkerCommand> {
    let executable = std::env::current_exe().context("cannot start the worker process")?;
    Ok(WorkerCommand::new(executable).arg(WORKER_COMMAND))
}

/// Finishes a capture that was left in a bundle's folder, unless another process is at it.
fn seal_if_abandoned(bundle: &Path) -> Result<()> {
    // The bar appears only once there turns out to be something to seal.
    let mut bar = None;
    let recovered = recording::recover(bundle, |Progress { sealed, written }| {
        let bar = bar.get_or_insert_with(|| ui::byte_progress("sealing", written));
        bar.set_length(written);
        bar.set_position(sealed);
    })?;
    drop(bar);

    let name = bundle.display();
    match recovered {
        Some(Recovered::Sealed(summary)) => {
            let launches = ui::count(summary.saved.len(), "launch");
            ui::say(format_args!(
                "sealed {launches} of an unfinished capture in {name}"
            ));
            if let Some((last, remark)) = summary.left_out_builds.first() {
                ui::say(format_args!(
                    "{last} {remark}; it is left out, and CLREPLAY_FAILED_BUILDS=1 would save it"
                ));
            }
        }
        Some(Recovered::Restored) => ui::warn(format_args!(
            "a capture that was to replace {name} was killed before it saved a launch; this is the \
             earlier bundle"
        )),
        None => {}
    }
    warn_of_kept_bundles(bundle);
    Ok(())
}

/// Names each earlier bundle that lies in this one, since its replacement lost launches.
pub fn warn_of_kept_bundles(bundle: &Path) {
    let name = bundle.display();
    for kept in recording::kept_bundles(bundle) {
        ui::warn(format_args!(
            "a capture that was to replace {name} was cut short, and the earlier bundle is in {}; \
             move that out or delete it",
            kept.display()
        ));
    }
}

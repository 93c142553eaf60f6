//! `clreplay library` writes out the capture library, for a service or a job that cannot be started
//! through `clreplay capture`.

use super::application::LIBRARY;
use crate::ui;
use anyhow::Result;
use clreplay_engine::Status;
use std::path::{self, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in
    folder: PathBuf,
}

/// Runs the command. Standard output gets the library's absolute path alone, for a script to use.
pub fn run(args: Args) -> Result<Status> {
    let unpacked = LIBRARY.unpack(&path::absolute(args.folder)?)?;
    ui::out(unpacked.layer.display());
    ui::say(format_args!(
        "set CLREPLAY_OUTPUT to a new folder, and OPENCL_LAYERS to this file; where the loader has \
         no layers, put {} first in LD_LIBRARY_PATH",
        unpacked.shim.display()
    ));
    Ok(Status::Passed)
}

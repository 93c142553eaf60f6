//! `clreplay library`

use crate::ui;
use clreplay_engine::verdict::Status;
use clreplay_recorder::launcher::library::unpack;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in
    folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let unpacked = unpack(&std::path::absolute(args.folder)?)?;
    ui::out(unpacked.layer.display());
    ui::say(format_args!(
        "set CLREPLAY_OUTPUT to a new folder, and OPENCL_LAYERS to this file; where the loader has no layers, put {} \
         first in LD_LIBRARY_PATH",
        unpacked.stand_in.display()
    ));
    Ok(Status::Passed)
}

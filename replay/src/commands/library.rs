//! `clreplay library`

use crate::launcher::library::unpack;
use crate::status::PASSED;
use crate::ui;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in
    folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let unpacked = unpack(&std::path::absolute(args.folder)?)?;
    ui::out(unpacked.layer.display());
    ui::say(format_args!(
        "set CLREPLAY_OUTPUT to a new folder, and OPENCL_LAYERS to this file; where the loader has no layers, put {} \
         first in LD_LIBRARY_PATH",
        unpacked.stand_in.display()
    ));
    Ok(PASSED)
}

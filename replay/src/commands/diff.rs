//! `clreplay diff`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<u8> {
    anyhow::bail!("`diff` is not built yet")
}

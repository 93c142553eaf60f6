//! `clreplay reduce`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<u8> {
    anyhow::bail!("`reduce` is not built yet")
}

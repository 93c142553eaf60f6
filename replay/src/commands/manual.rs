//! `clreplay manual`

use anyhow::{Context, Result};
use clap_complete::{Shell, generate_to};
use clreplay_engine::verdict::Status;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A folder laid out as /usr/share is, such as ~/.local/share
    folder: PathBuf,
}

pub fn run(args: Args, mut command: clap::Command) -> Result<Status> {
    let place = |name: &str| {
        std::fs::create_dir_all(args.folder.join(name)).map(|()| args.folder.join(name))
    };
    let mut write = || {
        clap_mangen::generate_to(command.clone(), place("man/man1")?)?;
        let shells = [
            (Shell::Bash, "bash-completion/completions"),
            (Shell::Zsh, "zsh/site-functions"),
            (Shell::Fish, "fish/vendor_completions.d"),
        ];
        shells.into_iter().try_for_each(|(shell, folder)| {
            generate_to(shell, &mut command, "clreplay", place(folder)?).map(drop)
        })
    };
    write()
        .with_context(|| format!("cannot write to {}", args.folder.display()))
        .map(|()| Status::Passed)
}

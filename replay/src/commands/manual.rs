//! `clreplay manual`: writes the man pages and the shells' completions.

use anyhow::{Context, Result};
use clap_complete::Shell;
use clreplay_engine::Status;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Where man pages go, under `/usr/share` or a folder like it.
const MAN_FOLDER: &str = "man/man1";
/// Where each shell looks for completions, under the same folder.
const COMPLETION_FOLDERS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder laid out as /usr/share is, such as ~/.local/share
    folder: PathBuf,
}

/// Documents `command`, which is the whole command line of `clreplay`.
pub fn run(args: Args, command: clap::Command) -> Result<Status> {
    write_all(&args.folder, command)
        .with_context(|| format!("cannot write to {}", args.folder.display()))?;
    Ok(Status::Passed)
}

fn write_all(share: &Path, mut command: clap::Command) -> io::Result<()> {
    let folder = share.join(MAN_FOLDER);
    fs::create_dir_all(&folder)?;
    clap_mangen::generate_to(command.clone(), folder)?;

    for (shell, folder) in COMPLETION_FOLDERS {
        let folder = share.join(folder);
        fs::create_dir_all(&folder)?;
        clap_complete::generate_to(shell, &mut command, "clreplay", folder)?;
    }
    Ok(())
}

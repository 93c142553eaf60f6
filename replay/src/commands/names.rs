//! Tells a command from a bundle, as the first word of a command line.
//!
//! `clreplay BUNDLE` is short for `clreplay run BUNDLE`, unless the bundle has a command's name.

use std::ffi::OsStr;

/// The first words that clap answers by itself.
const BUILT_IN: [&str; 5] = ["help", "-h", "--help", "-V", "--version"];

/// The first words that do not imply `run`.
pub struct CommandNames(Vec<String>);

impl CommandNames {
    /// Collects the names from the definition of the command line.
    pub fn of(cli: &clap::Command) -> CommandNames {
        let commands = cli.get_subcommands().map(clap::Command::get_name);
        CommandNames(commands.chain(BUILT_IN).map(String::from).collect())
    }

    /// Returns whether the word is one of them.
    pub fn contains(&self, word: &OsStr) -> bool {
        self.0.iter().any(|name| word == name.as_str())
    }
}

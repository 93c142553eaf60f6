//! The command line. Each command has a file, with its flags and its `run`, which returns the exit status.

mod accept;
mod bench;
mod capture;
mod cautions;
mod cliloader;
mod devices;
mod diagnose;
mod diff;
mod export;
mod flags;
mod library;
mod list;
mod manual;
mod pack;
mod reduce;
mod reports;
mod run;
mod show;
mod trace;
mod trigger;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::{OsStr, OsString};

const AFTER_HELP: &str = "\
`clreplay BUNDLE...` is short for `clreplay run BUNDLE...`. Replaying runs the bundle's code.

Exit status: 0 passed, 1 a launch failed, 2 bad usage or a damaged bundle, 125 not judged.";

/// Records OpenCL kernel launches of unmodified applications, and replays and checks them anywhere.
#[derive(Parser)]
#[command(name = "clreplay", version, after_help = AFTER_HELP, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record an application's kernel launches in a bundle
    Capture(capture::Args),
    /// Replay bundles and compare the outputs with the recorded ones
    Run(run::Args),
    /// Number an application's launches, saving no data
    List(list::Args),
    /// Ask a running `capture --on-demand` for the next launches
    Trigger(trigger::Args),
    /// Describe a bundle, without running it
    Show(show::Args),
    /// Check every file and hash of a bundle, without running it
    Verify(verify::Args),
    /// Make a replay's outputs the reference
    Accept(accept::Args),
    /// Find the first launch at which two captures part
    Diff(diff::Args),
    /// Time a launch, and sweep local sizes, options and sources
    Bench(bench::Args),
    /// Put launches in one zip, to attach to a bug report
    Pack(pack::Args),
    /// Run experiments that tell whose bug it is
    Diagnose(diagnose::Args),
    /// Shrink a launch while it still fails
    Reduce(reduce::Args),
    /// Write launches as a plain C or Python program
    Export(export::Args),
    /// Log, time and patch an application's OpenCL calls
    Trace(trace::Args),
    /// Run with the Intercept Layer's flags and CLI_* variables
    #[command(disable_help_flag = true)]
    Cliloader(cliloader::Args),
    /// List the OpenCL devices
    Devices(devices::Args),
    /// Write out the capture library, for use without the launcher
    Library(library::Args),
    /// Write the man pages and shell completions
    Manual(manual::Args),
    #[command(name = clreplay_engine::worker::WORKER_COMMAND, hide = true)]
    Worker { folder: std::path::PathBuf },
}

fn is_command(word: &OsStr) -> bool {
    Cli::command().find_subcommand(word).is_some()
        || ["help", "-h", "--help", "-V", "--version"]
            .iter()
            .any(|it| word == *it)
}

/// The arguments, with `run` put in where no command is named.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments
        .first()
        .is_some_and(|name| std::path::Path::new(name).file_name() == Some("cliloader".as_ref()))
    {
        arguments.insert(1, "cliloader".into());
    } else if arguments.get(1).is_some_and(|first| !is_command(first)) {
        arguments.insert(1, "run".into());
    }
    arguments
}

pub fn run() -> anyhow::Result<crate::exit::Exit> {
    match Cli::parse_from(arguments()).command {
        Command::Capture(args) => capture::run(args).map(Into::into),
        Command::Run(args) => run::run(args).map(Into::into),
        Command::List(args) => list::run(args).map(Into::into),
        Command::Trigger(args) => trigger::run(args).map(Into::into),
        Command::Show(args) => show::run(args).map(Into::into),
        Command::Verify(args) => verify::run(args).map(Into::into),
        Command::Accept(args) => accept::run(args).map(Into::into),
        Command::Diff(args) => diff::run(args).map(Into::into),
        Command::Bench(args) => bench::run(args).map(Into::into),
        Command::Pack(args) => pack::run(args).map(Into::into),
        Command::Diagnose(args) => diagnose::run(args).map(Into::into),
        Command::Reduce(args) => reduce::run(args).map(Into::into),
        Command::Export(args) => export::run(args).map(Into::into),
        Command::Trace(args) => trace::run(args).map(Into::into),
        Command::Cliloader(args) => cliloader::run(args).map(Into::into),
        Command::Devices(args) => devices::run(args).map(Into::into),
        Command::Library(args) => library::run(args).map(Into::into),
        Command::Manual(args) => manual::run(args, Cli::command()).map(Into::into),
        Command::Worker { folder } => clreplay_engine::worker::serve(&folder).map(Into::into),
    }
}

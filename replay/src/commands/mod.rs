//! The command line. This file chooses the command, and each command has a file of its name.
//!
//! Such a file holds the command's flags, as `Args`, and a `run` that returns how it ends. The doc
//! comments of flags and commands are what `--help` and the man pages show. The other files hold
//! what several commands share.

mod accept;
mod application;
mod bench;
mod capture;
mod cautions;
mod cliloader;
mod devices;
mod diagnose;
mod diff;
mod dump_locks;
mod export;
mod flags;
mod history;
mod judge;
mod library;
mod list;
mod manual;
mod names;
mod pack;
mod reduce;
mod reports;
mod run;
mod show;
mod trace;
mod trigger;
mod typing;
mod verify;

use crate::exit::Exit;
use crate::stdout;
use clap::{CommandFactory, Parser, Subcommand};
use clreplay_engine::Status;
use names::CommandNames;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The command that a link of the same name runs, in place of the Intercept Layer's launcher.
const CLILOADER: &str = "cliloader";
/// The command that runs where none is named.
const DEFAULT_COMMAND: &str = "run";

/// The command whose name a bundle may have too, and still be replayed by that alone.
const HISTORY: &str = "history";

/// The end of `clreplay --help`.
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
    /// List the commands that wrote a value, latest first
    History(history::Args),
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
    // This executable is also the engine's worker process, which it starts with this command.
    #[command(name = crate::open::WORKER_COMMAND, hide = true)]
    Worker { folder: PathBuf },
}

/// Runs the command that this process's arguments name. Bad usage ends the process here.
pub fn run() -> anyhow::Result<Exit> {
    let names = CommandNames::of(&Cli::command());
    let cli = match Cli::try_parse_from(arguments(&names)) {
        Ok(cli) => cli,
        Err(bad_usage) if bad_usage.use_stderr() => bad_usage.exit(),
        Err(help) => return Ok(print_help(&help)),
    };
    let exit = match cli.command {
        Command::Capture(args) => capture::run(args, &names)?,
        Command::Run(args) => run::run(args)?.into(),
        Command::List(args) => list::run(args)?,
        Command::Trigger(args) => trigger::run(args)?.into(),
        Command::Show(args) => show::run(args)?.into(),
        Command::History(args) => history::run(args)?.into(),
        Command::Verify(args) => verify::run(args)?.into(),
        Command::Accept(args) => accept::run(args)?.into(),
        Command::Diff(args) => diff::run(args)?.into(),
        Command::Bench(args) => bench::run(args)?.into(),
        Command::Pack(args) => pack::run(args)?.into(),
        Command::Diagnose(args) => diagnose::run(args)?.into(),
        Command::Reduce(args) => reduce::run(args)?.into(),
        Command::Export(args) => export::run(args)?.into(),
        Command::Trace(args) => trace::run(args, &names)?,
        Command::Cliloader(args) => cliloader::run(args, &names)?,
        Command::Devices(args) => devices::run(args)?.into(),
        Command::Library(args) => library::run(args)?.into(),
        Command::Manual(args) => manual::run(args, Cli::command())?.into(),
        Command::Worker { folder } => {
            clreplay_engine::serve(&folder)?;
            Status::Passed.into()
        }
    };
    Ok(exit)
}

/// Prints the help or the version, which clap would do without noticing that it is lost.
fn print_help(help: &clap::Error) -> Exit {
    let text = help.render();
    if console::colors_enabled() {
        stdout::print(&text.ansi().to_string());
    } else {
        stdout::print(&text.to_string());
    }
    Status::Passed.into()
}

/// Returns this process's arguments, with the command put in where it is only implied.
fn arguments(names: &CommandNames) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let implied = match &arguments[..] {
        [program, ..] if Path::new(program).ends_with(CLILOADER) => CLILOADER,
        [_, first, ..] if !names.contains(first) => DEFAULT_COMMAND,
        [_, first, ..] if first == HISTORY && is_replay_of_namesake(&arguments) => DEFAULT_COMMAND,
        _ => return arguments,
    };
    arguments.insert(1, implied.into());
    arguments
}

/// Returns whether a line that starts with `history` means to replay a bundle of that name. To
/// `run` a place is one more bundle, so it does not if it has a place that is no file.
fn is_replay_of_namesake(arguments: &[OsString]) -> bool {
    let mut as_run = arguments.to_vec();
    as_run.insert(1, DEFAULT_COMMAND.into());
    if !Path::new(HISTORY).exists() || Cli::try_parse_from(as_run).is_err() {
        return false;
    }
    match Cli::try_parse_from(arguments).map(|cli| cli.command) {
        Ok(Command::History(args)) => args.place_is_a_file(),
        _ => true,
    }
}

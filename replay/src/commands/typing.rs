//! The last step of a capture: storing its programs' types.

use crate::{interrupt, open, ui};
use anyhow::{Result, ensure};
use clreplay_engine::internal::accept::Lock;
use clreplay_engine::internal::typing::{self, Typed, Untyped};
use clreplay_engine::{Input, Options, Replayer, WorkerCommand};
use std::path::Path;
use std::time::Duration;

/// How long a driver may sit idle in a step. The application may have left it hanging.
const STALL_TIMEOUT: Duration = Duration::from_secs(20);
const DOING: &str = "working out types (Ctrl-C skips that)";

/// Stores the types that only a compiler can tell. The bundle is whole without them, so a failure
/// is only a note.
pub fn store_types(bundle: &Path) {
    if let Err(error) = try_to_store_types(bundle) {
        ui::say(format_args!(
            "note: not all types are stored, since {error:#}. A replay works them out, and `show` \
             takes --type"
        ));
    }
}

fn try_to_store_types(bundle: &Path) -> Result<()> {
    let input = Input::open(bundle)?;
    let untyped = typing::untyped(&input)?.into_iter();
    let (for_compiler, of_spirv): (Vec<_>, Vec<_>) = untyped.partition(Untyped::needs_compiler);

    let mut typed: Vec<Typed> = of_spirv
        .into_iter()
        .filter_map(Untyped::read_spirv)
        .collect();
    let asked = ask_compiler(&input, for_compiler, &mut typed);
    if !typed.is_empty() {
        let _lock = Lock::take(&input)?;
        typing::store(&input, &typed)?;
    }
    asked
}

/// Adds the types of each program to `typed`, and returns the first failure.
fn ask_compiler(input: &Input, programs: Vec<Untyped>, typed: &mut Vec<Typed>) -> Result<()> {
    if programs.is_empty() {
        return Ok(());
    }
    let command = worker_command()?
        .cancelled_by(interrupt::catch())
        .on_long_wait(|_| ui::say_beside_progress(format_args!("still {DOING}")));
    let started = Replayer::start(command);
    check_not_skipped()?;
    let mut replayer = started?;
    let options = options();

    let bar = ui::item_progress(DOING, programs.len());
    let mut result = Ok(());
    for program in programs {
        let asked = program.ask(&mut replayer, input, &options);
        check_not_skipped()?;
        result = result.and(asked.map(|types| typed.extend(types)));
        bar.inc(1);
    }
    Ok(result?)
}

fn check_not_skipped() -> Result<()> {
    ensure!(interrupt::take().is_none(), "you skipped that");
    Ok(())
}

/// Returns the command of a worker that is asked for an application's types.
pub fn worker_command() -> Result<WorkerCommand> {
    Ok(open::worker_command()?.stall_timeout(STALL_TIMEOUT))
}

/// Returns the options that such a worker goes by.
pub fn options() -> Options {
    let mut options = Options::default();
    options.stall_timeout = STALL_TIMEOUT;
    options
}

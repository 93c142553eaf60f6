//! Replays every launch of a bundle, and prints each verdict.
//!
//! ```text
//! cargo run --example replay -- BUNDLE
//! ```
//!
//! Kernels run in a worker process, which here is this same program, started with `--worker`.

use clreplay_engine::format::select::Selection;
use clreplay_engine::{Input, Options, Replayer, Status, WorkerCommand};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const WORKER_FLAG: &str = "--worker";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match arguments.as_slice() {
        [flag, folder] if flag.as_os_str() == WORKER_FLAG => {
            clreplay_engine::serve(folder)?;
            Ok(ExitCode::SUCCESS)
        }
        [bundle] => match replay(bundle)? {
            Status::Passed => Ok(ExitCode::SUCCESS),
            _ => Ok(ExitCode::FAILURE),
        },
        _ => Err("usage: replay BUNDLE".into()),
    }
}

/// Replays a bundle, and returns the worst status of its launches.
fn replay(bundle: &Path) -> Result<Status, Box<dyn Error>> {
    let input = Input::open(bundle)?;
    let worker = WorkerCommand::new(std::env::current_exe()?).arg(WORKER_FLAG);
    let mut replayer = Replayer::start(worker)?;
    let mut options = Options::default();
    options.tolerance.ulp = Some(4);

    let mut statuses = Vec::new();
    let selection = Selection::default();
    for entry in input.select(&selection)? {
        let outcome = replayer.replay(&input, entry, &options).outcome;
        println!(
            "{} ({}): {}",
            entry.id,
            entry.kernel,
            outcome.verdict.name()
        );
        if let Some(reason) = &outcome.reason {
            println!("  {reason}");
        }
        for difference in &outcome.differences {
            let differing = difference.tally.differing;
            println!("  {}: {differing} elements differ", difference.name);
        }
        statuses.push(outcome.status());
    }

    // Nothing is known of the launches that the bundle lacks.
    if !input.losses(&selection).is_empty() || input.is_awaited(&selection) {
        println!("the capture is not complete");
        statuses.push(Status::NotJudged);
    }
    Ok(Status::worst(statuses))
}

//! The launcher's side of a trace. It reads the library's records while the application runs, and does all the
//! counting and formatting, so the application pays little and a crash loses nothing.

mod calls;
mod dumps;
mod isa;
mod leaks;
mod output;
pub mod overrides;
mod patches;
mod report;
mod rings;
mod tally;
mod timeline;
mod times;

pub use output::Text;

use crate::launcher::{Application, CannotStart};
const NOT_JUDGED: u8 = 125; // OLD
use crate::os;
use crate::ui;
use anyhow::{Context, Result};
use clreplay_wire::spool::encode;
use clreplay_wire::trace::{CONFIG, Config, FOLDER};
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tally::Tally;

#[derive(Clone, Copy)]
pub enum Interval {
    Time(Duration),
    Enqueues(u64),
}

/// What to do inside the application, and what to make of it.
#[derive(Default)]
pub struct Plan {
    pub library: Config,
    pub host_times: bool,
    pub device_times: bool,
    /// Number each logged call by the commands enqueued before it.
    pub enqueue_numbers: bool,
    pub timeline: Option<PathBuf>,
    pub tracks: Tracks,
    pub json: Option<PathBuf>,
    pub interval: Option<Interval>,
    /// For calls and errors.
    pub log: Text,
    /// Where each report goes; with none, it goes to the log.
    pub reports: Vec<Text>,
}

#[derive(Clone, Copy, Default)]
pub struct Tracks {
    pub host: bool,
    pub device: bool,
    /// A track for each kernel, in place of one for each queue.
    pub per_kernel: bool,
}

pub type Variables = [(&'static str, OsString)];

/// Traces the application that `start` runs, with the variables that it is given, to its end. Returns the exit status.
pub fn run(
    mut plan: Plan,
    application: &Application,
    start: impl FnOnce(&Variables) -> Result<u8>,
) -> Result<u8> {
    plan.library.device_times = plan.device_times || plan.tracks.device;
    let folder = os::private_folder()?;
    let mut config =
        File::create(folder.path().join(CONFIG)).context("cannot prepare the trace")?;
    config
        .write_all(&encode(&plan.library))
        .context("cannot prepare the trace")?;
    // The lock tells the library that waiting for us is not in vain.
    os::try_lock(&config);
    let mut tally = Tally::new(plan, application.words())?;
    let (mut rings, ended) = (rings::Rings::new(folder.path()), AtomicBool::new(false));
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            // Closed when this thread ends, however it does.
            let _config = config;
            follow(&mut rings, &mut tally, &ended);
        });
        let status = start(&[(FOLDER, folder.path().into())]);
        ended.store(true, Relaxed);
        status
    })?;
    if tally.processes.is_empty() && [126, 127].contains(&status) {
        return Ok(status);
    }
    let is_whole = tally.finish(status, rings.lost());
    Ok(if status != 0 || is_whole {
        status
    } else {
        NOT_JUDGED
    })
}

/// Runs the application without a capture.
pub fn alone(application: &Application, variables: &Variables) -> Result<u8> {
    Ok(application
        .start(variables)?
        .map_or_else(|CannotStart(status)| status, |mut running| running.wait()))
}

fn follow(rings: &mut rings::Rings, tally: &mut Tally, ended: &AtomicBool) {
    let (mut idle_since, mut told) = (Instant::now(), false);
    loop {
        // Looked at before reading, so that nothing written before the end is missed.
        let left = ended.load(Relaxed).then(|| rings.living());
        let read = rings.read(&mut |ring, record| tally.add(ring, record));
        if read > 0 {
            idle_since = Instant::now();
        }
        tally.tick(idle_since.elapsed());
        match left.as_deref() {
            Some([]) => return,
            Some(_) if os::take_signal().is_some() => return,
            // A script may leave its application running in the background.
            Some([pid, ..])
                if idle_since.elapsed() > Duration::from_secs(1)
                    && !std::mem::replace(&mut told, true) =>
            {
                ui::say(format_args!(
                    "waiting for process {pid}, which is still being traced; Ctrl-C stops waiting"
                ));
            }
            _ => {}
        }
        if read < rings::PLENTY {
            std::thread::sleep(
                (idle_since.elapsed() / 8)
                    .clamp(Duration::from_millis(4), Duration::from_millis(20)),
            );
        }
    }
}

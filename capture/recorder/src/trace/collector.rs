//! Runs a trace from start to end: sets it up, reads its records beside the application, and sums
//! them up.

use super::dumps;
use super::error::Error;
use super::event::{Event, Observer};
use super::hazards::Suppression;
use super::summary::Summary;
use super::tally::{Interval, Tally};
use crate::os;
use clreplay_wire::trace::{Config, FOLDER_VARIABLE, RING_BYTES, Receiver};
use std::ffi::OsString;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// After a read of this many bytes the application is busy, and the next read follows at once.
const BUSY_BYTES: usize = RING_BYTES / 8;
/// Otherwise the pause between reads is the idle time divided by this, within the next two.
const IDLE_TIME_PER_PAUSE: u32 = 8;
const MIN_PAUSE: Duration = Duration::from_millis(4);
const MAX_PAUSE: Duration = Duration::from_millis(20);
/// How long we wait in silence for processes that the application has left running.
const SILENT_WAIT: Duration = Duration::from_secs(1);

/// The environment variables that make the library trace a process.
pub type Variables = [(&'static str, OsString)];

/// A trace that is ready for its application.
pub struct Collector {
    config: Config,
    receiver: Receiver,
    tally: Tally,
    /// The folder where we meet the library. It is removed when this is dropped.
    folder: TempDir,
}

/// A trace whose records have all been read.
pub struct Collected {
    config: Config,
    tally: Tally,
    lost_processes: usize,
}

impl Collector {
    /// Sets up a trace, and checks the folders that `config` names. With an `interval`, the
    /// observer also gets the totals while the application runs.
    pub fn new(config: Config, interval: Option<Interval>) -> Result<Collector, Error> {
        let folder = os::private_folder().map_err(Error::NoPrivateFolder)?;
        let receiver = Receiver::create(folder.path(), &config).map_err(Error::Prepare)?;
        dumps::prepare(&config)?;
        Ok(Collector {
            config,
            receiver,
            tally: Tally::new(interval),
            folder,
        })
    }

    /// Leaves out the hazards that any of these suppressions covers.
    pub fn suppress(&mut self, suppressions: Vec<Suppression>) {
        self.tally.suppress(suppressions);
    }

    /// Calls `run_application`, which must run the application to its end with the variables that
    /// it is given, and collects on another thread meanwhile. Returns once every traced process
    /// has ended, or the observer will wait no longer.
    pub fn collect<T>(
        self,
        observer: &mut impl Observer,
        run_application: impl FnOnce(&Variables) -> T,
    ) -> (T, Collected) {
        let Collector {
            config,
            receiver,
            mut tally,
            folder,
        } = self;
        let has_ended = AtomicBool::new(false);
        let (result, lost_processes) = thread::scope(|scope| {
            // The thread owns the receiver, so that the application stops waiting for it if the
            // thread panics.
            let reading = scope.spawn(|| read_to_end(receiver, &mut tally, observer, &has_ended));
            let result = run_application(&[(FOLDER_VARIABLE, folder.path().into())]);
            has_ended.store(true, Ordering::Relaxed);
            let lost_processes = reading.join().unwrap_or_else(|panic| resume_unwind(panic));
            (result, lost_processes)
        });
        (
            result,
            Collected {
                config,
                tally,
                lost_processes,
            },
        )
    }
}

impl Collected {
    /// Returns whether no process was traced.
    pub fn is_empty(&self) -> bool {
        self.tally.is_empty()
    }

    /// Disassembles the programs that were dumped, and returns all that the trace has found.
    pub fn finish(self) -> Summary {
        self.tally.finish(&self.config, self.lost_processes)
    }
}

/// Reads records until the application `has_ended` and so has every traced process: a script may
/// leave one running in the background. Returns how many processes were lost.
fn read_to_end(
    mut receiver: Receiver,
    tally: &mut Tally,
    observer: &mut impl Observer,
    has_ended: &AtomicBool,
) -> usize {
    let mut last_record = Instant::now();
    let mut has_told_of_waiting = false;
    loop {
        // This is found out before the read, so that the last read misses nothing.
        let left_running = has_ended
            .load(Ordering::Relaxed)
            .then(|| receiver.live_processes());

        let bytes = receiver.receive(|source, record| tally.add(source, record, observer));
        if bytes > 0 {
            last_record = Instant::now();
        }
        tally.report_if_time_is_up(observer);
        let idle = last_record.elapsed();
        observer.observe(Event::CaughtUp { idle });

        if let Some(processes) = left_running {
            if processes.is_empty() || observer.is_interrupted() {
                return receiver.lost_processes();
            }
            if idle > SILENT_WAIT && !has_told_of_waiting {
                observer.observe(Event::WaitingFor {
                    pid: processes[0].pid,
                });
                has_told_of_waiting = true;
            }
        }
        if bytes < BUSY_BYTES {
            thread::sleep((idle / IDLE_TIME_PER_PAUSE).clamp(MIN_PAUSE, MAX_PAUSE));
        }
    }
}

//! Seals the spool beside the running application.

use super::Running;
use crate::seal::{Sealer, Summary};
use crate::{os, ui};
use anyhow::{Result, ensure};
use signal_hook::consts::{SIGKILL, SIGTERM};
use std::time::{Duration, Instant};

/// How long an application has to end by itself after `--stop`.
const GRACE: Duration = Duration::from_secs(3);

/// The application's exit status, and what was saved. With `stop`, the application is ended once the selection is.
pub fn supervise(mut running: Running, mut sealer: Sealer, stop: bool) -> (u8, Result<Summary>) {
    os::lower_priority();
    let (mut stopped, mut idle_since, mut told) = (None, Instant::now(), false);
    let status = loop {
        let busy = sealer.step().unwrap_or_else(|error| (sealer.give_up(error), false).1);
        if let Some(status) = running.poll(|| sealer.spool.pids()) {
            // A script may leave its application running in the background.
            let left = sealer.spool.pids();
            if left.is_empty() || os::take_signal().is_some() {
                break status;
            }
            if idle_since.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut told, true) {
                ui::say(format_args!(
                    "waiting for process {}, which the application left running; Ctrl-C stops waiting",
                    left[0]
                ));
            }
        }
        match stopped {
            None if stop && is_saved(&sealer) => {
                ui::say("the selection is saved; ending the application");
                running.send(SIGTERM, sealer.spool.pids());
                stopped = Some(Instant::now());
            }
            Some(since) if since.elapsed() > GRACE => running.send(SIGKILL, sealer.spool.pids()),
            _ => {}
        }
        if busy {
            idle_since = Instant::now();
        } else {
            std::thread::sleep((idle_since.elapsed() / 8).clamp(Duration::from_millis(2), Duration::from_millis(20)));
        }
    };
    let status = if stopped.is_some() { 0 } else { status };
    os::take_signal();
    let bar = ui::progress("sealing", 0, true);
    let summary = sealer.finish(status != 0, |sealed, written| {
        bar.set_length(written);
        bar.set_position(sealed);
        ensure!(os::take_signal().is_none(), "sealing was interrupted");
        Ok(())
    });
    (status, summary)
}

/// Whether one process has saved its selection, and every other that is selected has too, or has ended.
fn is_saved(sealer: &Sealer) -> bool {
    let mut members = sealer.spool.members();
    members.retain(|member| sealer.spool.settings.selection.takes_process(member.process.index, member.process.rank));
    members.iter().any(|member| member.done) && members.iter().all(|member| member.done || member.pid.is_none())
}

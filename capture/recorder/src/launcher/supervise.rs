//! Seals the spool beside the running application.

use super::Running;
use crate::os;
use crate::seal::{Sealer, Summary};
use crate::ui;
use anyhow::{Result, ensure};
use clreplay_format::launch::Process;
use clreplay_format::select::Numbers;
use clreplay_wire::settings::OUTPUT;
use signal_hook::consts::{SIGKILL, SIGTERM};
use std::time::{Duration, Instant};

/// How long an application has to end by itself after `--stop`, and what it leaves behind has to call OpenCL.
const GRACE: Duration = Duration::from_secs(3);

/// The application's exit status, and what was saved. With `stop`, the application is ended once the selection is.
pub fn supervise(mut running: Running, mut sealer: Sealer, stop: bool) -> (u8, Result<Summary>) {
    os::lower_priority();
    let (mut stopped, mut idle_since, mut told) = (None, Instant::now(), false);
    let mut deserted = None;
    let status = loop {
        let busy = sealer
            .step()
            .unwrap_or_else(|error| (sealer.give_up(error), false).1);
        if let Some(status) = running.poll(|| sealer.spool.pids()) {
            // A script may leave its application running in the background.
            let left = sealer.spool.pids();
            deserted = left
                .is_empty()
                .then(|| deserted.unwrap_or_else(Instant::now));
            // A driver's clean-up can hold a process's lock for a moment after it has ended.
            let is_locked = || {
                sealer
                    .spool
                    .members()
                    .iter()
                    .any(|member| member.pid.is_some())
            };
            let is_done = |since: Instant| {
                (since.elapsed() > Duration::from_millis(200) || !is_locked())
                    && (status != 0 || stopped.is_some() || !awaits_heirs(&sealer, since))
            };
            if deserted.is_some_and(is_done) || os::take_signal().is_some() {
                break status;
            }
            if !left.is_empty()
                && idle_since.elapsed() > Duration::from_secs(1)
                && !std::mem::replace(&mut told, true)
            {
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
            std::thread::sleep(
                (idle_since.elapsed() / 8)
                    .clamp(Duration::from_millis(2), Duration::from_millis(20)),
            );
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

/// Whether to wait for processes that the application left, and that have not joined the capture. They may be about
/// to, or be daemons that never will.
fn awaits_heirs(sealer: &Sealer, since: Instant) -> bool {
    let heirs = os::processes_with(OUTPUT, &sealer.spool.settings.output);
    if let (Some(pid), true) = (heirs.first(), since.elapsed() > GRACE) {
        ui::warn(format_args!(
            "the application left process {pid} running; what it launches from now on is not saved"
        ));
        return false;
    }
    !heirs.is_empty()
}

/// Whether one process has saved its selection, and every other that is selected has too, or has ended.
fn is_saved(sealer: &Sealer) -> bool {
    let (mut members, selection) = (sealer.spool.members(), &sealer.spool.settings.selection);
    // Those that are named may be yet to start.
    let have_joined = |named: &Option<Numbers>, number: fn(&Process) -> Option<u64>| {
        let named = named.iter().filter(|named| named.last() != Some(u64::MAX));
        named
            .flat_map(Numbers::iter)
            .all(|wanted| members.iter().any(|it| number(&it.process) == Some(wanted)))
    };
    if !have_joined(&selection.processes, |it| Some(it.index.into()))
        || !have_joined(&selection.ranks, |it| it.rank)
    {
        return false;
    }
    members.retain(|member| selection.takes_process(member.process.index, member.process.rank));
    members.iter().any(|member| member.done)
        && members
            .iter()
            .all(|member| member.done || member.pid.is_none())
}

//! Waiting until a kernel could start, and nothing else is writing to its memory.

use super::{deferred, flush, parked, patience, turn};
use crate::old::entry::Handle;
use crate::old::entry::driver::{self, Event, State};
use crate::old::objects::queues::{QUEUES, Queue};
use std::time::Duration;

pub const UNSETTLED: &str =
    "commands on another queue, or out of order, may have run at the same time";

#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    Ready,
    /// The kernel could start, but other commands may still be in flight.
    Unsettled,
    NotYet,
}

/// Whether a marker ends in time. Where an earlier command has failed, it does not.
fn ends(queue: &Queue, wait_list: &[Handle], patience: Duration) -> driver::Result<bool> {
    let marker = Event::marker(queue.ids.handle, wait_list)?;
    flush(queue);
    let state = marker.wait(patience);
    if state == State::Running {
        parked::keep(queue.ids.handle, marker);
    }
    Ok(state == State::Complete)
}

pub fn wait(queue: &Queue, wait_list: &[Handle], bytes: u64) -> driver::Result<Readiness> {
    parked::sweep();
    let Some(patience) = patience::for_queue(queue.ids.handle, bytes) else {
        return Ok(Readiness::NotYet);
    };
    if !ends(queue, wait_list, patience)? {
        patience::wear();
        return Ok(Readiness::NotYet);
    }
    let is_settled = settle(queue, wait_list);
    // Earlier deferred launches come first in the journal, and give their memory back.
    deferred::catch_up();
    Ok(if is_settled {
        Readiness::Ready
    } else {
        Readiness::Unsettled
    })
}

/// Lets other commands in flight end, and says whether they did: they may write to other parts of our buffers.
fn settle(own: &Queue, wait_list: &[Handle]) -> bool {
    const PATIENCE: Duration = Duration::from_secs(1);
    let settles = |queue: &Queue| match queue.ids.handle {
        handle if handle == own.ids.handle && (own.in_order || wait_list.is_empty()) => true,
        // A flush can block behind another thread's wait for a user event that this thread is yet to set.
        handle if patience::user_events_pending() => turn::is_drained(handle),
        handle => !parked::is_busy(handle) && ends(queue, &[], PATIENCE).unwrap_or(false),
    };
    let queues = QUEUES
        .all()
        .into_iter()
        .filter(|queue| queue.ids.context == own.ids.context && !queue.on_device);
    queues.filter(|queue| !settles(queue)).count() == 0
}

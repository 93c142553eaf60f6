//! Waiting for the driver on one of the application's threads.
//!
//! We only ever poll. A driver's own wait has no timeout, and some drivers use the waiting thread
//! to run other commands and their callbacks.

use super::activity::{Activity, Mark};
use super::barrier::Turn;
use super::driver::Event;
use super::host::Host;
use super::timeouts::Timeout;
use crate::cl::EventState;
use std::time::{Duration, Instant};

/// Why a wait was given up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expiry {
    /// The usual limit has passed.
    TooSlow,
    /// A shorter one has, since the application may be holding the driver up.
    HeldUp,
}

/// Several waits that share one timeout.
pub struct Wait<'a, H> {
    host: &'a H,
    /// The waiting thread's turn, if it is capturing.
    turn: Option<&'a Turn<'a>>,
    timeout: Timeout,
    start: Instant,
}

impl<'a, H: Host> Wait<'a, H> {
    pub fn begin(host: &'a H, turn: Option<&'a Turn<'a>>, timeout: Timeout) -> Self {
        Wait {
            host,
            turn,
            timeout,
            start: host.now(),
        }
    }

    /// Waits until `is_done` says so.
    pub fn until(&self, is_done: impl Fn() -> bool) -> Result<(), Expiry> {
        self.until_some(|| is_done().then_some(()))
    }

    fn until_some<T>(&self, look: impl Fn() -> Option<T>) -> Result<T, Expiry> {
        loop {
            // The time is taken first, so that losing the processor cannot make a wait expire
            // without one more look.
            let waited = self.host.now() - self.start;
            if let Some(turn) = self.turn {
                turn.show_life();
            }
            if let Some(found) = look() {
                return Ok(found);
            }
            if let Some(expiry) = self.expiry_after(waited) {
                return Err(expiry);
            }
            self.host.pause(waited);
        }
    }

    /// Waits until an event has ended, and returns how.
    pub fn for_event(&self, event: &impl Event) -> Result<EventState, Expiry> {
        self.until_some(|| Some(event.state()).filter(|&state| state != EventState::Running))
    }

    /// Waits until no calls are under way in a queue, but this many of the caller's own.
    pub fn for_calls(&self, activity: &Activity, own_calls: u32) -> Result<Mark, Expiry> {
        self.until_some(|| activity.mark(own_calls))
    }

    fn expiry_after(&self, waited: Duration) -> Option<Expiry> {
        if waited >= self.timeout.usual {
            return Some(Expiry::TooSlow);
        }
        let is_held_up = (waited >= self.timeout.with_user_event
            && self.host.has_pending_user_event())
            || (waited >= self.timeout.when_obstructed && self.is_obstructed());
        is_held_up.then_some(Expiry::HeldUp)
    }

    /// Returns whether the driver may lack a thread, or have a command ahead of ours that we know
    /// nothing of.
    fn is_obstructed(&self) -> bool {
        let is_overtaken = self.turn.is_some_and(|turn| turn.overtaken_by().is_some());
        is_overtaken || self.host.is_callback_running()
    }
}

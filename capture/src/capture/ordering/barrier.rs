//! The enqueue barrier: while one thread captures a launch, other threads hold their commands back.
//!
//! A command that slipped in between the inputs, the kernel and the outputs could make the saved
//! outputs wrong. So a capture takes a [`Turn`], and other calls wait in line behind it. Outside a
//! capture they only look at the line's length.
//!
//! Unlike a lock, it gives way where waiting could deadlock. The call then *overtakes* the capture,
//! which is told what the call may write.

use super::host::Host;
use super::memory_set::MemorySet;
use clreplay_wire::mutex::lock;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long a capture may show no sign of life, while the application may be holding the driver
/// up. After that it is taken to be stuck inside the driver, perhaps for a thread in the line.
const STUCK_AFTER: Duration = Duration::from_millis(250);
/// How often a waiting thread looks for such signs.
const TURN_POLL: Duration = Duration::from_millis(20);
/// It waits one more such period for so many threads in the line, so that a long one costs little.
const THREADS_PER_POLL: usize = 32;

thread_local! {
    /// Whether this thread has a turn. The driver may run the application's code on the capturing
    /// thread, and its commands must not wait for the capture around them.
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

pub struct Barrier {
    /// The threads that have a turn, and then those that wait for one, in order of arrival.
    line: Mutex<VecDeque<Place>>,
    /// The length of `line`, for reading without the lock.
    line_length: AtomicUsize,
    next_ticket: AtomicU64,
    /// It changes whenever a thread that has a turn is seen to get on.
    signs_of_life: AtomicU64,
}

/// One thread's place in the line.
struct Place {
    ticket: u64,
    has_turn: bool,
    /// What the calls that have overtaken its turn may write, if any has.
    overtaken_by: Option<MemorySet>,
    /// If its thread is waiting, this tells it that it has come first.
    came_first: Option<Arc<Condvar>>,
}

/// The right to enqueue commands. No call that can wait is admitted until it is dropped.
pub struct Turn<'a> {
    barrier: &'a Barrier,
    ticket: u64,
    has_overtaken: bool,
    thread_had_turn: bool,
}

impl Turn<'_> {
    /// Returns whether it was taken while another thread had a turn.
    pub fn has_overtaken(&self) -> bool {
        self.has_overtaken
    }

    /// Returns what the calls that have overtaken this turn may write, if any has.
    pub fn overtaken_by(&self) -> Option<MemorySet> {
        let line = lock(&self.barrier.line);
        let place = line.iter().find(|place| place.ticket == self.ticket)?;
        place.overtaken_by
    }

    /// Shows the waiting threads that this one is not stuck inside the driver.
    pub fn show_life(&self) {
        self.barrier.signs_of_life.fetch_add(1, Relaxed);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        HAS_TURN.set(self.thread_had_turn);
        self.show_life();
        self.barrier.leave_line(self.ticket);
    }
}

impl Barrier {
    pub const fn new() -> Barrier {
        Barrier {
            line: Mutex::new(VecDeque::new()),
            line_length: AtomicUsize::new(0),
            next_ticket: AtomicU64::new(0),
            signs_of_life: AtomicU64::new(0),
        }
    }

    /// Returns whether a call must [take a turn](Self::take_turn) before it goes to the driver.
    #[inline(always)]
    pub fn is_closed(&self) -> bool {
        self.line_length.load(SeqCst) > 0
    }

    /// Waits until this thread is first in line, or overtakes those ahead of it. `writes` is what
    /// its command may write.
    pub fn take_turn(&self, writes: MemorySet, host: &impl Host) -> Turn<'_> {
        let thread_had_turn = HAS_TURN.replace(true);
        let ticket = self.next_ticket.fetch_add(1, Relaxed);
        let mut line = lock(&self.line);
        line.push_back(Place {
            ticket,
            has_turn: false,
            overtaken_by: None,
            came_first: None,
        });
        self.line_length.store(line.len(), SeqCst);

        // The capture may be waiting for the driver, and the driver for this very thread.
        let can_wait = !thread_had_turn && !host.is_in_callback();
        if can_wait && !is_first(&line, ticket) {
            line = self.wait_unless_stuck(line, ticket, host);
        }
        let has_overtaken = !is_first(&line, ticket);
        begin_turn(&mut line, ticket, writes);
        Turn {
            barrier: self,
            ticket,
            has_overtaken,
            thread_had_turn,
        }
    }

    /// Waits for the thread that has just joined the end of the line.
    fn wait_unless_stuck<'a>(
        &self,
        mut line: MutexGuard<'a, VecDeque<Place>>,
        ticket: u64,
        host: &impl Host,
    ) -> MutexGuard<'a, VecDeque<Place>> {
        let came_first = Arc::new(Condvar::new());
        if let Some(own) = line.back_mut() {
            own.came_first = Some(came_first.clone());
        }
        let poll = TURN_POLL * (1 + line.len() / THREADS_PER_POLL) as u32;
        let mut last_sign = None;
        let mut last_change = host.now();
        while !is_first(&line, ticket) {
            let sign = Some(self.signs_of_life.load(Relaxed));
            let may_be_stuck = host.has_pending_user_event() || host.is_callback_running();
            if sign != last_sign || !may_be_stuck {
                last_sign = sign;
                last_change = host.now();
            } else if host.now() - last_change > STUCK_AFTER {
                break;
            }
            let woken = came_first.wait_timeout(line, poll);
            (line, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        line
    }

    fn leave_line(&self, ticket: u64) {
        let mut line = lock(&self.line);
        remove(&mut line, ticket);
        self.line_length.store(line.len(), SeqCst);
        if let Some(came_first) = line.front().and_then(|next| next.came_first.as_ref()) {
            came_first.notify_one();
        }
    }

    #[cfg(test)]
    pub fn line_length(&self) -> usize {
        self.line_length.load(SeqCst)
    }

    /// Empties the line in the child of a `fork`, which has none of the threads that stood in it.
    pub fn after_fork(&self) {
        self.line_length.store(0, SeqCst);
        if let Ok(mut line) = self.line.try_lock() {
            line.clear();
        }
    }
}

fn is_first(line: &VecDeque<Place>, ticket: u64) -> bool {
    line.front().is_some_and(|place| place.ticket == ticket)
}

fn remove(line: &mut VecDeque<Place>, ticket: u64) {
    if let Some(index) = line.iter().position(|place| place.ticket == ticket) {
        line.remove(index);
    }
}

/// Moves a place to the front, and tells the turns that it overtakes what its command may write.
fn begin_turn(line: &mut VecDeque<Place>, ticket: u64, writes: MemorySet) {
    remove(line, ticket);
    for overtaken in line.iter_mut().take_while(|place| place.has_turn) {
        *overtaken.overtaken_by.get_or_insert_default() |= writes;
    }
    line.push_front(Place {
        ticket,
        has_turn: true,
        overtaken_by: None,
        came_first: None,
    });
}

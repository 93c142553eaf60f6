//! Where a pool's threads and its caller wait for each other.
//!
//! Nobody waits for ever. The launch whose turn it is lies before the horizon, and its worker has
//! no earlier one. The first claim in line is granted once the running launches have ended, since
//! every worker that waits for anything gives way to it.

use super::queue::Queue;
use super::results::{Replayed, Results};
use super::room::{Claim, Concession, Room};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The error of a wait at a board that has been closed.
pub(super) struct Closed;

/// What a worker has waited for, or else what it must do before it waits on.
pub(super) enum Answer<T> {
    Granted(T),
    GiveUp(Concession),
}

struct State {
    queue: Queue,
    room: Room,
    results: Results<Replayed>,
    is_closed: bool,
}

/// All that the threads of a pool share and change.
pub(super) struct Board {
    state: Mutex<State>,
    /// Wakes the workers.
    has_changed: Condvar,
    /// Wakes the caller.
    has_result: Condvar,
}

impl Board {
    pub(super) fn new(queue: Queue, workers: usize) -> Board {
        Board {
            state: Mutex::new(State {
                queue,
                room: Room::new(workers),
                results: Results::new(workers),
                is_closed: false,
            }),
            has_changed: Condvar::new(),
            has_result: Condvar::new(),
        }
    }

    /// Waits for the position of the next launch that a worker is to replay.
    pub(super) fn next_launch(&self, seat: usize) -> Result<Answer<usize>, Closed> {
        self.wait_as(seat, |state| {
            let can_be_helped = |other| state.room.has_room_for_twin_of(other);
            let horizon = state.results.horizon();
            state.queue.next(seat, horizon, can_be_helped)
        })
    }

    /// Waits until a worker's launch may start.
    pub(super) fn admission(&self, seat: usize, claim: Claim) -> Result<Answer<()>, Closed> {
        self.change(|state| state.room.claim(seat, claim));
        self.wait_as(seat, |state| state.room.admit(seat).then_some(()))
    }

    /// Notes that a worker has given something up.
    pub(super) fn concede(&self, seat: usize, concession: Concession) {
        self.change(|state| state.room.concede(seat, concession));
    }

    /// Takes the result of a worker's launch.
    pub(super) fn hand_in(&self, seat: usize, position: usize, result: Replayed) {
        let weight = result.weight();
        self.change(|state| {
            state.room.leave(seat);
            state.results.add(position, result, weight);
        });
        self.has_result.notify_one();
    }

    /// Waits for the result whose turn it is.
    pub(super) fn next_result(&self) -> Result<Replayed, Closed> {
        let mut state = self.lock();
        while !state.is_closed {
            if let Some(result) = state.results.take_next() {
                // The horizon has moved.
                self.has_changed.notify_all();
                return Ok(result);
            }
            state = wait(&self.has_result, state);
        }
        Err(Closed)
    }

    /// Ends every wait, now and later.
    pub(super) fn close(&self) {
        self.change(|state| state.is_closed = true);
        self.has_result.notify_one();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.lock().is_closed
    }

    /// Waits until `grant` gives a worker something, or another's launch needs what it holds.
    fn wait_as<T>(
        &self,
        seat: usize,
        grant: impl Fn(&mut State) -> Option<T>,
    ) -> Result<Answer<T>, Closed> {
        let mut state = self.lock();
        while !state.is_closed {
            if let Some(granted) = grant(&mut state) {
                // Another claim may be first in line, or there may be a new run to help with.
                self.has_changed.notify_all();
                return Ok(Answer::Granted(granted));
            }
            if let Some(concession) = state.room.concession(seat) {
                return Ok(Answer::GiveUp(concession));
            }
            state = wait(&self.has_changed, state);
        }
        Err(Closed)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.has_changed.notify_all();
    }

    /// Locks the state. After a panic that is only used to close the board.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn wait<'a>(signal: &Condvar, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
    signal.wait(state).unwrap_or_else(PoisonError::into_inner)
}

//! Passes items from thread to thread.
//!
//! The standard library's channels would not do: a thread that waits on one takes the dynamic
//! linker's lock, which the application may be holding.

use clreplay_wire::mutex::lock;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

pub struct Conveyor<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    is_closed: bool,
}

impl<T> Conveyor<T> {
    pub fn new() -> Self {
        Conveyor {
            state: Mutex::new(State {
                items: VecDeque::new(),
                is_closed: false,
            }),
            changed: Condvar::new(),
        }
    }

    pub fn put(&self, item: T) {
        lock(&self.state).items.push_back(item);
        self.changed.notify_one();
    }

    /// Waits for the next item, or for the conveyor to be closed and empty.
    pub fn take(&self) -> Option<T> {
        let must_wait = |state: &mut State<T>| state.items.is_empty() && !state.is_closed;
        let state = self.changed.wait_while(lock(&self.state), must_wait);
        state
            .unwrap_or_else(PoisonError::into_inner)
            .items
            .pop_front()
    }

    /// Takes the next item, if there is one now.
    pub fn try_take(&self) -> Option<T> {
        lock(&self.state).items.pop_front()
    }

    /// Returns a guard that closes the conveyor when it is dropped, also by a panic.
    pub fn closing(&self) -> Closing<'_, T> {
        Closing(self)
    }
}

pub struct Closing<'a, T>(&'a Conveyor<T>);

impl<T> Drop for Closing<'_, T> {
    fn drop(&mut self) {
        lock(&self.0.state).is_closed = true;
        self.0.changed.notify_all();
    }
}

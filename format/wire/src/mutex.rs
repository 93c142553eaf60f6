//! Locking for code that runs inside an application.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even after a panic, which must not spread to the application's other threads.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! The library inside the application: a loader layer, and a stand-in for `libOpenCL.so.1`.
//!
//! It has no Rust interface. `docs/architecture.md` explains how the parts fit.

mod old;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one hook must not become a panic in every later one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Standard error may be closed, and `eprintln!` would then panic.
fn warn(message: impl std::fmt::Display) {
    let _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("clreplay: {message}\n").as_bytes(),
    );
}

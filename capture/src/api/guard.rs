//! Keeps a bug of ours from taking the application down.
//!
//! A panic that reached C code would abort the process. So all that C calls, and each thread of
//! ours, runs inside [`guarded`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

static PANIC_HANDLER: OnceLock<fn()> = OnceLock::new();

/// Sets what is done once a panic has been caught. Only the first handler counts.
pub fn on_panic(handler: fn()) {
    PANIC_HANDLER.get_or_init(|| handler);
}

/// Runs our own code, and returns false if it panicked.
#[inline(always)]
pub fn guarded(work: impl FnOnce()) -> bool {
    try_guarded(work).is_some()
}

/// Runs our own code, and returns its result unless it panicked.
#[inline(always)]
pub fn try_guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(_) => {
            handle_panic();
            None
        }
    }
}

#[cold]
fn handle_panic() {
    if let Some(handler) = PANIC_HANDLER.get() {
        handler();
    }
}

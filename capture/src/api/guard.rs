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
    let has_panicked = catch_unwind(AssertUnwindSafe(work)).is_err();
    if has_panicked {
        handle_panic();
    }
    !has_panicked
}

#[cold]
fn handle_panic() {
    if let Some(handler) = PANIC_HANDLER.get() {
        handler();
    }
}

//! Whether the application has called a function that we do not know.
//!
//! Such a call may have done anything, and its effects may last: it may have mapped memory, or made
//! a queue. So nothing here is ever undone. To look a function up has no effect, since runtimes
//! look up many that they never call.

use crate::api::UnknownCall;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static WAS_ANY_CALLED: AtomicBool = AtomicBool::new(false);
/// The name of the first that is more than a query.
static FIRST_TO_ACT: OnceLock<&'static str> = OnceLock::new();

/// Notes a call of an unknown function, before the driver gets it.
pub(super) fn note_call(call: &UnknownCall) {
    // Even a query may give away the address of a buffer's memory.
    WAS_ANY_CALLED.store(true, SeqCst);
    if !call.is_query() {
        FIRST_TO_ACT.get_or_init(|| call.name);
    }
}

/// Notes that the application holds a function whose calls we will not see.
pub fn note_unwrapped(name: &str) {
    WAS_ANY_CALLED.store(true, SeqCst);
    FIRST_TO_ACT.get_or_init(|| String::from(name).leak());
}

/// Returns whether memory may be written, and commands be enqueued or held up, without our knowing.
#[inline]
pub fn unseen_commands_possible() -> bool {
    WAS_ANY_CALLED.load(SeqCst)
}

/// Returns the name of an unknown function that may have made or changed objects, if there is one.
pub fn first_to_act() -> Option<&'static str> {
    FIRST_TO_ACT.get().copied()
}

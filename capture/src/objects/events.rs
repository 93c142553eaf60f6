//! The two sorts of event that we must know about.
//!
//! - A *user event* that has not been set may hold commands up until the application sets it, so
//!   while there is one, a wait of ours could deadlock.
//! - A *disguised* event is one of ours that the application got in place of its command's.

use super::table::Table;
use crate::api::{EventRef, Handle};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The user events that the application holds, and has not set.
static OPEN: Table<UserEvent> = Table::new();
/// Whether a command waits for a user event that was released unset, and so will never run.
static HAS_STUCK_COMMAND: AtomicBool = AtomicBool::new(false);
/// The `cl_command_type` that each disguised event is to show.
static DISGUISED: Table<u32> = Table::new();

#[derive(Default)]
struct UserEvent {
    is_awaited: AtomicBool,
    is_being_set: AtomicBool,
}

/// Returns whether a user event of the application's may be holding commands up.
pub fn user_events_pending() -> bool {
    !OPEN.is_empty() || HAS_STUCK_COMMAND.load(Relaxed)
}

pub(super) fn add_user_event(event: Handle) {
    OPEN.insert(event, UserEvent::default());
}

/// Notes that a command waits for these events.
pub(super) fn note_awaited(events: &[EventRef]) {
    for event in events {
        if let Some(user_event) = OPEN.get(event.handle()) {
            user_event.is_awaited.store(true, Relaxed);
        }
    }
}

/// Has `set` give a user event its status, and say whether it did.
///
/// The event counts as open until then, although its callbacks may run, and release it, meanwhile.
pub(super) fn set_user_event(handle: Handle, set: impl FnOnce() -> bool) {
    let Some(event) = OPEN.get(handle) else {
        return;
    };
    event.is_being_set.store(true, Relaxed);
    if set() {
        OPEN.remove_if(handle, |open| std::ptr::eq(open, &*event));
    } else {
        event.is_being_set.store(false, Relaxed);
    }
}

/// Has an event that the application is about to get show another type of command than its own.
pub fn disguise(event: Handle, command_type: u32) {
    DISGUISED.insert(event, command_type);
}

/// Returns the type of command that an event is to show, if it is disguised.
pub(super) fn disguise_of(event: Handle) -> Option<u32> {
    DISGUISED.get(event).map(|command_type| *command_type)
}

pub(super) fn retain(event: Handle) {
    OPEN.retain(event);
    DISGUISED.retain(event);
}

pub(super) fn release(event: Handle) {
    if let Some(unset) = OPEN.release_and_take(event)
        && unset.is_awaited.load(Relaxed)
        && !unset.is_being_set.load(Relaxed)
    {
        HAS_STUCK_COMMAND.store(true, Relaxed);
    }
    DISGUISED.release(event);
}

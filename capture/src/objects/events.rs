//! The two sorts of event that we must know about.
//!
//! - A *user event* that has not been set may hold commands up until the application sets it, so
//!   while there is one, a wait of ours could deadlock.
//! - A *disguised* event is one of ours that the application got in place of its command's.

use super::table::Table;
use crate::api::Handle;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) static USER_EVENTS: UserEvents = UserEvents::new();
/// The `cl_command_type` that each disguised event is to show.
static DISGUISED: Table<u32> = Table::new();

/// The application's user events that may be holding commands up.
pub(super) struct UserEvents {
    /// Those that it holds, and has not set.
    open: Table<UserEvent>,
    /// Whether a command waits for one that was released unset, and so will never run.
    has_stuck_command: AtomicBool,
}

#[derive(Default)]
struct UserEvent {
    is_awaited: AtomicBool,
    is_being_set: AtomicBool,
}

impl UserEvent {
    fn holds_commands_up(&self) -> bool {
        self.is_awaited.load(Relaxed) && !self.is_being_set.load(Relaxed)
    }
}

impl UserEvents {
    pub const fn new() -> UserEvents {
        UserEvents {
            open: Table::new(),
            has_stuck_command: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn are_pending(&self) -> bool {
        !self.open.is_empty() || self.has_stuck_command.load(Relaxed)
    }

    pub fn add(&self, event: Handle) {
        self.open.insert(event, UserEvent::default());
    }

    /// Notes that a command waits for an event, which need not be a user event.
    pub fn note_awaited(&self, event: Handle) {
        if let Some(user_event) = self.open.get(event) {
            user_event.is_awaited.store(true, Relaxed);
        }
    }

    /// Has `set` give a user event its status, and say whether it did.
    ///
    /// The event counts as open until then, although its callbacks may release it meanwhile.
    pub fn set(&self, handle: Handle, set: impl FnOnce() -> bool) {
        let Some(event) = self.open.get(handle) else {
            return;
        };
        event.is_being_set.store(true, Relaxed);
        if set() {
            self.open
                .remove_if(handle, |open| std::ptr::eq(open, &*event));
        } else {
            event.is_being_set.store(false, Relaxed);
        }
    }

    pub fn retain(&self, event: Handle) {
        self.open.retain(event);
    }

    pub fn release(&self, event: Handle) {
        if let Some(unset) = self.open.release_and_take(event)
            && unset.holds_commands_up()
        {
            self.has_stuck_command.store(true, Relaxed);
        }
    }
}

/// Returns whether a user event of the application's may be holding commands up.
#[inline]
pub fn user_events_pending() -> bool {
    USER_EVENTS.are_pending()
}

/// Returns whether a release of this event would leave commands waiting for one that nobody can set.
pub fn release_would_abandon_commands(event: Handle) -> bool {
    let unset = USER_EVENTS.open.get_if_last_reference(event);
    unset.is_some_and(|unset| unset.holds_commands_up())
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
    USER_EVENTS.retain(event);
    DISGUISED.retain(event);
}

pub(super) fn release(event: Handle) {
    USER_EVENTS.release(event);
    DISGUISED.release(event);
}

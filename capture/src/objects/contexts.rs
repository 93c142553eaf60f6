//! Contexts, of which only the application's references are counted.

use super::table::Table;
use crate::api::Handle;

pub(super) static CONTEXTS: Table<()> = Table::new();

/// Returns whether the application has a reference to a context. Its queues may outlive that.
pub fn is_held(handle: Handle) -> bool {
    CONTEXTS.get(handle).is_some()
}

/// Returns whether the application has more than one reference to a context.
pub fn is_held_again(handle: Handle) -> bool {
    is_held(handle) && CONTEXTS.get_if_last_reference(handle).is_none()
}

//! Sees a call once, although it may reach us twice.
//!
//! A core function that was looked up by name may be the driver's own, or may lead back through the
//! loader and so to us. Its address does not tell which. So it is always wrapped, and if the call
//! that its wrapper forwards arrives here again, that *echo* is only passed on.

use crate::api::{EntryPoint, Id};
use crate::cl;
use std::cell::Cell;

thread_local! {
    /// The call that this thread is handling, if it may have an echo.
    static CURRENT: Cell<Option<Marks>> = const { Cell::new(None) };
}

/// What a call and its echo have in common. Our stages may change other arguments.
#[derive(Clone, Copy, PartialEq)]
struct Marks {
    id: Id,
    first_argument: Option<u64>,
    /// A callback that the call sets off may make a call just like it.
    is_in_callback: bool,
}

/// Has `handle` handle a call, unless it is an echo, and returns the call's result.
///
/// # Safety
/// `words` are the application's arguments for `entry`, and `route` has been claimed.
#[cold]
pub unsafe fn handle_once(
    entry: &EntryPoint,
    route: usize,
    words: &[u64],
    handle: impl FnOnce() -> u64,
) -> u64 {
    let marks = Some(Marks {
        id: entry.id(),
        first_argument: words.first().copied(),
        is_in_callback: cl::is_in_callback(),
    });
    if CURRENT.get() == marks {
        // SAFETY: as the caller promises.
        return unsafe { entry.invoke(entry.routes.function(route), words) };
    }
    let outer = CURRENT.replace(marks);
    let result = handle();
    CURRENT.set(outer);
    result
}

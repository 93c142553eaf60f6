//! A global reference that can be replaced without a lock.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// An optional `&'static T` that any thread may read or replace.
///
/// It takes no lock, so the child of a `fork` can use it whatever the parent's threads were doing.
pub struct Slot<T>(AtomicPtr<T>);

impl<T: Sync> Slot<T> {
    /// Makes an empty slot.
    pub const fn new() -> Self {
        Slot(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or came from a `&'static T` in `set`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        let pointer = value.map_or(ptr::null(), ptr::from_ref);
        self.0.store(pointer.cast_mut(), Ordering::Release);
    }
}

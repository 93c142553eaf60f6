//! What many entry points have in common: a status, a wait list, an event, references to count.
//!
//! Each is found by the kind that the table gives its parameter, so a new row needs no code here.

use super::call::Call;
use super::effect::Effect;
use super::handle::{EventRef, Handle};
use super::kind::{self, Kind, Meaning};
use super::pointers::{List, address_of};
use super::word::Value;
use opencl_sys::CL_SUCCESS;

impl<'a> Call<'a> {
    /// Forwards the call, and returns its status. A function that has none counts as a success.
    #[inline]
    pub fn forward_for_status(&self) -> i32 {
        let answer = self.forward();
        if self.entry.result == Kind::Status {
            return answer as i32;
        }
        let error = self.get::<kind::ErrorOut>().and_then(|place| place.get());
        error.unwrap_or(CL_SUCCESS)
    }

    /// Forwards the call, and returns whether its status is `CL_SUCCESS`.
    #[inline]
    pub fn forward_succeeds(&self) -> bool {
        self.forward_for_status() == CL_SUCCESS
    }

    /// Forwards a call that returns a new object or allocation, and returns that.
    pub fn forward_for_handle(&self) -> Option<Handle> {
        Handle::from_word(self.forward()).non_null()
    }

    /// Forwards a call that returns a new object of the kind `K`, and returns that.
    ///
    /// It is not for a link, whose callback may have released the program by now.
    pub fn forward_for_object<K: Meaning>(&self) -> Option<K::Value<'a>> {
        assert!(self.entry.result == K::KIND && !self.entry.has(Effect::Links));
        // SAFETY: the application cannot release the object before the call has returned it.
        Some(unsafe { Value::from_raw(self.forward_for_handle()?.word(), 0) })
    }

    /// Returns whether the call returns only once its command has ended.
    #[inline]
    pub fn blocks(&self) -> bool {
        self.get::<kind::Blocking>().is_some_and(|flag| flag != 0)
    }

    /// Returns the events that the call's command waits for.
    ///
    /// It is `None` if the entry point takes no wait list, or if the list and its length contradict
    /// each other, which is for the driver to refuse.
    pub fn wait_list(&self) -> Option<&'a [EventRef<'a>]> {
        let count = self.get::<kind::WaitCount>()?;
        let list: List<EventRef> = self.get::<kind::WaitList>()?;
        ((count == 0) == list.is_null()).then(|| list.items())
    }

    /// Gives `then` the same call with another wait list.
    pub fn with_wait_list<T>(&self, events: &[EventRef], then: impl FnOnce(&Call) -> T) -> T {
        let changes = [
            (Kind::WaitCount, events.len() as u64),
            (Kind::WaitList, address_of(events) as u64),
        ];
        // SAFETY: the list agrees with its length, and it and its events outlive `then`.
        unsafe { self.with_words(&changes, then) }
    }

    /// Forwards the call, and returns the event that it gives the application, if it gives one.
    pub fn forward_for_event(&self) -> Option<Handle> {
        self.get::<kind::EventOut>()?.get()
    }

    /// Returns the object to which the call adds a reference.
    #[inline]
    pub fn retained(&self) -> Option<Handle> {
        self.get::<kind::Retained>()
    }

    /// Returns the objects from which the call takes a reference, and the addresses that it frees.
    ///
    /// A `clEnqueueSVMFree` with a callback frees nothing itself: the callback is seen doing so.
    pub fn released(&self) -> &'a [Handle] {
        if let Some(word) = self.word_of(Kind::Released).or(self.word_of(Kind::Freed)) {
            return std::slice::from_ref(bytemuck::cast_ref(word));
        }
        match self.get::<kind::FreedList>() {
            Some(addresses) if !self.has_callback() => addresses.items(),
            _ => &[],
        }
    }

    /// Returns whether the application has passed a callback.
    pub fn has_callback(&self) -> bool {
        self.get::<kind::Callback>()
            .is_some_and(|function| function != 0)
    }
}

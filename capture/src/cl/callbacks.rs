//! The application's callbacks, which we wrap in a *relay* so as to know when one is running.
//!
//! A driver may run a callback with an event locked, or on the thread that ends commands. So when
//! the application calls OpenCL from one, we must neither wait for events nor ask about them.

use super::event::Event;
use crate::api::{Call, Handle, Id, guarded, kind};
use std::cell::Cell;
use std::mem::transmute;

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Returns whether this thread is inside a callback of the application's.
pub fn is_in_callback() -> bool {
    IN_CALLBACK.get()
}

fn run_as_callback(callback: impl FnOnce()) {
    let was_in_callback = IN_CALLBACK.replace(true);
    callback();
    IN_CALLBACK.set(was_in_callback);
}

/// The function that a call registers, and the data that the function is to be given.
#[derive(Clone, Copy)]
pub(super) struct Callback {
    function: usize,
    user_data: usize,
}

impl Callback {
    /// Returns the call's callback, unless that is NULL.
    pub(super) fn of(call: &Call) -> Option<Callback> {
        let function = call.get::<kind::Callback>()?;
        let user_data = call.get::<kind::UserData>()?;
        (function != 0).then_some(Callback {
            function,
            user_data,
        })
    }

    /// # Safety
    /// The function takes an object and its data, and the driver has just asked for this call.
    pub(super) unsafe fn call_with_object(self, object: Handle) {
        type Function = unsafe extern "system" fn(Handle, usize);
        // SAFETY: as the caller promises.
        unsafe { transmute::<usize, Function>(self.function)(object, self.user_data) }
    }
}

/// Forwards a call with `function` as its callback, and a box of `data` as that function's data.
///
/// # Safety
/// `function` has the signature of the call's callback, and takes the box over. The driver calls
/// it once if it accepts the call, and else never.
pub unsafe fn forward_with_callback<T: Send>(call: &Call, function: *const (), data: T) {
    let data = Box::into_raw(Box::new(data));
    // SAFETY: as the caller promises.
    unsafe {
        forward_replacing(call, function, data as usize);
        if !call.forward_succeeds() {
            drop(Box::from_raw(data));
        }
    }
}

/// # Safety
/// `function` has the signature of the call's callback, and expects this data.
pub(super) unsafe fn forward_replacing(call: &Call, function: *const (), data: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        call.with::<kind::Callback, _>(function as usize, |call| {
            call.with::<kind::UserData, _>(data, |call| call.forward())
        });
    }
}

/// What we do around the application's callback for an event.
#[derive(Default)]
pub struct EventRelay {
    pub before: Option<Box<dyn FnOnce() + Send>>,
    pub after: Option<Box<dyn FnOnce() + Send>>,
    /// The event that the callback is told of, if not the one on which it is registered.
    pub reported_event: Option<Event>,
}

/// Forwards a call of `clSetEventCallback` with its callback wrapped.
pub fn relay_event_callback(call: &Call, relay: EventRelay) {
    assert_eq!(call.entry.id(), Id::clSetEventCallback);
    match Callback::of(call) {
        // SAFETY: `on_event` is an event's callback, and takes this data.
        Some(callback) => unsafe {
            forward_with_callback(call, on_event as *const (), (callback, relay));
        },
        None => {
            call.forward();
        }
    }
}

unsafe extern "system" fn on_event(event: Handle, status: i32, data: *mut (Callback, EventRelay)) {
    type Function = unsafe extern "system" fn(Handle, i32, usize);
    // SAFETY: the driver calls this once, with the box from `relay_event_callback`.
    let (callback, relay) = *unsafe { Box::from_raw(data) };
    let event = relay.reported_event.as_ref().map_or(event, Event::handle);
    run_as_callback(|| {
        if let Some(before) = relay.before {
            guarded(before);
        }
        // SAFETY: this is the call that the application asked for.
        unsafe {
            transmute::<usize, Function>(callback.function)(event, status, callback.user_data)
        };
    });
    if let Some(after) = relay.after {
        guarded(after);
    }
}

/// Forwards a call that sets a memory object's or a context's destructor, with that wrapped.
pub fn relay_destructor(call: &Call) {
    assert!(matches!(
        call.entry.id(),
        Id::clSetMemObjectDestructorCallback | Id::clSetContextDestructorCallback
    ));
    if let Some(callback) = Callback::of(call) {
        // SAFETY: `on_destruction` is a destructor, and takes this data.
        unsafe { forward_with_callback(call, on_destruction as *const (), callback) };
    }
}

unsafe extern "system" fn on_destruction(object: Handle, data: *mut Callback) {
    // SAFETY: the driver calls this once, with the box from `relay_destructor`.
    let callback = *unsafe { Box::from_raw(data) };
    // SAFETY: this is the call that the application asked for.
    run_as_callback(|| unsafe { callback.call_with_object(object) });
}

/// Forwards a call of `clEnqueueSVMFree` with the application's function for freeing wrapped.
pub fn relay_svm_free(call: &Call) {
    assert_eq!(call.entry.id(), Id::clEnqueueSVMFree);
    if let Some(callback) = Callback::of(call) {
        // SAFETY: `on_svm_free` is such a function, and takes this data.
        unsafe { forward_with_callback(call, on_svm_free as *const (), callback) };
    }
}

unsafe extern "system" fn on_svm_free(queue: Handle, count: u32, list: usize, data: *mut Callback) {
    type Function = unsafe extern "system" fn(Handle, u32, usize, usize);
    // SAFETY: the driver calls this once, with the box from `relay_svm_free`.
    let callback = *unsafe { Box::from_raw(data) };
    // SAFETY: this is the call that the application asked for.
    run_as_callback(|| unsafe {
        transmute::<usize, Function>(callback.function)(queue, count, list, callback.user_data);
    });
}

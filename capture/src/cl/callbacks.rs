//! The application's callbacks, which we wrap in a *relay*: to know when one is running, to act
//! before and after it, and to [divert](super::diversion) it.

use super::callback_thread;
use super::diversion::{self, InCallback};
use super::event::Event;
use crate::api::{Call, Handle, Id, guarded, kind};
use crate::os::SignalMask;
use std::mem::transmute;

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

/// The data of our callback for an event.
struct RelayedCallback {
    callback: Callback,
    relay: EventRelay,
    /// The driver keeps the event alive only until it has its thread back, which for a diverted
    /// callback is too short. And by then it is too late to take a reference: Intel's driver grants
    /// one to an event that another thread is releasing, and frees the event all the same.
    _event: Option<Event>,
    /// That of the thread that registered it. Our own threads block every signal, so the callback
    /// could not raise one there, and its child processes could not be interrupted.
    signal_mask: SignalMask,
}

impl RelayedCallback {
    /// # Safety
    /// The driver has asked for this call, with this event and status.
    unsafe fn call(self, event: Handle, status: i32) {
        type Function = unsafe extern "system" fn(Handle, i32, usize);
        let callback = self.callback;
        let relay = self.relay;
        let event = relay.reported_event.as_ref().map_or(event, Event::handle);
        if let Some(before) = relay.before {
            guarded(before);
        }
        // SAFETY: this is the call that the application asked for.
        unsafe {
            transmute::<usize, Function>(callback.function)(event, status, callback.user_data)
        };
        if let Some(after) = relay.after {
            guarded(after);
        }
    }
}

/// Forwards a call of `clSetEventCallback` with its callback wrapped.
pub fn relay_event_callback(call: &Call, relay: EventRelay) {
    assert_eq!(call.entry.id(), Id::clSetEventCallback);
    let Some(mut callback) = Callback::of(call) else {
        call.forward();
        return;
    };
    // A stage above may have wrapped it already. Only the relay that the driver calls may divert.
    if callback.function == on_event as *const () as usize {
        callback.function = on_relayed_event as *const () as usize;
    }
    let relayed = RelayedCallback {
        callback,
        relay,
        _event: call.get::<kind::Event>().and_then(Event::retain),
        signal_mask: SignalMask::of_this_thread(),
    };
    // SAFETY: `on_event` is an event's callback, and takes this data.
    diversion::register_callback(|| unsafe {
        forward_with_callback(call, on_event as *const (), relayed);
    });
}

#[inline(never)]
unsafe extern "system" fn on_event(event: Handle, status: i32, data: *mut RelayedCallback) {
    // SAFETY: the driver calls this once, with the box from `relay_event_callback`.
    let relayed = *unsafe { Box::from_raw(data) };
    let signal_mask = relayed.signal_mask;
    // SAFETY: the driver has asked for this call.
    let call = move || unsafe { relayed.call(event, status) };
    if let Some(_in_callback) = InCallback::enter_unless_diverted() {
        return call();
    }
    let job = move || signal_mask.apply_during(call);
    if let Err(job) = callback_thread::hand_over(Box::new(job)) {
        let _in_callback = InCallback::enter();
        job();
    }
}

unsafe extern "system" fn on_relayed_event(event: Handle, status: i32, data: *mut RelayedCallback) {
    // SAFETY: another relay passes on the driver's one call, with the box from
    // `relay_event_callback`.
    unsafe { Box::from_raw(data).call(event, status) };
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
    let _in_callback = InCallback::enter();
    // SAFETY: this is the call that the application asked for.
    unsafe { callback.call_with_object(object) };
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
    let _in_callback = InCallback::enter();
    // SAFETY: this is the call that the application asked for.
    unsafe {
        transmute::<usize, Function>(callback.function)(queue, count, list, callback.user_data);
    }
}

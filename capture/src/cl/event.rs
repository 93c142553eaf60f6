//! Events of our own, and waiting for them.

use super::error::{Error, Result, check, retrying};
use super::info::{Info, related};
use super::owned::created;
use super::version::Version;
use crate::api::{
    Call, ContextRef, EventRef, Handle, QueueRef, Ref, address_of, driver, kind, place_for,
};
use opencl_sys::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

/// How long a wait only yields the processor, since most of our commands end within this time.
const SPIN: Duration = Duration::from_micros(300);
/// After that it sleeps for this fraction of the time that it has waited, up to `LONGEST_SLEEP`.
const SLEEP_DIVISOR: u32 = 16;
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

/// How far an event's command has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventState {
    /// It is queued, submitted or running.
    Running,
    Complete,
    /// It holds the command's error, or that of our question.
    Failed(i32),
}

impl<'a> EventRef<'a> {
    /// Returns the queue of the event's command, which for a user event is NULL.
    pub fn queue(self) -> Result<QueueRef<'a>> {
        // SAFETY: an event keeps its queue alive.
        unsafe { related(self, CL_EVENT_COMMAND_QUEUE) }
    }

    pub fn context(self) -> Result<ContextRef<'a>> {
        // SAFETY: an event keeps its context alive.
        unsafe { related(self, CL_EVENT_CONTEXT) }
    }

    /// Gives a user event an error status, which ends the commands that wait for it.
    pub fn fail(self, status: i32) {
        // SAFETY: the event is alive.
        retrying(|| unsafe { driver::clSetUserEventStatus(self.handle(), status) });
    }

    /// Asks the driver how far the command has come.
    pub fn state(self) -> EventState {
        let mut execution = CL_QUEUED;
        let status = retrying(|| {
            let place = place_for(&mut execution);
            // SAFETY: there is room for a `cl_int`.
            unsafe {
                self.ask(
                    CL_EVENT_COMMAND_EXECUTION_STATUS,
                    size_of::<i32>(),
                    place,
                    0,
                )
            }
        });
        if status != CL_SUCCESS {
            return EventState::Failed(status);
        }
        match execution {
            CL_COMPLETE => EventState::Complete,
            1.. => EventState::Running,
            error => EventState::Failed(error),
        }
    }
}

/// Waits until a condition on commands of ours holds, or gives up. It returns whether it holds.
pub type Wait<'a> = dyn Fn(&dyn Fn() -> bool) -> bool + 'a;

/// Pauses between two looks at something for which this thread has been waiting for so long.
pub fn pause(waited: Duration) {
    if waited < SPIN {
        thread::yield_now();
    } else {
        thread::sleep((waited / SLEEP_DIVISOR).min(LONGEST_SLEEP));
    }
}

/// Waits for commands without a limit, so nothing may be holding them up.
pub fn wait_for(events: &[EventRef]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    // SAFETY: the events are alive, and the list outlives the call.
    let status = unsafe { driver::clWaitForEvents(events.len() as u32, address_of(events)) };
    check("clWaitForEvents", status)
}

/// A reference of our own to an event, which is released when this is dropped.
pub struct Event {
    handle: Handle,
    /// Set if someone needed a further reference that the driver refused, and got ours instead.
    given_away: AtomicBool,
}

impl Event {
    /// # Safety
    /// The caller has a reference to this event, and gives it up.
    unsafe fn adopt(handle: Handle) -> Event {
        Event {
            handle,
            given_away: AtomicBool::new(false),
        }
    }

    /// Takes a reference to an event, unless the driver refuses.
    pub(super) fn retain(event: EventRef) -> Option<Event> {
        // SAFETY: the event is alive, and the new reference is ours.
        unsafe {
            let status = retrying(|| driver::clRetainEvent(event.handle()));
            (status == CL_SUCCESS).then(|| Event::adopt(event.handle()))
        }
    }

    /// Enqueues a command of ours with the function named `call`, and returns its event.
    ///
    /// # Safety
    /// If `enqueue` returns `CL_SUCCESS`, it has put a new event at the address that it is given.
    pub unsafe fn of_command(
        call: &'static str,
        enqueue: impl FnOnce(usize) -> i32,
    ) -> Result<Event> {
        let mut handle = Handle::NULL;
        check(call, enqueue(place_for(&mut handle)))?;
        // SAFETY: as the caller promises.
        Ok(unsafe { Event::adopt(handle) })
    }

    /// Forwards the application's call, and returns its command's event, whether or not the
    /// application asks for that too. `None` if the call fails or has no event.
    pub fn of_call(call: &Call) -> Option<Event> {
        let mut handle = Handle::NULL;
        // SAFETY: a command can always be asked for its event.
        let succeeded = unsafe {
            call.with::<kind::EventOut, _>((&mut handle).into(), |call| call.forward_succeeds())
        };
        if !succeeded {
            return None;
        }
        // SAFETY: the reference that the call returned came to us.
        let event = unsafe { Event::adopt(handle.non_null()?) };
        event.give_to(call);
        Some(event)
    }

    /// Gives the application a reference to this event, if its call asks for one.
    pub fn give_to(&self, call: &Call) {
        if let Some(place) = call.get::<kind::EventOut>()
            && !place.is_null()
        {
            place.set(self.further_reference());
        }
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    pub fn as_ref(&self) -> EventRef<'_> {
        // SAFETY: we hold a reference.
        unsafe { Ref::assume_alive(self.handle) }
    }

    /// Returns another reference to the same event.
    pub fn share(&self) -> Event {
        // SAFETY: the reference is for the new owner.
        unsafe { Event::adopt(self.further_reference()) }
    }

    /// Returns the handle with a reference that its receiver must release.
    ///
    /// This cannot fail, since the application's command is already in its queue. If the driver
    /// refuses a new reference, ours goes in its place.
    fn further_reference(&self) -> Handle {
        // SAFETY: we hold a reference.
        let status = retrying(|| unsafe { driver::clRetainEvent(self.handle) });
        if status != CL_SUCCESS {
            self.given_away.store(true, Relaxed);
        }
        self.handle
    }

    pub fn state(&self) -> EventState {
        self.as_ref().state()
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !*self.given_away.get_mut() {
            // SAFETY: we hold this reference.
            unsafe { driver::clReleaseEvent(self.handle) };
        }
    }
}

/// A user event of ours that holds commands back until it is dropped.
///
/// It completes on drop so that no path of ours leaves a kernel waiting. The driver may run the
/// application's callbacks inside that drop.
pub struct Gate(Event);

impl Gate {
    /// Makes a gate for commands in the queue's context.
    pub fn new(queue: QueueRef) -> Result<Gate> {
        if queue.version() < Version::V1_1 {
            return Err(Error {
                call: "making a user event in OpenCL 1.0",
                status: CL_INVALID_OPERATION,
            });
        }
        let context = queue.context()?;
        // SAFETY: the context is alive, and the new event's reference is ours.
        unsafe {
            let handle = created("clCreateUserEvent", |status| {
                driver::clCreateUserEvent(context.handle(), status)
            })?;
            Ok(Gate(Event::adopt(handle)))
        }
    }

    pub fn as_ref(&self) -> EventRef<'_> {
        self.0.as_ref()
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        // SAFETY: we hold a reference.
        retrying(|| unsafe { driver::clSetUserEventStatus(self.0.handle, CL_COMPLETE) });
    }
}

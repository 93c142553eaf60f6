//! Which user events count as pending.

use super::application::call;
use crate::api::{Args, Handle, Id, fake};
use crate::objects::events::{UserEvents, user_events_pending};

fn one_open_event() -> (UserEvents, Handle) {
    let events = UserEvents::new();
    let event = fake::new_handle();
    events.add(event);
    assert!(events.are_pending());
    (events, event)
}

#[test]
fn one_that_is_set_is_not_pending() {
    let (events, event) = one_open_event();
    events.set(event, || true);
    assert!(!events.are_pending());
}

#[test]
fn one_that_the_driver_refuses_to_set_stays_pending() {
    let (events, event) = one_open_event();
    events.set(event, || false);
    assert!(events.are_pending());
}

#[test]
fn one_that_is_released_unset_stays_pending_if_a_command_waits_for_it() {
    let (events, event) = one_open_event();
    events.note_awaited(event);
    events.release(event);
    assert!(events.are_pending());
}

#[test]
fn one_that_its_callback_releases_while_it_is_being_set_is_not_pending() {
    let (events, event) = one_open_event();
    events.note_awaited(event);
    events.set(event, || {
        events.release(event);
        true
    });
    assert!(!events.are_pending());
}

/// No other test may make a user event in the process's registry.
#[test]
fn one_that_is_never_set_is_pending_until_its_last_release() {
    fake::install(|args| match args {
        Args::clCreateUserEvent(_) => Some(fake::new_handle().word()),
        _ => fake::SUCCESS,
    });
    let event = call(Id::clCreateUserEvent, &[fake::new_handle().word(), 0]).word();
    call(Id::clRetainEvent, &[event]);
    call(Id::clReleaseEvent, &[event]);
    assert!(user_events_pending());
    call(Id::clReleaseEvent, &[event]);
    assert!(!user_events_pending());
}

//! What a panic in a hook does to the application's call.

use super::dispatch::dispatch;
use super::process::{self, Users};
use crate::api::{Args, Call, EntryPoint, Id, fake, guarded, on_panic};
use crate::capture;
use clreplay_wire::mutex::lock;
use clreplay_wire::settings::OUTPUT;
use clreplay_wire::spool::{Control, Spool};
use std::sync::Mutex;

/// What the driver answers.
const ANSWER: u64 = 0x1234;

/// Starts a capture, has `make_call` make a call of `id` that panics, and checks what follows.
fn assert_capture_stops(id: Id, make_call: impl FnOnce() -> u64) {
    // The process has only one set of users.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);

    let bundle = tempfile::tempdir().unwrap();
    // SAFETY: nothing in this crate's tests reads the environment except through `std::env`.
    unsafe { std::env::set_var(OUTPUT, bundle.path()) };
    process::publish(Some(Box::leak(Box::new(Users {
        session: Some(capture::start(None).unwrap()),
        tracer: None,
    }))));
    on_panic(process::give_up);
    fake::install(|_: Args| Some(ANSWER));

    assert_eq!(make_call(), ANSWER);
    assert_eq!(fake::count(id), 1);
    let spool = Spool::open(bundle.path()).unwrap();
    assert_eq!(spool.control().get(Control::Panicked), 1);
    assert!(process::users().session.is_none());
    assert!(process::session_alone().is_none());
}

#[test]
fn after_a_panic_before_the_driver_it_is_called_once_and_capture_stops() {
    let hook = |_: &Call| panic!("before the call");
    assert_capture_stops(Id::clFinish, || {
        fake::call(Id::clFinish, &[fake::new_handle().word()], |call| {
            guarded(|| {
                call.forward_through(&[&hook]);
            });
        })
    });
}

#[test]
fn after_a_panic_behind_the_driver_it_is_not_called_again_and_capture_stops() {
    // The function that the driver has found is wrapped last of all.
    fn bind(_: &EntryPoint, function: usize) -> Option<usize> {
        panic!("after the call, which gave {function}")
    }
    let id = Id::clGetExtensionFunctionAddress;
    let words = [c"clMemFreeINTEL".as_ptr() as u64];
    // SAFETY: the entry point takes a name, and the fake driver has claimed route 0.
    assert_capture_stops(id, || unsafe { dispatch(id.entry(), 0, &words, bind) });
}

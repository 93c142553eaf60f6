//! How a call passes through its stages, and how its arguments are read.

use super::fake::{self, SUCCESS};
use super::*;
use opencl_sys::*;
use std::cell::RefCell;
use std::mem::offset_of;
use std::rc::Rc;

const QUEUE: u64 = 0x100;

fn address<T>(items: &[T]) -> u64 {
    items.as_ptr() as u64
}

#[test]
fn the_driver_is_called_once_however_often_a_call_is_forwarded() {
    fake::install(|_| SUCCESS);
    fake::call(Id::clFinish, &[QUEUE], |call| {
        call.forward_through(&[&|call| assert!(call.forward_succeeds()), &|_| {}]);
        call.forward();
    });
    assert_eq!(fake::count(Id::clFinish), 1);
}

#[test]
fn a_stages_own_stages_run_before_those_below_it() {
    fake::install(|_| SUCCESS);
    let order = RefCell::new(Vec::new());
    let note = |name| order.borrow_mut().push(name);
    let upper = |call: &Call| {
        note("upper");
        call.forward_through(&[&|_| note("upper's own")]);
        note("upper again");
    };
    fake::call(Id::clFinish, &[QUEUE], |call| {
        call.forward_through(&[&upper, &|_| note("lower")]);
    });
    assert_eq!(
        order.take(),
        ["upper", "upper's own", "lower", "upper again"]
    );
}

#[test]
fn a_refused_call_reaches_neither_the_stages_below_nor_the_driver() {
    fake::install(|_| Some(1));
    let mut status = CL_SUCCESS;
    let words = [0x200, place_for(&mut status) as u64];
    let event = fake::call(Id::clCreateUserEvent, &words, |call| {
        call.forward_through(&[&|call| call.refuse(CL_INVALID_CONTEXT), &|_| unreachable!()]);
    });
    assert_eq!((event, status), (0, CL_INVALID_CONTEXT));
    assert_eq!(fake::count(Id::clCreateUserEvent), 0);
}

#[test]
fn the_status_is_known_even_if_the_application_does_not_ask_for_it() {
    fake::install(|_| None);
    let mut status = CL_SUCCESS;
    fake::call(Id::clCreateUserEvent, &[0x200, 0], |call| {
        status = call.forward_for_status()
    });
    assert_eq!(status, CL_INVALID_OPERATION);
}

#[test]
fn the_wait_list_of_enqueue_wait_for_events_can_be_extended() {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let seen_by_driver = seen.clone();
    fake::install(move |args| {
        let Args::clEnqueueWaitForEvents(args) = args else {
            return None;
        };
        let events = args.event_list.items().iter();
        seen_by_driver.replace(events.map(|event| event.handle().word()).collect());
        SUCCESS
    });
    let events = [7u64];
    fake::call(
        Id::clEnqueueWaitForEvents,
        &[QUEUE, 1, address(&events)],
        |call| {
            // SAFETY: the fake driver does not look behind a handle.
            let ours = unsafe { EventRef::assume_alive(Handle::from_word(8)) };
            let extended = [call.wait_list().unwrap(), &[ours]].concat();
            call.with_wait_list(&extended, |call| call.forward());
        },
    );
    assert_eq!(seen.take(), [7, 8]);
}

#[test]
fn a_wait_list_that_contradicts_its_length_is_left_to_the_driver() {
    fake::install(|_| SUCCESS);
    fake::call(Id::clEnqueueMarkerWithWaitList, &[QUEUE, 2, 0, 0], |call| {
        assert!(call.wait_list().is_none());
    });
}

#[test]
fn source_strings_are_joined_by_their_lengths_or_their_terminators() {
    fake::install(|_| None);
    let strings = [b"abXX".as_ptr(), c"cd".as_ptr().cast(), b"ef\0X".as_ptr()];
    let lengths = [2usize, 0, 4];
    let words = [0x200, 3, address(&strings), address(&lengths), 0];
    fake::call(Id::clCreateProgramWithSource, &words, |call| {
        assert!(matches!(call.code(), Some(Code::Source(text)) if text == b"abcdef"));
    });
}

#[test]
fn an_answer_that_does_not_fit_is_refused_and_writes_nothing() {
    fake::install(|_| None);
    let mut room = [0u8; 2];
    let words = [
        0x200,
        CL_DEVICE_NAME.into(),
        2,
        place_for(&mut room) as u64,
        0,
    ];
    let status = fake::call(Id::clGetDeviceInfo, &words, |call| {
        call.answer_query(b"abc")
    });
    assert_eq!((status as i32, room), (CL_INVALID_VALUE, [0, 0]));
}

#[test]
fn every_command_that_is_given_events_declares_them_as_its_wait_list() {
    for entry in ENTRIES.iter().filter(|entry| entry.has(Effect::Enqueues)) {
        assert!(!entry.takes(Kind::Events), "{}", entry.name);
        assert_eq!(
            entry.takes(Kind::WaitCount),
            entry.takes(Kind::WaitList),
            "{}",
            entry.name
        );
    }
}

#[test]
fn the_slots_are_those_of_the_loaders_dispatch_table() {
    macro_rules! assert_slots {
        ($($name:ident),*) => {$(
            let slot = offset_of!(cl_icd::cl_icd_dispatch, $name) / size_of::<usize>();
            assert_eq!(Id::$name.entry().slot, Some(slot), stringify!($name));
        )*};
    }
    // The rows on both sides of each gap. Between them the slots count up by one.
    assert_slots!(
        clGetPlatformIDs,
        clGetGLContextInfoKHR,
        clSetEventCallback,
        clCreateFromGLTexture,
        clCreateFromEGLImageKHR,
        clSetContextDestructorCallback
    );
    let slots: Vec<_> = ENTRIES.iter().filter_map(|entry| entry.slot).collect();
    let gaps = slots.windows(2).filter(|pair| pair[1] != pair[0] + 1);
    assert_eq!(gaps.count(), 2);
}

//! Our reads of device memory, on a fake driver.

use super::*;
use crate::api::fake::{self, SUCCESS};
use crate::api::{Args, Handle, Id, QueueRef, place_for};
use opencl_sys::*;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

struct AlwaysAlive;

impl Owner for AlwaysAlive {
    fn is_alive(&self) -> bool {
        true
    }
}

fn queue() -> QueueRef<'static> {
    // SAFETY: the fake driver does not look behind a handle.
    unsafe { QueueRef::assume_alive(fake::new_handle()) }
}

fn buffer_of_16_bytes(owner: &Arc<AlwaysAlive>) -> Source {
    let location = Location::Buffer {
        mem: fake::new_handle(),
        access: HostAccess::Readable,
    };
    let owner = Arc::downgrade(owner);
    // SAFETY: the fake driver does not look behind a handle.
    unsafe { Source::new(location, 16, owner) }
}

/// Installs a driver whose reads all have the state that the result holds, which starts as running.
fn install_slow_reads() -> Rc<Cell<i32>> {
    let state = Rc::new(Cell::new(CL_RUNNING));
    let state_in_driver = state.clone();
    fake::install(move |args| match args {
        Args::clEnqueueReadBuffer(args) => {
            args.event.set(fake::new_handle());
            SUCCESS
        }
        Args::clGetEventInfo(args) => {
            let state = state_in_driver.get().to_ne_bytes();
            fake::answer(args.value, args.size_ret, &state)
        }
        _ => SUCCESS,
    });
    state
}

#[test]
fn memory_that_is_gone_is_not_read() {
    install_slow_reads();
    let source = buffer_of_16_bytes(&Arc::new(AlwaysAlive));
    let error = source.read_all(queue()).unwrap_err();
    assert_eq!(error.status, CL_INVALID_MEM_OBJECT);
    assert_eq!(fake::count(Id::clEnqueueReadBuffer), 0);
}

#[test]
fn a_range_past_the_end_of_the_memory_is_not_read() {
    install_slow_reads();
    let owner = Arc::new(AlwaysAlive);
    let mut staging = StagingBuffer::heap(32).unwrap();
    let read = staging.read(queue(), &buffer_of_16_bytes(&owner), 8..17, 0, &[]);
    assert_eq!(read.unwrap_err().status, CL_INVALID_VALUE);
    assert_eq!(fake::count(Id::clEnqueueReadBuffer), 0);
}

#[test]
fn an_abandoned_read_keeps_its_event_and_its_memory_until_it_has_ended() {
    let state = install_slow_reads();
    let owner = Arc::new(AlwaysAlive);
    let mut staging = StagingBuffer::heap(16).unwrap();
    let source = buffer_of_16_bytes(&owner);
    staging.read(queue(), &source, 0..16, 0, &[]).unwrap();

    drop(staging);
    parked::sweep();
    assert_eq!(fake::count(Id::clReleaseEvent), 0);
    assert_eq!(Arc::strong_count(&owner), 2);

    state.set(CL_COMPLETE);
    parked::sweep();
    assert_eq!(fake::count(Id::clReleaseEvent), 1);
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn the_application_gets_our_reference_to_its_event_if_the_driver_refuses_another() {
    let made = fake::new_handle();
    fake::install(move |args| match args {
        Args::clEnqueueMarker(args) => {
            args.event.set(made);
            SUCCESS
        }
        _ => Some(CL_OUT_OF_HOST_MEMORY as u64),
    });
    let mut given = Handle::NULL;
    let words = [queue().handle().word(), place_for(&mut given) as u64];
    fake::call(Id::clEnqueueMarker, &words, |call| {
        drop(Event::of_call(call))
    });
    assert_eq!(given, made);
    assert_eq!(fake::count(Id::clReleaseEvent), 0);
}

#[test]
fn a_thread_is_in_a_callback_only_while_the_applications_destructor_runs() {
    type Destructor = unsafe extern "system" fn(Handle, usize);
    unsafe extern "system" fn destructor(_mem: Handle, was_in_callback: usize) {
        // SAFETY: the test passes the address of a `bool`.
        unsafe { (was_in_callback as *mut bool).write(is_in_callback()) };
    }
    fake::install(|args| {
        let Args::clSetMemObjectDestructorCallback(args) = args else {
            return None;
        };
        // SAFETY: this is the call that a driver makes when the object ends.
        unsafe {
            let function = std::mem::transmute::<usize, Destructor>(args.pfn_notify);
            function(args.memobj.handle(), args.user_data);
        }
        SUCCESS
    });
    let mut was_in_callback = false;
    let words = [
        0x100,
        destructor as *const () as u64,
        place_for(&mut was_in_callback) as u64,
    ];
    fake::call(
        Id::clSetMemObjectDestructorCallback,
        &words,
        relay_destructor,
    );
    assert!(was_in_callback);
    assert!(!is_in_callback());
}

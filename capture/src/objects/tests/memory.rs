//! Memory objects and allocations, from their making to their end.

use super::application::call;
use crate::api::fake::{self, SUCCESS};
use crate::api::{Args, Handle, Id};
use crate::objects::{allocations, memory};
use std::cell::RefCell;
use std::rc::Rc;

/// A driver that gives every buffer one handle, and calls destructors only when told to.
struct ForgetfulDriver {
    handle: Handle,
    /// The function and the data of each destructor.
    destructors: RefCell<Vec<(usize, usize)>>,
}

impl ForgetfulDriver {
    fn install() -> Rc<ForgetfulDriver> {
        let driver = Rc::new(ForgetfulDriver {
            handle: fake::new_handle(),
            destructors: RefCell::default(),
        });
        let state = driver.clone();
        fake::install(move |args| match args {
            Args::clCreateBuffer(_) => Some(state.handle.word()),
            Args::clSetMemObjectDestructorCallback(args) => {
                let destructor = (args.pfn_notify, args.user_data);
                state.destructors.borrow_mut().push(destructor);
                SUCCESS
            }
            _ => None,
        });
        driver
    }

    /// Calls the destructor of the buffer that was made at this place in order.
    fn destroy(&self, index: usize) {
        type Destructor = unsafe extern "system" fn(Handle, usize);
        let (function, data) = self.destructors.borrow()[index];
        // SAFETY: this is the call that was registered.
        unsafe { std::mem::transmute::<usize, Destructor>(function)(self.handle, data) };
    }
}

fn create_buffer() {
    call(
        Id::clCreateBuffer,
        &[fake::new_handle().word(), 0, 16, 0, 0],
    );
}

#[test]
fn a_late_destructor_does_not_remove_the_next_buffer_with_its_handle() {
    let driver = ForgetfulDriver::install();
    create_buffer();
    create_buffer();
    driver.destroy(0);
    assert!(memory::get(driver.handle).is_some());
    driver.destroy(1);
    assert!(memory::get(driver.handle).is_none());
}

#[test]
fn the_driver_is_not_asked_about_a_buffer_that_it_has_destroyed() {
    let driver = ForgetfulDriver::install();
    create_buffer();
    let kept = memory::get(driver.handle).unwrap();
    driver.destroy(0);
    let earlier_queries = fake::count(Id::clGetMemObjectInfo);
    assert!(!kept.answers_queries());
    assert!(kept.layout().is_err());
    assert_eq!(fake::count(Id::clGetMemObjectInfo), earlier_queries);
}

/// Allocates 64 bytes of SVM in a new context, and returns that and the address.
fn allocate_svm() -> (Handle, u64) {
    fake::install(|args| match args {
        Args::clSVMAlloc(_) => Some(fake::new_handle().word()),
        _ => SUCCESS,
    });
    let context = fake::new_handle();
    let address = call(Id::clSVMAlloc, &[context.word(), 0, 64, 0]);
    (context, address.word())
}

#[test]
fn an_address_belongs_to_an_allocation_up_to_just_past_its_end() {
    let (context, start) = allocate_svm();
    let is_inside = |address| allocations::containing(context, address).is_some();
    let found = [start - 1, start, start + 64, start + 65].map(is_inside);
    assert_eq!(found, [false, true, true, false]);
}

#[test]
fn a_free_reaches_the_driver_at_once_if_nobody_is_reading() {
    let (context, address) = allocate_svm();
    call(Id::clSVMFree, &[context.word(), address]);
    assert_eq!(fake::count(Id::clSVMFree), 1);
}

#[test]
fn a_free_waits_for_whoever_holds_the_allocation() {
    let (context, address) = allocate_svm();
    let held = allocations::of_context(context);
    call(Id::clSVMFree, &[context.word(), address]);
    assert_eq!(fake::count(Id::clSVMFree), 0);
    assert!(allocations::of_context(context).is_empty());
    drop(held);
    assert_eq!(fake::count(Id::clSVMFree), 1);
}

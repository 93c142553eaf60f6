//! Kernels' arguments, and the numbers of launches.

use super::application::call;
use crate::api::fake::{self, SUCCESS};
use crate::api::{Args, Handle, Id};
use crate::objects::arguments::Argument;
use crate::objects::kernels::{self, Kernel};
use crate::objects::{LaunchNumber, Numbers};
use opencl_sys::{CL_INVALID_ARG_SIZE, CL_KERNEL_FUNCTION_NAME};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// The size of an argument that the driver refuses.
const REFUSED_SIZE: usize = 3;

/// Makes a kernel with three parameters. Each test needs a name of its own.
fn new_kernel(name: &'static str) -> Arc<Kernel> {
    fake::install(move |args| match args {
        Args::clCreateKernel(_) => Some(fake::new_handle().word()),
        Args::clGetKernelInfo(args) => match args.name {
            CL_KERNEL_FUNCTION_NAME => fake::answer(args.value, args.size_ret, name.as_bytes()),
            _ => fake::answer(args.value, args.size_ret, &3u32.to_ne_bytes()),
        },
        Args::clSetKernelArg(args) if args.arg_size == REFUSED_SIZE => {
            Some(CL_INVALID_ARG_SIZE as u64)
        }
        _ => SUCCESS,
    });
    let handle = call(Id::clCreateKernel, &[fake::new_handle().word(), 0, 0]);
    kernels::get(handle).unwrap()
}

fn set_argument(kernel: Handle, index: u64, bytes: &[u8]) {
    let words = [
        kernel.word(),
        index,
        bytes.len() as u64,
        bytes.as_ptr() as u64,
    ];
    call(Id::clSetKernelArg, &words);
}

#[test]
fn arguments_of_every_size_are_kept_as_they_were_last_set() {
    let kernel = new_kernel("sizes");
    set_argument(kernel.handle, 0, &[1; 16]);
    set_argument(kernel.handle, 0, &[1, 2, 3, 4]);
    set_argument(kernel.handle, 1, &[5; 8]);
    set_argument(kernel.handle, 1, &[6, 7]);
    let expected = [
        Argument::Bytes(vec![1, 2, 3, 4]),
        Argument::Bytes(vec![6, 7]),
        Argument::Unset,
    ];
    assert_eq!(kernel.arguments().values, expected);
}

#[test]
fn an_argument_that_the_driver_refuses_is_not_kept() {
    let kernel = new_kernel("refused_argument");
    set_argument(kernel.handle, 0, &[0; REFUSED_SIZE]);
    assert_eq!(kernel.arguments().values[0], Argument::Unset);
}

#[test]
fn a_kernel_is_known_until_its_last_release() {
    let kernel = new_kernel("released").handle;
    call(Id::clRetainKernel, &[kernel.word()]);
    call(Id::clReleaseKernel, &[kernel.word()]);
    assert!(kernels::get(kernel).is_some());
    call(Id::clReleaseKernel, &[kernel.word()]);
    assert!(kernels::get(kernel).is_none());
}

#[test]
fn launches_count_in_their_process_and_among_those_of_their_name() {
    let first = new_kernel("one_name");
    let second = new_kernel("one_name");
    let other = new_kernel("another_name");
    let counter = AtomicU64::new(0);
    let numbers = [&first, &other, &second].map(|kernel| LaunchNumber::take(&counter, kernel));
    assert_eq!(numbers.map(|launch| launch.number), [0, 1, 2]);
    assert_eq!(numbers.map(|launch| launch.occurrence), [0, 0, 1]);
}

#[test]
fn a_number_that_is_given_back_goes_to_the_next_launch() {
    let kernel = new_kernel("given_back");
    let counter = AtomicU64::new(5);
    let words = [fake::new_handle().word(), kernel.handle.word(), 0, 0, 0];
    fake::call(Id::clEnqueueTask, &words, |call| {
        let numbers = Numbers::take(call, 0, || Some(&counter));
        assert_eq!(numbers.launches()[0].number.number, 5);
        numbers.give_back();
    });
    let next = LaunchNumber::take(&counter, &kernel);
    assert_eq!((next.number, next.occurrence), (5, 0));
}

#[test]
fn a_number_is_not_used_twice_if_another_launch_has_taken_the_next() {
    let kernel = new_kernel("overtaken");
    let counter = AtomicU64::new(0);
    let refused = LaunchNumber::take(&counter, &kernel);
    LaunchNumber::take(&counter, &kernel);
    refused.give_back(&counter, &kernel);
    assert_eq!(LaunchNumber::take(&counter, &kernel).number, 2);
}

//! The commands that the registry records for a command buffer.

use super::application::call;
use crate::api::fake::{self, SUCCESS};
use crate::api::{Args, Id, QueueRef};
use crate::objects::command_buffers::{self, Command};
use opencl_sys::{CL_DEPTH, CL_FLOAT, CL_RGBA};
use std::cell::Cell;
use std::rc::Rc;

/// Records a fill with the color 1, 2, 3, 4 of an image that has this channel order, and enqueues
/// it by itself. Returns the color that the driver is then given.
fn color_of_unrolled_fill(order: u32) -> [f32; 4] {
    let filled = Rc::new(Cell::new([f32::NAN; 4]));
    let filled_by_driver = filled.clone();
    fake::install(move |args| match args {
        Args::clCreateCommandBufferKHR(_) => Some(fake::new_handle().word()),
        Args::clCommandFillImageKHR(_) => SUCCESS,
        Args::clGetImageInfo(args) => fake::answer(
            args.value,
            args.size_ret,
            bytemuck::bytes_of(&[order, CL_FLOAT]),
        ),
        Args::clEnqueueFillImage(args) => {
            // SAFETY: our copy of a color always has room for four channels.
            filled_by_driver.set(unsafe { (args.fill_color as *const [f32; 4]).read_unaligned() });
            SUCCESS
        }
        _ => None,
    });
    let queue = fake::new_handle();
    let queues = [queue];
    let buffer = call(
        Id::clCreateCommandBufferKHR,
        &[1, queues.as_ptr() as u64, 0, 0],
    );

    let mut color = [1f32, 2.0, 3.0, 4.0];
    let origin = [0usize; 3];
    let region = [1usize; 3];
    let mut words = vec![buffer.word(), 0, 0, fake::new_handle().word()];
    words.extend([
        color.as_ptr() as u64,
        origin.as_ptr() as u64,
        region.as_ptr() as u64,
    ]);
    words.extend([0; 4]);
    call(Id::clCommandFillImageKHR, &words);
    // The application may reuse its memory as soon as the command has been recorded.
    std::hint::black_box(&mut color).fill(9.0);

    let [Command::Transfer(fill)] = &command_buffers::get(buffer).unwrap().commands[..] else {
        panic!("the command buffer should hold one transfer");
    };
    // SAFETY: the fake driver does not look behind a handle.
    unsafe { fill.enqueue(QueueRef::assume_alive(queue), &[]) }.unwrap();
    filled.get()
}

#[test]
fn a_fill_keeps_the_color_that_it_was_recorded_with() {
    assert_eq!(color_of_unrolled_fill(CL_RGBA), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn only_one_float_of_a_depth_images_fill_color_is_read() {
    assert_eq!(color_of_unrolled_fill(CL_DEPTH), [1.0, 0.0, 0.0, 0.0]);
}

//! The commands that the registry records for a command buffer.

use super::application::call;
use crate::api::fake::{self, SUCCESS};
use crate::api::{Args, CommandBufferRef, Handle, Id, Out, OutList, QueueRef};
use crate::objects::command_buffers::{self, Command, Recording};
use clreplay_format::launch::Gap;
use opencl_sys::*;
use std::cell::Cell;
use std::rc::Rc;

const WITH_PENDING_STATE: u32 = make_version(0, 9, 6);
const FINAL: u32 = make_version(1, 0, 0);
const COLOR: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
const SIMULTANEOUS_USE: [u64; 3] = [CL_COMMAND_BUFFER_FLAGS_KHR, 1, 0];
const UNKNOWN_PROPERTY: [u64; 3] = [0x4FFF, 1, 0];
const NO_PROPERTIES: [u64; 1] = [0];

/// What the fake driver says of its device, its images and its command buffers.
#[derive(Clone, Copy)]
struct Driver {
    revision: Option<u32>,
    order: u32,
    mip_levels: u64,
    state: u32,
}

const USUAL: Driver = Driver {
    revision: Some(FINAL),
    order: CL_RGBA,
    mip_levels: 0,
    state: CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
};

impl Driver {
    /// Installs the driver, and returns the place for the color of its last fill.
    fn install(self) -> Rc<Cell<[f32; 4]>> {
        let filled = Rc::new(Cell::new([f32::NAN; 4]));
        let filled_by_driver = filled.clone();
        fake::install(move |args| match args {
            Args::clCreateCommandBufferKHR(_) | Args::clCreateImage(_) => {
                Some(fake::new_handle().word())
            }
            Args::clGetExtensionFunctionAddressForPlatform(_) => {
                let routes = Id::clGetCommandBufferInfoKHR.entry().routes;
                routes.first().map(|function| function as u64)
            }
            Args::clEnqueueFillImage(args) => {
                // SAFETY: our copy of a color always has room for four channels.
                let color = unsafe { (args.fill_color as *const [f32; 4]).read_unaligned() };
                filled_by_driver.set(color);
                SUCCESS
            }
            Args::clGetPlatformInfo(args) => self.answer(args.name, args.value, args.size_ret),
            Args::clGetDeviceInfo(args) => self.answer(args.name, args.value, args.size_ret),
            Args::clGetMemObjectInfo(args) => self.answer(args.name, args.value, args.size_ret),
            Args::clGetImageInfo(args) => self.answer(args.name, args.value, args.size_ret),
            Args::clGetCommandBufferInfoKHR(args) => {
                self.answer(args.name, args.value, args.size_ret)
            }
            _ => SUCCESS,
        });
        filled
    }

    /// Answers a query. What does not matter here is zero.
    fn answer(self, name: u32, value: OutList<u8>, size_ret: Out<usize>) -> Option<u64> {
        let bytes: Vec<u8> = match name {
            CL_PLATFORM_VERSION | CL_DEVICE_VERSION => b"OpenCL 3.0 fake".into(),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                let mut item = self.revision?.to_ne_bytes().to_vec();
                item.extend(b"cl_khr_command_buffer");
                item.resize(size_of::<cl_name_version>(), 0);
                item
            }
            CL_MEM_TYPE => CL_MEM_OBJECT_IMAGE2D.to_ne_bytes().into(),
            CL_IMAGE_FORMAT => bytemuck::bytes_of(&[self.order, CL_FLOAT]).into(),
            CL_IMAGE_ELEMENT_SIZE => 4u64.to_ne_bytes().into(),
            CL_IMAGE_NUM_MIP_LEVELS => self.mip_levels.to_ne_bytes().into(),
            CL_COMMAND_BUFFER_STATE_KHR => self.state.to_ne_bytes().into(),
            _ => Vec::new(),
        };
        fake::answer(value, size_ret, &bytes)
    }
}

fn queue() -> QueueRef<'static> {
    // SAFETY: the fake driver does not look behind a handle.
    unsafe { QueueRef::assume_alive(fake::new_handle()) }
}

fn new_command_buffer(properties: &[u64]) -> Handle {
    let queues = [queue()];
    let words = [1, queues.as_ptr() as u64, properties.as_ptr() as u64, 0];
    call(Id::clCreateCommandBufferKHR, &words)
}

/// Returns a new command buffer's recording, after a fill of an image with [`COLOR`].
fn recorded_fill(properties: &[u64]) -> Recording {
    let buffer = new_command_buffer(&NO_PROPERTIES);
    let image = call(Id::clCreateImage, &[0; 6]);
    let mut color = COLOR;
    let origin = [0usize; 3];
    let region = [1usize; 3];
    let mut words = vec![buffer.word(), 0, properties.as_ptr() as u64, image.word()];
    words.extend([
        color.as_ptr() as u64,
        origin.as_ptr() as u64,
        region.as_ptr() as u64,
    ]);
    words.extend([0; 4]);
    call(Id::clCommandFillImageKHR, &words);
    // The application may reuse its memory as soon as the command has been recorded.
    std::hint::black_box(&mut color).fill(9.0);
    command_buffers::get(buffer).unwrap()
}

/// Records a fill of an image that has this channel order, and enqueues it by itself. Returns the
/// color that the driver is then given.
fn color_of_unrolled_fill(order: u32) -> [f32; 4] {
    let filled = Driver { order, ..USUAL }.install();
    let [Command::Transfer(fill)] = &recorded_fill(&NO_PROPERTIES).commands[..] else {
        panic!("the command buffer should hold one transfer");
    };
    // SAFETY: the fake driver does not look behind a handle.
    unsafe { fill.enqueue(queue(), &[]) }.unwrap();
    filled.get()
}

#[test]
fn a_fill_keeps_the_color_that_it_was_recorded_with() {
    assert_eq!(color_of_unrolled_fill(CL_RGBA), COLOR);
}

#[test]
fn only_one_float_of_a_depth_images_fill_color_is_read() {
    assert_eq!(color_of_unrolled_fill(CL_DEPTH), [1.0, 0.0, 0.0, 0.0]);
}

#[track_caller]
fn assert_fill_leaves_a_gap(driver: Driver, properties: &[u64]) {
    driver.install();
    let gap = recorded_fill(properties).gap;
    assert_eq!(gap, Some(Gap::CommandBufferNotUnrolled));
}

#[test]
fn a_transfer_is_not_copied_if_its_parameters_are_not_known() {
    for revision in [None, Some(make_version(2, 0, 0))] {
        assert_fill_leaves_a_gap(Driver { revision, ..USUAL }, &NO_PROPERTIES);
    }
}

#[test]
fn a_transfer_with_a_property_is_not_copied() {
    assert_fill_leaves_a_gap(USUAL, &UNKNOWN_PROPERTY);
}

#[test]
fn a_fill_of_a_mipmapped_image_is_not_copied() {
    let mip_levels = 4;
    assert_fill_leaves_a_gap(
        Driver {
            mip_levels,
            ..USUAL
        },
        &NO_PROPERTIES,
    );
}

#[test]
fn a_command_buffer_has_a_gap_for_a_property_only_if_that_is_unknown() {
    USUAL.install();
    let gap_with = |properties| command_buffers::get(new_command_buffer(properties))?.gap;
    assert_eq!(gap_with(&SIMULTANEOUS_USE), None);
    let unknown = Some(Gap::CommandBufferUnknownProperty);
    assert_eq!(gap_with(&UNKNOWN_PROPERTY), unknown);
}

/// Returns whether a command buffer with these properties can be enqueued in a state.
fn is_executable(revision: u32, properties: &[u64], state: u32) -> bool {
    let revision = Some(revision);
    Driver {
        revision,
        state,
        ..USUAL
    }
    .install();
    let handle = new_command_buffer(properties);
    // SAFETY: the fake driver does not look behind a handle.
    let buffer = unsafe { CommandBufferRef::assume_alive(handle) };
    let recording = command_buffers::get(handle).unwrap();
    recording.is_executable(buffer, queue())
}

#[test]
fn a_command_buffer_can_be_enqueued_only_once_it_is_finalized() {
    let states = [
        CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
    ];
    let answers = states.map(|state| is_executable(FINAL, &NO_PROPERTIES, state));
    assert_eq!(answers, [false, true]);
}

#[test]
fn a_pending_command_buffer_can_be_enqueued_only_if_it_is_for_simultaneous_use() {
    let pending = command_buffers::STATE_PENDING;
    assert!(!is_executable(WITH_PENDING_STATE, &NO_PROPERTIES, pending));
    assert!(is_executable(
        WITH_PENDING_STATE,
        &SIMULTANEOUS_USE,
        pending
    ));
    // Here the number stands for a command buffer that still lacks arguments.
    assert!(!is_executable(FINAL, &SIMULTANEOUS_USE, pending));
}

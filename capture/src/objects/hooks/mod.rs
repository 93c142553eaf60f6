//! How each call changes the registry.
//!
//! The first of a call's `forward` methods that is used calls the driver, even in the guard of a
//! `match`. Later ones repeat its answer. If a hook uses none, the driver is called after it.

mod allocations;
mod builds;
mod command_buffers;
mod events;
mod kernels;
mod memory;
mod programs;
mod unknown_calls;

pub use builds::BuildObserver;
pub use events::note_wait_list;
pub use kernels::{set_argument, set_pointer_argument};
pub use unknown_calls::note_unknown_call;

use super::command_buffers::COMMAND_BUFFERS;
use super::contexts::CONTEXTS;
use super::programs::PROGRAMS;
use super::queues::{self, QUEUES};
use super::samplers::{self, SAMPLERS};
use crate::api::{Args, Call, Effect, Kind, kind};
use crate::cl;
use clreplay_format::memory::AddressApi;

/// Brings the registry up to date with a call. `observer` is told of any build.
pub fn update(call: &Call, observer: &impl BuildObserver) {
    if call.entry.has(Effect::Enqueues) {
        events::note_wait_list(call);
    }
    let args = call.args();
    match args {
        // Kernels.
        Args::clSetKernelArg(args) if call.forward_succeeds() => set_argument(args),
        Args::clSetKernelArgSVMPointer(args) if call.forward_succeeds() => {
            set_pointer_argument(args.kernel, args.arg_index, args.arg_value as u64);
        }
        Args::clSetKernelArgMemPointerINTEL(args) if call.forward_succeeds() => {
            set_pointer_argument(args.kernel, args.arg_index, args.arg_value as u64);
        }
        Args::clSetKernelArgDevicePointerEXT(args) if call.forward_succeeds() => {
            set_pointer_argument(args.kernel, args.arg_index, args.arg_value);
        }
        Args::clSetKernelExecInfo(args) => kernels::set_exec_info(call, args),
        Args::clCreateKernelsInProgram(args) => kernels::create_all(call, args),
        Args::clCloneKernel(args) => kernels::clone(call, args),

        // Programs.
        Args::clCreateProgramWithBuiltInKernels(args) => programs::create_built_in(call, args),
        Args::clSetProgramSpecializationConstant(args) => programs::set_constant(call, args),
        Args::clGetProgramInfo(args) => programs::remember_binaries(call, args),
        Args::clBuildProgram(args) => builds::build(call, args, observer),
        Args::clCompileProgram(args) => builds::compile(call, args, observer),
        Args::clLinkProgram(args) => builds::link(call, args, observer),

        // Memory objects.
        Args::clCreateBufferWithProperties(args) => {
            memory::create_buffer(call, args.context, args.properties, args.size);
        }
        Args::clCreateBufferWithPropertiesINTEL(args) => {
            memory::create_buffer(call, args.context, args.properties, args.size);
        }
        Args::clEnqueueMapBuffer(args) => memory::map(call, args.buffer),
        Args::clEnqueueMapImage(args) => memory::map(call, args.image),

        // SVM and USM.
        Args::clSVMAlloc(args) => allocations::allocate(call, allocations::svm_api(args.flags)),
        Args::clSVMAllocWithPropertiesKHR(_) => allocations::allocate(call, AddressApi::Svm),
        Args::clHostMemAllocINTEL(_) => allocations::allocate(call, AddressApi::UsmHost),
        Args::clDeviceMemAllocINTEL(_) => allocations::allocate(call, AddressApi::UsmDevice),
        Args::clSharedMemAllocINTEL(_) => allocations::allocate(call, AddressApi::UsmShared),
        Args::clEnqueueSVMFree(args) => allocations::enqueue_free(call, args),

        // Events and callbacks.
        Args::clCreateUserEvent(_) => events::create_user_event(call),
        Args::clSetUserEventStatus(args) => events::set_user_event(call, args),
        Args::clGetEventInfo(args) => events::keep_disguise(call, args),
        Args::clSetMemObjectDestructorCallback(_) | Args::clSetContextDestructorCallback(_) => {
            cl::relay_destructor(call);
        }

        // Command buffers.
        Args::clCreateCommandBufferKHR(args) => command_buffers::create(call, args),
        Args::clGetCommandBufferInfoKHR(args) => command_buffers::show_pending(call, args),
        Args::clRemapCommandBufferKHR(args) => command_buffers::remap(call, args),
        Args::clUpdateMutableCommandsKHR(args) => command_buffers::update(call, args),
        Args::clCommandNDRangeKernelKHR(args) => command_buffers::record_kernel(call, args),

        // The rest need no more than their rows declare.
        _ if call.entry.takes(Kind::Retained) => retain(&args),
        _ if call.entry.takes(Kind::Released) => release(&args),
        _ if call.entry.takes(Kind::Freed) => allocations::free(call),
        _ if call.entry.recorded_command.is_some() => command_buffers::record_transfer(call),
        _ => add_result(call),
    }
}

/// Adds the object that a call returns, if it is of a type that the registry keeps.
fn add_result(call: &Call) {
    match call.entry.result {
        Kind::Context => {
            if let Some(context) = call.forward_for_object::<kind::Context>() {
                CONTEXTS.insert(context.handle(), ());
            }
        }
        Kind::Mem => memory::create(call),
        Kind::Program => programs::create(call),
        Kind::Kernel => kernels::create(call),
        Kind::Sampler => {
            if let Some(sampler) = call.forward_for_object::<kind::Sampler>() {
                samplers::add(sampler);
            }
        }
        Kind::Queue => {
            if let Some(queue) = call.forward_for_object::<kind::Queue>() {
                queues::add(queue);
            }
        }
        _ => {}
    }
}

/// Counts a reference, for the types of object whose references the registry counts.
fn retain(args: &Args) {
    match args {
        Args::clRetainContext(args) => CONTEXTS.retain(args.context),
        Args::clRetainEvent(args) => super::events::retain(args.event),
        Args::clRetainKernel(args) => super::kernels::retain(args.kernel),
        Args::clRetainMemObject(args) => super::memory::retain(args.memobj),
        Args::clRetainProgram(args) => PROGRAMS.retain(args.program),
        Args::clRetainCommandQueue(args) => QUEUES.retain(args.queue),
        Args::clRetainSampler(args) => SAMPLERS.retain(args.sampler),
        Args::clRetainCommandBufferKHR(args) => COMMAND_BUFFERS.retain(args.command_buffer),
        _ => {}
    }
}

/// Takes such a reference away.
fn release(args: &Args) {
    match args {
        Args::clReleaseContext(args) => CONTEXTS.release(args.context),
        Args::clReleaseEvent(args) => super::events::release(args.event),
        Args::clReleaseKernel(args) => super::kernels::release(args.kernel),
        Args::clReleaseMemObject(args) => super::memory::release(args.memobj),
        Args::clReleaseProgram(args) => PROGRAMS.release(args.program),
        Args::clReleaseCommandQueue(args) => QUEUES.release(args.queue),
        Args::clReleaseSampler(args) => SAMPLERS.release(args.sampler),
        Args::clReleaseCommandBufferKHR(args) => COMMAND_BUFFERS.release(args.command_buffer),
        _ => {}
    }
}

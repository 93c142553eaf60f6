//! Gathers the facts of a refused call, and hands them to the rules that concern it.
//!
//! A refused call may name anything. So every object is reached through an [`Inquiry`], and every
//! pointer is read by [`peek`](crate::peek). A module returns `None` where it lacks a fact to go on.

mod handles;
mod inquiry;
mod kernels;
mod launches;
mod memory;
mod parameters;
mod queries;
mod rectangles;
mod svm;
mod transfers;

use super::reason::Reasons;
use crate::api::{Args, Call, Effect, Kind};
use inquiry::Inquiry;

/// Returns the rules that a call has broken, which the driver has refused with this status.
pub fn broken_rules(call: &Call, status: i32) -> Reasons {
    let inquiry = Inquiry { call, status };
    let mut reasons = Reasons::default();
    reasons.add(handles::check_objects(inquiry));
    reasons.add(handles::check_wait_list(inquiry).unwrap_or_default());
    check_own_rules(inquiry, &mut reasons);
    reasons
}

/// Checks the rules that hold for only some entry points.
fn check_own_rules(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let entry = inquiry.call.entry;
    match inquiry.call.args() {
        Args::clCreateKernel(args) => kernels::create(inquiry, args, reasons),
        Args::clCreateKernelsInProgram(args) => kernels::create_all(inquiry, args, reasons),
        Args::clSetKernelArg(args) => kernels::set_argument(inquiry, args, reasons),
        Args::clSetKernelArgSVMPointer(args) => {
            kernels::set_address(inquiry, args.arg_index, reasons)
        }
        Args::clSetKernelArgMemPointerINTEL(args) => {
            kernels::set_address(inquiry, args.arg_index, reasons)
        }
        Args::clCreateSubBuffer(args) => memory::create_sub_buffer(inquiry, args, reasons),
        Args::clGetEventProfilingInfo(args) => queries::profile(inquiry, args, reasons),

        _ if entry.has(Effect::Launches) => launches::check(inquiry, reasons),
        _ if entry.has(Effect::AllocatesSvm) || entry.has(Effect::AllocatesUsm) => {
            svm::allocate(inquiry, reasons)
        }
        _ if entry.takes(Kind::Region) => rectangles::check(inquiry, reasons),
        _ if entry.has(Effect::Enqueues) && entry.takes(Kind::Mem) => {
            transfers::check(inquiry, reasons)
        }
        _ if entry.has(Effect::Enqueues) => svm::check_command(inquiry, reasons),
        _ if entry.takes(Kind::ImageFormat) => memory::create_image(inquiry, reasons),
        _ if entry.takes(Kind::HostPtr) => memory::create_buffer(inquiry, reasons),
        _ if entry.takes(Kind::QueryValue) => queries::check_room(inquiry, reasons),
        _ if entry.result == Kind::Queue => queries::create_queue(inquiry, reasons),
        _ => None,
    }
}

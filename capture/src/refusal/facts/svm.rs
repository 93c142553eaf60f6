//! Allocating SVM and USM, and the commands that use it.

use super::inquiry::Inquiry;
use crate::api::{Args, Effect, Id, Kind, kind};
use crate::cl::Info;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::{buffers, flags, svm, transfers};
use opencl_sys::{CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_SVM_CAPABILITIES};

pub fn allocate(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let call = inquiry.call;
    let alignment = match call.args() {
        Args::clSVMAlloc(args) => args.alignment,
        Args::clHostMemAllocINTEL(args) => args.alignment,
        Args::clDeviceMemAllocINTEL(args) => args.alignment,
        Args::clSharedMemAllocINTEL(args) => args.alignment,
        _ => 0,
    };
    reasons.add(svm::check_alignment(alignment));

    // SVM must suit every device of its context, and USM only one.
    let limits = inquiry.answers_of_devices(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    let most = if call.entry.has(Effect::AllocatesSvm) {
        limits.into_iter().min()
    } else {
        limits.into_iter().max()
    };
    reasons.add(buffers::check_size(
        call.get::<kind::ByteCount>()? as u64,
        most,
    ));

    let given = call.get::<kind::MemFlags>()?;
    reasons.add(flags::check(given));
    let capabilities = inquiry.answers_of_devices(CL_DEVICE_SVM_CAPABILITIES)?;
    let offered = capabilities.into_iter().fold(0, |all, more| all | more);
    reasons.add(svm::check_capabilities(given, offered));
    Some(())
}

/// Checks a command that copies, fills or maps memory by its address.
pub fn check_command(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let call = inquiry.call;
    let size = call.get::<kind::ByteCount>()? as u64;
    reasons.add(transfers::check_size(size));

    let pointers: Vec<_> = call.arguments().filter(|it| it.kind == Kind::Ptr).collect();
    for pointer in &pointers {
        reasons.add(transfers::check_pointer(pointer.name, pointer.word));
        if let Some(allocation) = inquiry.allocation(pointer.word) {
            reasons.add(svm::check_range(
                pointer.name,
                pointer.word,
                size,
                allocation,
            ));
        }
    }
    if let [destination, source] = pointers[..] {
        reasons.add(transfers::check_distance(
            source.word,
            destination.word,
            size,
        ));
    }
    if let Some(pattern) = call.arguments().find(|it| it.kind == Kind::Bytes) {
        let multiples = [("address", pointers.first()?.word), ("size", size)];
        reasons.add(transfers::check_pointer(pattern.name, pattern.word));
        reasons.add(transfers::check_pattern(pattern.length?, multiples));
    }
    if matches!(
        call.entry.id(),
        Id::clEnqueueSVMMemcpy | Id::clEnqueueSVMMemFill | Id::clEnqueueSVMMap
    ) {
        let offered = inquiry.device()?.word(CL_DEVICE_SVM_CAPABILITIES).ok()?;
        reasons.add(svm::check_capabilities(0, offered));
    }
    Some(())
}

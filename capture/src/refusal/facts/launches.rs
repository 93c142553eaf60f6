//! Launching a kernel: its program, its arguments and its sizes, against the device's limits.

use super::inquiry::{Inquiry, find};
use super::kernels::progress_of;
use super::parameters;
use crate::api::{Args, DeviceRef, Handle, KernelRef, List, Value};
use crate::cl::{BuildOf, Info, WorkGroupOf};
use crate::objects::{Argument, extensions};
use crate::peek;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::arguments::Parameter;
use crate::refusal::rules::bindings::{self, Bound};
use crate::refusal::rules::handles::Found;
use crate::refusal::rules::programs::{Build, ProgramReason};
use crate::refusal::rules::work_sizes::{self, Limits, Sizes};
use opencl_sys::*;

pub fn check(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let (kernel, entry) = inquiry.kernel()?;
    let device = inquiry.device()?;
    if inquiry.context_of_kernel()? != inquiry.context_of_queue()? {
        return None;
    }
    // A driver need not survive questions about a kernel on a device that it has no code for.
    if !is_built_for(kernel, device)? {
        reasons.add([ProgramReason::NotBuiltForDevice]);
        return None;
    }
    let group = WorkGroupOf { kernel, device };

    if let Some(limits) = work_limits(group)
        && let Some(sizes) = sizes_of(inquiry, limits.per_dimension.len())
    {
        reasons.add(work_sizes::check(&sizes, &limits));
    }

    let values = entry.arguments().values;
    let bound = values.iter().map(|value| describe(inquiry, value));
    let parameters = parameters::of(kernel, &entry).into_iter();
    let arguments: Vec<(Parameter, Bound)> = parameters.zip(bound).collect();
    reasons.add(bindings::check(&arguments));

    let limits = memory_limits(device)?;
    let reported = group.word(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0);
    reasons.add(bindings::check_local_memory(&arguments, reported, &limits));
    reasons.add(bindings::check_constant_memory(&arguments, &limits));
    Some(())
}

/// Returns whether a kernel's program has an executable for a device, or for one that it is part of.
fn is_built_for(kernel: KernelRef, device: DeviceRef) -> Option<bool> {
    let program = kernel.program().ok()?;
    let lineage = device.lineage();
    for device in program.devices().ok()? {
        let is_related = lineage.contains(&device.handle());
        if is_related && progress_of(BuildOf { program, device })? == Build::Executable {
            return Some(true);
        }
    }
    Some(false)
}

/// Returns the sizes of a launch. Its lists are read only if it has at most `most` dimensions.
fn sizes_of(inquiry: Inquiry, most: usize) -> Option<Sizes> {
    let Args::clEnqueueNDRangeKernel(args) = inquiry.call.args() else {
        // A task is one work-item.
        return Some(Sizes {
            dimensions: 1,
            global: Some(vec![1]),
            local: Some(vec![1]),
            offset: None,
        });
    };
    let dimensions = args.work_dim as usize;
    let read = |list: List<u64>| {
        if list.is_null() || !(1..=most).contains(&dimensions) {
            return Some(None);
        }
        peek::items(list.to_raw(), dimensions).map(Some)
    };
    Some(Sizes {
        dimensions: args.work_dim,
        global: read(args.global_work_size)?,
        local: read(args.local_work_size)?,
        offset: read(args.global_work_offset)?,
    })
}

fn work_limits(group: WorkGroupOf) -> Option<Limits> {
    let device = group.device;
    let address_bits = device.uint(CL_DEVICE_ADDRESS_BITS).ok()?;
    let required: Option<[u64; 3]> = group.value(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).ok();
    Some(Limits {
        per_dimension: device.words(CL_DEVICE_MAX_WORK_ITEM_SIZES).ok()?,
        device_group: device.word(CL_DEVICE_MAX_WORK_GROUP_SIZE).ok()?,
        kernel_group: group.word(CL_KERNEL_WORK_GROUP_SIZE).ok(),
        // A kernel that requires none answers with zeros.
        required: required.filter(|sizes| !sizes.contains(&0)),
        largest_size: u64::MAX.checked_shr(u64::BITS.checked_sub(address_bits)?)?,
        has_uneven_groups: has_uneven_groups(device),
    })
}

/// They are optional in OpenCL 3, which has a query for them. Every device of OpenCL 2 has them.
fn has_uneven_groups(device: DeviceRef) -> bool {
    let version = device.text(CL_DEVICE_VERSION).unwrap_or_default();
    if version.starts_with("OpenCL 1.") {
        return false;
    }
    version.starts_with("OpenCL 2.")
        || device.uint(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) == Ok(CL_TRUE)
}

fn memory_limits(device: DeviceRef) -> Option<bindings::Limits> {
    Some(bindings::Limits {
        local_bytes: device.word(CL_DEVICE_LOCAL_MEM_SIZE).ok()?,
        constant_bytes: device.word(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE).ok()?,
        constant_arguments: device.uint(CL_DEVICE_MAX_CONSTANT_ARGS).ok()?.into(),
    })
}

fn describe(inquiry: Inquiry, value: &Argument) -> Bound {
    match value {
        // A function that we do not know may have set it.
        Argument::Unset if extensions::first_to_act().is_some() => Bound::Other,
        Argument::Unset => Bound::Unset,
        &Argument::Empty(size) => Bound::Size(size),
        Argument::Pointer(_) => Bound::Other,
        Argument::Bytes(bytes) => match bytemuck::try_pod_read_unaligned(bytes) {
            Ok(handle) => describe_handle(inquiry, handle),
            Err(_) => Bound::Other,
        },
    }
}

fn describe_handle(inquiry: Inquiry, handle: Handle) -> Bound {
    if find(handle) == Found::Nothing {
        return Bound::NoMemory;
    }
    let Some(context) = inquiry.memory(handle).and_then(|mem| mem.context()) else {
        return Bound::Other;
    };
    Bound::Memory {
        bytes: inquiry.buffer(handle).map(|buffer| buffer.size),
        has_other_context: Some(context) != inquiry.context_of_queue(),
    }
}

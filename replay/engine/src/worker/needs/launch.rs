//! What a launch's memory, arguments and work sizes need of a device.

use crate::worker::device::{Device, Kernel, LaunchError};
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{Cause, Feature, Limit, Refusal};
use clreplay_format::launch::{Launch, Value, Work};
use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;

/// How many times its stated memory a launch may use on the device that it was captured on. There
/// is a limit even there, so that a damaged bundle cannot exhaust the machine.
const OWN_DEVICE_MEMORY_FACTOR: u64 = 2;

/// Fails if the device is known to be unable to run the launch.
///
/// Drivers often allow more than they state. So the device that the launch was captured on, which
/// has shown that it takes the launch, is spared some of the checks.
pub(in crate::worker) fn check_launch(launch: &Launch, device: &impl Device) -> Result<(), Cause> {
    let info = device.info();
    if let Some(feature) = missing_memory_feature(launch, info) {
        return Err(Cause::lacks(info, feature));
    }
    let exceeded = exceeded_global_memory(launch, info)
        .or_else(|| exceeded_local_memory(local_argument_bytes(launch), info))
        .or_else(|| exceeded_work_group(&launch.work, info));
    if let Some(limit) = exceeded {
        return Err(Cause::exceeds(info, limit));
    }
    match missing_image_feature(launch, device) {
        Some(feature) => Err(Cause::lacks(info, feature)),
        None => Ok(()),
    }
}

/// Returns the likeliest reason for an error from launching a kernel.
pub(in crate::worker) fn explain_launch(
    error: LaunchError,
    work: &Work,
    kernel: &impl Kernel,
    info: &DeviceInfo,
) -> Cause {
    let error = match error {
        LaunchError::Failed(code) => return Cause::KernelFailed(code),
        LaunchError::Refused(error) => error,
    };
    let needed = work_group_size(work);
    if let Some(allowed) = kernel.max_work_group()
        && needed > allowed
    {
        return Cause::exceeds(info, Limit::KernelWorkGroup { needed, allowed });
    }
    if let Some(limit) = exceeded_local_memory(kernel.local_memory().unwrap_or(0), info) {
        return Cause::exceeds(info, limit);
    }
    if !has_uniform_work_groups(work) {
        return Cause::lacks(info, Feature::NonUniformWorkGroups(work.clone().into()));
    }
    if error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE {
        return Cause::lacks(info, Feature::FreeMemory);
    }
    let request = Refusal::Launch {
        device: info.device.name.clone(),
        work: work.clone().into(),
    };
    Cause::refused(request, error)
}

fn was_captured_on(launch: &Launch, info: &DeviceInfo) -> bool {
    launch.device == info.device
}

/// Returns what the device lacks to give the recorded bytes the meaning that they had.
fn missing_memory_feature(launch: &Launch, info: &DeviceInfo) -> Option<Feature> {
    let captured = &launch.device;
    if captured.big_endian != info.device.big_endian {
        return Some(Feature::ByteOrder);
    }
    let mut allocations = launch.allocations.iter();
    let may_hold_pointers = allocations.any(|allocation| allocation.storage.address().is_some());
    if may_hold_pointers && captured.address_bits != info.device.address_bits {
        return Some(Feature::AddressBits(captured.address_bits));
    }
    // Some drivers build a program with such variables, but start each kernel with fresh ones.
    let inherits_variables = launch.follows.is_some();
    if inherits_variables && !info.program_scope_variables && !was_captured_on(launch, info) {
        return Some(Feature::ProgramScopeVariables);
    }
    None
}

fn exceeded_global_memory(launch: &Launch, info: &DeviceInfo) -> Option<Limit> {
    let sizes = launch.allocations.iter().map(|allocation| allocation.size);
    let largest = sizes.clone().max().unwrap_or(0);
    let total = sizes.fold(0, u64::saturating_add);
    let mut usable = info.memory;
    if was_captured_on(launch, info) {
        usable = usable.saturating_mul(OWN_DEVICE_MEMORY_FACTOR);
    } else if largest > info.max_allocation {
        return Some(Limit::Allocation {
            needed: largest,
            allowed: info.max_allocation,
        });
    }
    (total > usable).then_some(Limit::Memory {
        needed: total,
        allowed: info.memory,
    })
}

fn local_argument_bytes(launch: &Launch) -> u64 {
    let sizes = launch
        .arguments
        .iter()
        .map(|argument| match argument.value {
            Value::Local { size } => size,
            _ => 0,
        });
    sizes.fold(0, u64::saturating_add)
}

fn exceeded_local_memory(needed: u64, info: &DeviceInfo) -> Option<Limit> {
    let allowed = info.local_memory;
    (needed > allowed).then_some(Limit::LocalMemory { needed, allowed })
}

fn exceeded_work_group(work: &Work, info: &DeviceInfo) -> Option<Limit> {
    let local = work.local.as_ref()?;
    let mut dimensions = local.iter().zip(&info.max_work_items);
    let is_too_wide = dimensions.any(|(size, most)| size > most);
    if !is_too_wide && work_group_size(work) <= info.max_work_group {
        return None;
    }
    Some(Limit::WorkGroup {
        needed: local.clone(),
        allowed: info.max_work_group,
        allowed_each: info.max_work_items.clone(),
    })
}

/// Returns the number of work-items in a work-group, which is 1 where the driver chooses it.
fn work_group_size(work: &Work) -> u64 {
    let sizes = work.local.iter().flatten().copied();
    sizes.fold(1, u64::saturating_mul)
}

fn has_uniform_work_groups(work: &Work) -> bool {
    let mut dimensions = work.global.iter().zip(work.local.iter().flatten());
    dimensions.all(|(global, local)| global.is_multiple_of(*local))
}

fn missing_image_feature(launch: &Launch, device: &impl Device) -> Option<Feature> {
    let info = device.info();
    let is_own_device = was_captured_on(launch, info);
    launch
        .arguments
        .iter()
        .find_map(|argument| match &argument.value {
            Value::Image { .. } | Value::Sampler { .. } if !info.images => Some(Feature::Images),
            Value::Image { shape, .. } if !is_own_device && !device.supports_image(shape) => {
                Some(Feature::ImageFormat(shape.clone()))
            }
            _ => None,
        })
}

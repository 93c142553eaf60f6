//! Makes device memory for each of a launch's allocations.

use crate::plan::{Alignment, Block, Plan, Relocated, Relocation};
use crate::worker::device::{Device, Memory};
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use crate::worker::failure::{Cause, Feature, Refusal};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{AddressApi, Allocation, Storage};
use opencl3::error_codes::CL_INVALID_IMAGE_SIZE;
use std::collections::HashMap;

/// A launch's allocations, as they lie on a device for one run.
pub(in crate::worker) struct Placement<'a, M> {
    pub(super) launch: &'a Launch,
    pub(super) info: &'a DeviceInfo,
    /// The memory of each allocation.
    pub(super) memory: Vec<M>,
    /// The way from the recorded addresses to those of this run.
    pub(super) relocation: Relocation,
}

impl<'a, M: Memory> Placement<'a, M> {
    /// Allocates the launch's memory, without filling it.
    pub(in crate::worker) fn allocate(
        device: &'a impl Device<Memory = M>,
        launch: &'a Launch,
        plan: &Plan,
    ) -> Result<Placement<'a, M>, Cause> {
        let mut parts = HashMap::new();
        for block in &plan.blocks {
            parts.extend(allocate_block(device, block));
        }
        let mut memory = Vec::with_capacity(launch.allocations.len());
        for (index, allocation) in launch.allocations.iter().enumerate() {
            match parts.remove(&index) {
                Some(part) => memory.push(part),
                None => memory.push(allocate_alone(device, launch, allocation)?),
            }
        }
        Ok(Placement {
            launch,
            info: device.info(),
            relocation: Relocation::of_launch(launch, |index| memory[index].address()),
            memory,
        })
    }

    /// Returns whether a relocation has changed anything. It fails if that found a pointer to
    /// memory which has no address on this device.
    pub(super) fn check_relocated(&self, relocated: Relocated) -> Result<bool, Cause> {
        match relocated {
            Relocated::Nothing => Ok(false),
            Relocated::Moved => Ok(true),
            Relocated::Stranded => Err(Cause::lacks(self.info, Feature::SharedVirtualMemory)),
        }
    }
}

/// Allocates a block, and returns its parts by the index of their allocation. It returns none if
/// the device cannot make such a block, and each allocation is then made alone.
fn allocate_block<D: Device>(device: &D, block: &Block) -> Vec<(usize, D::Memory)> {
    let api = device.info().address_api(block.api);
    let Some(api) = api.filter(|&api| can_cut(device.info(), api, block)) else {
        return Vec::new();
    };
    let make = |alignment: Alignment| {
        let size = block.size + alignment.boundary - 1;
        let whole = device.create_addressed(size, api).ok()?;
        Some((alignment.padding(whole.address()?), whole))
    };
    // Memory of the largest size that the device allows leaves no room to align it.
    let Some((start, whole)) = make(block.alignment).or_else(|| make(Alignment::ANY)) else {
        return Vec::new();
    };
    let parts = block.parts.iter();
    parts
        .filter_map(|part| Some((part.allocation, whole.part(start + part.offset, part.size)?)))
        .collect()
}

/// Returns whether the device can cut a block from memory of this kind, and still make the buffers
/// and images that lie on its parts.
fn can_cut(info: &DeviceInfo, api: AddressApi, block: &Block) -> bool {
    // The one has sub-buffers, and the other works in any memory of the host's.
    let has_inner_objects = api == AddressApi::DeviceAddress || info.kind == DeviceKind::Cpu;
    let start = block.alignment.remainder;
    !block.is_under_object || has_inner_objects && start.is_multiple_of(info.sub_buffer_alignment)
}

/// Returns where a buffer must lie in the host's memory, if its kernel could tell.
fn place_on_host(info: &DeviceInfo, launch: &Launch, buffer: &Allocation) -> Option<Alignment> {
    let is_captured_device = info.device.has_name_of(&launch.device);
    let suits_device = is_captured_device || !buffer.identity?.is_on_misaligned_array();
    Alignment::of_host_array(buffer).filter(|_| info.kind == DeviceKind::Cpu && suits_device)
}

fn allocate_alone<D: Device>(
    device: &D,
    launch: &Launch,
    allocation: &Allocation,
) -> Result<D::Memory, Cause> {
    let info = device.info();
    let made = match &allocation.storage {
        Storage::Buffer => match place_on_host(info, launch, allocation) {
            Some(place) => device.create_buffer_on_host(allocation.size, allocation.access, place),
            None => device.create_buffer(allocation.size, allocation.access),
        },
        Storage::Image { shape } => device.create_image(shape, allocation.access),
        Storage::Addressed { api, .. } => match info.address_api(*api) {
            Some(api) => device.create_addressed(allocation.size, api),
            // A plain buffer does as well, unless a pointer turns out to lead into it.
            None => device.create_buffer(allocation.size, allocation.access),
        },
    };
    made.map_err(|error| match &allocation.storage {
        Storage::Image { shape } if error.code == CL_INVALID_IMAGE_SIZE => {
            Cause::lacks(info, Feature::ImageSize(shape.region))
        }
        _ => Cause::refused(Refusal::Allocation(allocation.size), error),
    })
}

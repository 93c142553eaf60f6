//! What to ask a device for, to hold a launch's allocations.
//!
//! A *lot* is the memory that is made, kept and freed as one: a block with all its parts, or one
//! allocation on its own. Lots of equal [`Form`] can stand in for each other.

use crate::plan::{Alignment, Block, Plan};
use crate::worker::device::{Device, Memory};
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use crate::worker::failure::{Cause, Feature, Refusal};
use clreplay_format::image::ImageShape;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Access, AddressApi, Allocation, Storage};
use opencl3::error_codes::CL_INVALID_IMAGE_SIZE;

/// A lot that a launch needs.
pub(super) struct Need {
    pub form: Form,
    /// The index of the allocation that each of its parts is to hold.
    pub allocations: Vec<usize>,
}

/// All that decides how a lot is made.
#[derive(PartialEq)]
pub(super) struct Form {
    /// How the memory that the parts are cut from is made, if they lie in a block.
    block: Option<(AddressApi, Alignment)>,
    /// In a block, they lie end to end.
    parts: Vec<PartForm>,
}

/// How an allocation is made on its own.
#[derive(PartialEq)]
struct PartForm {
    size: u64,
    access: Access,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    Buffer,
    BufferOnHost(Alignment),
    Image(ImageShape),
    Addressed(AddressApi),
}

/// Returns the lots that hold a launch's allocations, each in exactly one.
pub(super) fn needs_of(info: &DeviceInfo, launch: &Launch, plan: &Plan) -> Vec<Need> {
    let need = |block, allocations: Vec<usize>| {
        let part = |&index: &usize| PartForm::of(info, launch, &launch.allocations[index]);
        let parts = allocations.iter().map(part).collect();
        Need {
            form: Form { block, parts },
            allocations,
        }
    };

    let mut needs = Vec::new();
    let mut is_alone = vec![true; launch.allocations.len()];
    for block in &plan.blocks {
        let api = info.address_api(block.api);
        let Some(api) = api.filter(|&api| can_cut(info, api, block)) else {
            continue;
        };
        let allocations: Vec<usize> = block.parts.iter().map(|part| part.allocation).collect();
        for &index in &allocations {
            is_alone[index] = false;
        }
        needs.push(need(Some((api, block.alignment)), allocations));
    }
    let alone = (0..is_alone.len()).filter(|&index| is_alone[index]);
    needs.extend(alone.map(|index| need(None, vec![index])));
    needs
}

/// Returns whether the device can cut a block from memory of this kind, and still make the buffers
/// and images that lie on its parts.
fn can_cut(info: &DeviceInfo, api: AddressApi, block: &Block) -> bool {
    // The one has sub-buffers, and the other works in any memory of the host's.
    let has_inner_objects = api == AddressApi::DeviceAddress || info.kind == DeviceKind::Cpu;
    let start = block.alignment.remainder;
    !block.is_under_object || has_inner_objects && start.is_multiple_of(info.sub_buffer_alignment)
}

impl Form {
    /// Returns the bytes in all its parts.
    pub(super) fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// Returns the bytes that it takes on a device, with the room to align a block.
    pub(super) fn footprint(&self) -> u64 {
        self.size() + self.block.map_or(0, |(_, alignment)| alignment.boundary)
    }

    /// Makes the memory of each part. Before it settles for less than an aligned block, it calls
    /// `make_room` and tries again.
    pub(super) fn make<D: Device>(
        &self,
        device: &D,
        make_room: impl FnOnce(),
    ) -> Result<Vec<D::Memory>, Cause> {
        if let Some((api, alignment)) = self.block {
            if let Some(parts) = self.cut(device, api, alignment) {
                return Ok(parts);
            }
            make_room();
            // Memory of the largest size that the device allows leaves no room to align it.
            let mut alignments = [alignment, Alignment::ANY].into_iter();
            if let Some(parts) = alignments.find_map(|it| self.cut(device, api, it)) {
                return Ok(parts);
            }
        }
        self.parts.iter().map(|part| part.make(device)).collect()
    }

    /// Allocates a block and returns its parts, if the device can.
    fn cut<D: Device>(
        &self,
        device: &D,
        api: AddressApi,
        alignment: Alignment,
    ) -> Option<Vec<D::Memory>> {
        let size = self.size() + alignment.boundary - 1;
        let whole = device.create_addressed(size, api).ok()?;
        let mut start = alignment.padding(whole.address()?);
        let mut parts = Vec::new();
        for part in &self.parts {
            parts.push(whole.part(start, part.size)?);
            start += part.size;
        }
        Some(parts)
    }
}

impl PartForm {
    fn of(info: &DeviceInfo, launch: &Launch, allocation: &Allocation) -> PartForm {
        let kind = match &allocation.storage {
            Storage::Buffer => {
                place_on_host(info, launch, allocation).map_or(Kind::Buffer, Kind::BufferOnHost)
            }
            Storage::Image { shape } => Kind::Image(shape.clone()),
            // A plain buffer does as well, unless a pointer turns out to lead into it.
            Storage::Addressed { api, .. } => {
                info.address_api(*api).map_or(Kind::Buffer, Kind::Addressed)
            }
        };
        PartForm {
            size: allocation.size,
            access: allocation.access,
            kind,
        }
    }

    fn make<D: Device>(&self, device: &D) -> Result<D::Memory, Cause> {
        let made = match &self.kind {
            Kind::Buffer => device.create_buffer(self.size, self.access),
            Kind::BufferOnHost(place) => {
                device.create_buffer_on_host(self.size, self.access, *place)
            }
            Kind::Image(shape) => device.create_image(shape, self.access),
            Kind::Addressed(api) => device.create_addressed(self.size, *api),
        };
        made.map_err(|error| match &self.kind {
            Kind::Image(shape) if error.code == CL_INVALID_IMAGE_SIZE => {
                Cause::lacks(device.info(), Feature::ImageSize(shape.region))
            }
            _ => Cause::refused(Refusal::Allocation(self.size), error),
        })
    }
}

/// Returns where a buffer must lie in the host's memory, if its kernel could tell.
fn place_on_host(info: &DeviceInfo, launch: &Launch, buffer: &Allocation) -> Option<Alignment> {
    let is_captured_device = info.device.has_name_of(&launch.device);
    let suits_device = is_captured_device || !buffer.identity?.is_on_misaligned_array();
    Alignment::of_host_array(buffer).filter(|_| info.kind == DeviceKind::Cpu && suits_device)
}

//! Sets a kernel's arguments, making the sub-buffers and images that they need.

use super::allocate::Placement;
use super::copy_error::explain_copy;
use super::view_copy::ViewCopy;
use crate::plan::{Binding, Plan};
use crate::worker::device::{Argument, Device, Kernel, Memory, View};
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{Cause, Feature, Refusal};
use crate::worker::protocol::Departure;
use clreplay_format::image::ImageKind;
use std::collections::BTreeMap;

/// What must be remembered about a kernel's arguments until it has run.
pub(in crate::worker) struct Bound<M> {
    /// The copies that stand in for views, by the index of their argument.
    copies: BTreeMap<usize, ViewCopy<M>>,
    has_relocated: bool,
}

impl<M: Memory> Bound<M> {
    /// Writes what the kernel has changed in the copies to the allocations that they stand for.
    pub(in crate::worker) fn merge_copies(&self) -> Result<(), Cause> {
        for copy in self.copies.values() {
            copy.merge_back().map_err(explain_copy)?;
        }
        Ok(())
    }

    /// Returns a note for each argument that is a copy.
    pub(in crate::worker) fn departures(&self) -> Vec<Departure> {
        let arguments = self.copies.keys();
        arguments
            .map(|&argument| Departure::RanOnCopy { argument })
            .collect()
    }

    /// Returns whether a pointer inside a by-value argument was given a new address.
    pub(in crate::worker) fn has_relocated(&self) -> bool {
        self.has_relocated
    }
}

/// Sets every argument of the kernel. The placement must already hold the inputs.
pub(in crate::worker) fn bind<D: Device>(
    device: &D,
    kernel: &mut D::Kernel,
    placement: &Placement<D::Memory>,
    plan: &Plan,
) -> Result<Bound<D::Memory>, Cause> {
    let arguments = plan.bindings.len();
    if let Some(parameters) = kernel.parameter_count()
        && parameters != arguments
    {
        return Err(Cause::ArgumentCount {
            parameters,
            arguments,
        });
    }

    let mut binder = Binder {
        device,
        kernel,
        placement,
        views: BTreeMap::new(),
        bound: Bound {
            copies: BTreeMap::new(),
            has_relocated: false,
        },
    };
    for (index, binding) in plan.bindings.iter().enumerate() {
        binder.bind(index, binding)?;
    }
    let allowed = binder.kernel.allow_indirect_access(&placement.memory);
    allowed.map_err(|error| Cause::refused(Refusal::StoredPointers, error))?;
    Ok(binder.bound)
}

/// The state of [`bind`] between one argument and the next.
struct Binder<'a, D: Device> {
    device: &'a D,
    kernel: &'a mut D::Kernel,
    placement: &'a Placement<'a, D::Memory>,
    /// The object of each view so far, by the index of its argument.
    views: BTreeMap<usize, D::Memory>,
    bound: Bound<D::Memory>,
}

impl<D: Device> Binder<'_, D> {
    fn bind(&mut self, index: usize, binding: &Binding) -> Result<(), Cause> {
        let allocations = &self.placement.memory;
        match *binding {
            Binding::Bytes(bytes) => self.bind_bytes(index, bytes),
            Binding::Local { size } => self.set(index, Argument::Local { size }),
            Binding::Null => self.set(index, Argument::Null),
            Binding::Sampler {
                normalized,
                addressing,
                filter,
            } => self.set(
                index,
                Argument::Sampler {
                    normalized,
                    addressing,
                    filter,
                },
            ),
            Binding::Whole { allocation } => {
                self.set(index, Argument::Object(&allocations[allocation]))
            }
            Binding::Pointer { allocation, offset } => {
                self.bind_pointer(index, &allocations[allocation], offset)
            }
            Binding::SubBuffer {
                allocation,
                offset,
                size,
            } => self.bind_view(index, allocation, View::Buffer { offset, size }),
            Binding::ImageView {
                allocation,
                offset,
                row_pitch,
                shape,
            } => self.bind_view(
                index,
                allocation,
                View::Image {
                    offset,
                    row_pitch,
                    shape,
                },
            ),
            Binding::SameAs { argument } => {
                let object = self.views[&argument].clone();
                self.set(index, Argument::Object(&object))
            }
        }
    }

    fn set(&mut self, index: usize, argument: Argument<D::Memory>) -> Result<(), Cause> {
        let result = self.kernel.set_argument(index, argument);
        result.map_err(|error| Cause::refused(Refusal::Argument(index), error))
    }

    /// Sets a by-value argument, which may be a struct with pointers in it.
    fn bind_bytes(&mut self, index: usize, recorded: &[u8]) -> Result<(), Cause> {
        let mut bytes = recorded.to_vec();
        let relocated = self.placement.relocation.in_value(&mut bytes);
        self.bound.has_relocated |= self.placement.check_relocated(relocated)?;
        self.set(index, Argument::Bytes(&bytes))
    }

    fn bind_pointer(&mut self, index: usize, memory: &D::Memory, offset: u64) -> Result<(), Cause> {
        if memory.address().is_some() {
            return self.set(index, Argument::Pointer { memory, offset });
        }
        // The device has no addresses, so the allocation is a buffer. To a kernel, a buffer is a
        // pointer to its start.
        if offset == 0 {
            return self.set(index, Argument::Object(memory));
        }
        Err(Cause::lacks(
            self.device.info(),
            Feature::SharedVirtualMemory,
        ))
    }

    fn bind_view(&mut self, index: usize, allocation: usize, view: View) -> Result<(), Cause> {
        let object = match self.share(allocation, view) {
            Some(object) => object,
            None => self.copy(index, allocation, view)?,
        };
        self.set(index, Argument::Object(&object))?;
        self.views.insert(index, object);
        Ok(())
    }

    /// Returns an object that shares the view's bytes with the allocation, if the device can.
    fn share(&self, allocation: usize, view: View) -> Option<D::Memory> {
        let memory = &self.placement.memory[allocation];
        let recorded = &self.placement.launch.allocations[allocation];
        let is_whole = matches!(view, View::Buffer { offset: 0, size } if size == recorded.size);
        if is_whole && memory.is_object() {
            return Some(memory.clone());
        }
        if !may_have_view(self.device.info(), view) {
            return None;
        }
        memory.create_view(view, recorded.access).ok()
    }

    /// Returns an object that holds a copy of the view's bytes, and notes it for merging back.
    fn copy(&mut self, index: usize, allocation: usize, view: View) -> Result<D::Memory, Cause> {
        let access = self.placement.launch.allocations[allocation].access;
        let made = match view {
            View::Buffer { size, .. } => self.device.create_buffer(size, access),
            View::Image { shape, .. } => self.device.create_image(shape, access),
        };
        let object = made.map_err(|error| Cause::refused(Refusal::ArgumentObject(index), error))?;
        let original = self.placement.memory[allocation].clone();
        let copy = ViewCopy::fill(object.clone(), original, view).map_err(explain_copy)?;
        self.bound.copies.insert(index, copy);
        Ok(object)
    }
}

/// Returns whether the device's stated limits allow the view. The driver may still refuse it.
fn may_have_view(info: &DeviceInfo, view: View) -> bool {
    let is_aligned = |offset: u64| offset.is_multiple_of(info.sub_buffer_alignment);
    match view {
        View::Buffer { offset, .. } => is_aligned(offset),
        View::Image { offset, shape, .. } => {
            let may_lie_in_buffer =
                shape.kind == ImageKind::D1Buffer || info.has("cl_khr_image2d_from_buffer");
            is_aligned(offset) && may_lie_in_buffer
        }
    }
}

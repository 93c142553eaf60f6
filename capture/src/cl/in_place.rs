//! Looks at a CPU device's memory where it lies, without copying it.

use super::error::{Error, Result, retrying};
use super::event::{Event, EventState, Wait};
use super::info::Info;
use super::parked;
use super::reads::Reads;
use super::source::{HostAccess, Location, Source};
use crate::api::{Handle, MemRef, QueueRef, Ref, address_of, driver, place_for};
use opencl_sys::*;
use std::ops::Range;

/// A CPU device works directly in a host array that starts at a multiple of this.
const PAGE_BYTES: u64 = 4096;

impl Source {
    /// Returns whether we can look at it in place on a queue's CPU device, without the
    /// application's noticing.
    pub fn can_be_seen_in_place(&self, queue: QueueRef) -> bool {
        match self.location {
            Location::Svm { .. } | Location::Usm { .. } => shares_all_addresses(queue),
            _ => self.can_be_mapped(),
        }
    }

    /// Lets `look` see a range of it, on a queue that is idle.
    ///
    /// # Panics
    /// If the range does not lie in it.
    pub fn look_in_place<T>(
        &self,
        queue: QueueRef,
        range: Range<u64>,
        wait: &Wait,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        assert!(range.start <= range.end && range.end <= self.size());
        match self.location {
            Location::Svm { address } | Location::Usm { address }
                if shares_all_addresses(queue) =>
            {
                let _held = self.hold()?;
                let start = (address + range.start) as *const u8;
                let length = (range.end - range.start) as usize;
                // SAFETY: the allocation is held, and is ordinary memory of this process.
                Ok(look(unsafe { std::slice::from_raw_parts(start, length) }))
            }
            _ => self.with_mapped(queue, range, wait, look),
        }
    }

    /// Where a driver keeps a copy of a host array, a mapping writes to that array. And it could
    /// take our unmapping for the end of a mapping of the application's at the same address.
    fn can_be_mapped(&self) -> bool {
        let (Ok(_held), Some(buffer)) = (self.hold(), self.readable_buffer()) else {
            return false;
        };
        // SAFETY: it is held.
        let buffer: MemRef = unsafe { Ref::assume_alive(buffer) };
        let host_address = buffer.word(CL_MEM_HOST_PTR);
        host_address.is_ok_and(|address| address.is_multiple_of(PAGE_BYTES))
            && buffer.uint(CL_MEM_MAP_COUNT) == Ok(0)
    }

    /// Maps a range of a buffer, lets `look` see it, and unmaps it.
    fn with_mapped<T>(
        &self,
        queue: QueueRef,
        range: Range<u64>,
        wait: &Wait,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        const FAILURE: Error = Error {
            call: "clEnqueueMapBuffer",
            status: CL_MAP_FAILURE,
        };
        let buffer = self.readable_buffer().ok_or(FAILURE)?;
        let mut commands = Reads::default();
        commands.hold(self.hold()?);
        let length = (range.end - range.start) as usize;
        // SAFETY: the buffer is held.
        let (address, mapped) =
            unsafe { map(queue, buffer, CL_MAP_READ, range.start as usize, length) }?;
        queue.flush();
        wait(&|| mapped.state() != EventState::Running);

        let seen = (mapped.state() == EventState::Complete).then(|| {
            // SAFETY: the range is mapped at this address until the command below.
            look(unsafe { std::slice::from_raw_parts(address as *const u8, length) })
        });
        // SAFETY: the buffer is held, and the address is not used again.
        let unmapped = unsafe { unmap_after(queue, buffer, address, &mapped) };
        commands.add(mapped);
        let unmapped = unmapped.map(|event| commands.add(event));
        queue.flush();
        if !wait(&|| commands.have_ended()) {
            parked::keep(commands, ());
        }
        unmapped.and(seen.ok_or(FAILURE))
    }

    fn readable_buffer(&self) -> Option<Handle> {
        match self.location {
            Location::Buffer {
                mem,
                access: HostAccess::Readable,
            } => Some(mem),
            _ => None,
        }
    }
}

/// Returns whether all SVM and USM of a queue's context is ordinary memory of this process. That
/// holds for a lone CPU device, unless it is that of another machine, which has no fine-grained SVM.
fn shares_all_addresses(queue: QueueRef) -> bool {
    let answers = |name, bit| {
        let answer = queue.device().and_then(|device| device.word(name));
        answer.is_ok_and(|bits| bits & bit != 0)
    };
    queue.has_lone_device()
        && answers(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU)
        && answers(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
}

/// Starts to map a part of a buffer, and returns its address with the command's event.
///
/// # Safety
/// The buffer is alive.
pub(super) unsafe fn map(
    queue: QueueRef,
    buffer: Handle,
    flags: u64,
    offset: usize,
    length: usize,
) -> Result<(usize, Event)> {
    let mut address = 0;
    // SAFETY: as the caller promises, and the driver checks the bounds.
    let mapped = unsafe {
        Event::of_command("clEnqueueMapBuffer", |event| {
            let mut status = CL_SUCCESS;
            address = driver::clEnqueueMapBuffer(
                queue.handle(),
                buffer,
                CL_FALSE,
                flags,
                offset,
                length,
                0,
                0,
                event,
                place_for(&mut status),
            );
            status
        })
    }?;
    Ok((address, mapped))
}

/// # Safety
/// The buffer is alive, and `mapped` is the event of its mapping at this address.
unsafe fn unmap_after(
    queue: QueueRef,
    buffer: Handle,
    address: usize,
    mapped: &Event,
) -> Result<Event> {
    let after = [mapped.as_ref()];
    // SAFETY: as the caller promises, and the list outlives the call.
    unsafe {
        Event::of_command("clEnqueueUnmapMemObject", |event| {
            let (queue, after) = (queue.handle(), address_of(&after));
            retrying(|| driver::clEnqueueUnmapMemObject(queue, buffer, address, 1, after, event))
        })
    }
}

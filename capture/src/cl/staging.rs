//! Host memory into which device memory is read, and which stays put until the driver is done.

use super::error::{Error, Result};
use super::event::{Event, EventState, Wait};
use super::in_place;
use super::info::related;
use super::owned::Owned;
use super::parked;
use super::placement::Placement;
use super::reads::Reads;
use super::source::{Owner, Source};
use super::writes;
use crate::api::{ContextRef, EventRef, Handle, QueueRef, driver, object};
use opencl_sys::*;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

/// Host memory, and the reads into it that may still be under way.
pub struct StagingBuffer {
    memory: HostMemory,
    reads: Reads,
}

enum HostMemory {
    Heap(Vec<u8>),
    Pinned(Mapping),
}

impl StagingBuffer {
    /// Allocates ordinary memory.
    pub fn heap(size: usize) -> Result<StagingBuffer> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| Error {
            call: "allocating host memory",
            status: CL_OUT_OF_HOST_MEMORY,
        })?;
        bytes.resize(size, 0);
        Ok(StagingBuffer::of(HostMemory::Heap(bytes)))
    }

    /// Allocates pinned memory, to which a discrete device writes several times faster.
    ///
    /// That takes a command in the queue. The result keeps the queue's context alive.
    pub fn pinned(queue: QueueRef, size: usize, wait: &Wait) -> Result<StagingBuffer> {
        let (mapping, mapped) = Mapping::start(queue, size)?;
        queue.flush();
        wait(&|| mapped.state() != EventState::Running);
        if mapped.state() != EventState::Complete {
            // Neither can be given back while the command may be waiting in the queue.
            mem::forget((mapping, mapped));
            return Err(Error {
                call: "clEnqueueMapBuffer",
                status: CL_MAP_FAILURE,
            });
        }
        Ok(StagingBuffer::of(HostMemory::Pinned(mapping)))
    }

    fn of(memory: HostMemory) -> StagingBuffer {
        StagingBuffer {
            memory,
            reads: Reads::default(),
        }
    }

    pub fn size(&self) -> usize {
        match &self.memory {
            HostMemory::Heap(bytes) => bytes.len(),
            HostMemory::Pinned(mapping) => mapping.size,
        }
    }

    /// Starts to read `range` of a source to the offset `at`, once the events `after` have ended.
    ///
    /// # Panics
    /// If the range does not fit, or is not whole rows of an image, or whole pixels of a buffer
    /// image.
    pub fn read(
        &mut self,
        queue: QueueRef,
        source: &Source,
        range: Range<u64>,
        at: usize,
        after: &[EventRef],
    ) -> Result<()> {
        let room = self.size().checked_sub(at);
        let length = range.end.checked_sub(range.start);
        assert!(
            room.zip(length)
                .is_some_and(|(room, length)| length <= room as u64)
        );
        let start = match &mut self.memory {
            HostMemory::Heap(bytes) => bytes.as_mut_ptr() as usize,
            HostMemory::Pinned(mapping) => mapping.address,
        };
        let placement = Placement { queue, after };
        // SAFETY: the range fits. `finish` and `drop` leave the memory alone while reads run.
        unsafe { self.reads.start(placement, source, range, start + at) }
    }

    /// Starts to write bytes at an offset of a buffer or an allocation, once the events `after` have
    /// ended. The command counts as one of the reads, to which it leads up.
    pub fn write(
        &mut self,
        queue: QueueRef,
        target: &Source,
        offset: u64,
        bytes: &'static [u8],
        after: &[EventRef],
    ) -> Result<()> {
        let write = writes::start(Placement { queue, after }, target, offset, bytes)?;
        for owner in write.owners {
            self.hold(owner);
        }
        self.add(write.event);
        Ok(())
    }

    /// Keeps memory alive until the reads have ended.
    pub(super) fn hold(&mut self, owner: Arc<dyn Owner>) {
        self.reads.hold(owner);
    }

    /// Counts a command that leads up to the reads as one of them.
    pub(super) fn add(&mut self, command: Event) {
        self.reads.add(command);
    }

    /// Returns the events of the reads.
    pub fn events(&self) -> impl Iterator<Item = EventRef<'_>> {
        self.reads.events()
    }

    /// Returns a further reference to each of those events.
    pub fn share_events(&self) -> Vec<Event> {
        self.reads.share_events()
    }

    /// Returns whether a read has yet to end.
    pub fn is_busy(&self) -> bool {
        self.reads.is_busy()
    }

    /// Waits for the reads, which nothing may be holding up, and returns the memory.
    pub fn finish(&mut self) -> Result<&[u8]> {
        self.reads.finish()?;
        Ok(self.bytes())
    }

    /// Returns the memory of a buffer that is [finished](Self::finish), without calling the driver.
    ///
    /// # Panics
    /// If it is not.
    pub fn bytes(&self) -> &[u8] {
        assert!(self.events().next().is_none());
        match &self.memory {
            HostMemory::Heap(bytes) => bytes,
            // SAFETY: the buffer stays mapped while we hold it, and no read is under way.
            HostMemory::Pinned(mapping) => unsafe {
                std::slice::from_raw_parts(mapping.address as *const u8, mapping.size)
            },
        }
    }

    /// Does the same as [`StagingBuffer::finish`], and gives the memory away.
    pub(super) fn into_bytes(mut self) -> Result<Vec<u8>> {
        self.reads.finish()?;
        match &mut self.memory {
            HostMemory::Heap(bytes) => Ok(mem::take(bytes)),
            HostMemory::Pinned(_) => self.finish().map(Vec::from),
        }
    }
}

impl Drop for StagingBuffer {
    fn drop(&mut self) {
        if !self.reads.have_ended() {
            let memory = mem::replace(&mut self.memory, HostMemory::Heap(Vec::new()));
            parked::keep(mem::take(&mut self.reads), memory);
        }
    }
}

/// A buffer of ours that is mapped into the host's memory until it is dropped.
struct Mapping {
    buffer: Owned<object::Mem>,
    address: usize,
    size: usize,
    /// A device of the buffer's context.
    device: Handle,
}

impl Mapping {
    /// Makes a buffer, and returns it with the event of the command that maps it.
    fn start(queue: QueueRef, size: usize) -> Result<(Mapping, Event)> {
        let device = queue.device()?.handle();
        let buffer = queue.new_buffer(CL_MEM_ALLOC_HOST_PTR, size)?;
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the buffer is ours.
        let (address, mapped) = unsafe { in_place::map(queue, buffer.handle(), flags, 0, size) }?;
        let mapping = Mapping {
            buffer,
            address,
            size,
            device,
        };
        Ok((mapping, mapped))
    }

    /// Makes a queue for the unmapping, by when the application's may be gone or blocked.
    fn new_queue(&self) -> Result<Owned<object::Queue>> {
        // SAFETY: our buffer keeps its context alive, and that the device.
        unsafe {
            let context: ContextRef = related(self.buffer.as_ref(), CL_MEM_CONTEXT)?;
            Owned::create("clCreateCommandQueue", |status| {
                driver::clCreateCommandQueue(context.handle(), self.device, 0, status)
            })
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let Ok(queue) = self.new_queue() else {
            return;
        };
        let buffer = self.buffer.handle();
        // SAFETY: the address is this buffer's mapping, and is not used again.
        unsafe { driver::clEnqueueUnmapMemObject(queue.handle(), buffer, self.address, 0, 0, 0) };
        let _ = queue.as_ref().finish();
    }
}

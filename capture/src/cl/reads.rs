//! The commands that read a [`Source`] into host memory.

use super::error::{Error, Result};
use super::event::{Event, EventState, wait_for};
use super::owned::Owned;
use super::placement::Placement;
use super::source::{HostAccess, Location, Owner, Source};
use super::twin::{self, FIRST_PIXEL};
use crate::api::{EventRef, Handle, Id, QueueRef, Ref, address_of, driver, object};
use clreplay_format::image::{ImageKind, ImageShape, RowBox};
use opencl_sys::*;
use std::ops::Range;
use std::sync::Arc;

/// Reads that may still be under way, with what must last until they have ended.
#[derive(Default)]
pub(super) struct Reads {
    /// They come first, so that a postponed free runs while the events keep its context alive.
    owners: Vec<Arc<dyn Owner>>,
    events: Vec<Event>,
    /// They are released only after the reads: a driver need not cope with a release while a user
    /// event is pending.
    bounces: Vec<Bounce>,
}

/// A buffer or an image of ours that gets a copy of memory that the host may not read.
struct Bounce {
    _memory: Owned<object::Mem>,
    copy: Event,
}

/// Host memory that a read fills.
#[derive(Clone, Copy)]
struct Destination {
    address: usize,
    length: usize,
}

impl Reads {
    /// Keeps memory alive until the reads have ended.
    pub fn hold(&mut self, owner: Arc<dyn Owner>) {
        self.owners.push(owner);
    }

    /// Counts another command as a read.
    pub fn add(&mut self, command: Event) {
        self.events.push(command);
    }

    pub fn events(&self) -> impl Iterator<Item = EventRef<'_>> {
        self.events.iter().map(Event::as_ref)
    }

    /// Returns a further reference to each of their events.
    pub fn share_events(&self) -> Vec<Event> {
        self.events.iter().map(Event::share).collect()
    }

    /// Returns the state of each read. The last comes first, as the likeliest to be running.
    fn states(&self) -> impl Iterator<Item = EventState> {
        self.events.iter().rev().map(Event::state)
    }

    pub fn is_busy(&self) -> bool {
        self.states().any(|state| state == EventState::Running)
    }

    /// Returns whether every command has ended, including a copy whose read was refused.
    pub fn have_ended(&self) -> bool {
        let is_copying = |bounce: &Bounce| bounce.copy.state() == EventState::Running;
        !self.is_busy() && !self.bounces.iter().any(is_copying)
    }

    /// Waits for the reads, which nothing may be holding up, and forgets them.
    pub fn finish(&mut self) -> Result<()> {
        // A wait can block even on commands that have ended, while a wait of the application's
        // holds the driver's lock.
        if self.states().any(|state| state != EventState::Complete) {
            wait_for(&self.events().collect::<Vec<_>>())?;
        }
        self.owners.clear();
        self.events.clear();
        self.bounces.clear();
        Ok(())
    }

    /// Starts to read `range` of a source to the address `to`.
    ///
    /// # Safety
    /// There is room for the range at `to`, and it is left alone until the reads have ended.
    pub unsafe fn start(
        &mut self,
        placement: Placement,
        source: &Source,
        range: Range<u64>,
        to: usize,
    ) -> Result<()> {
        if range.end > source.size() {
            return Err(Error {
                call: "reading past the end of its memory",
                status: CL_INVALID_VALUE,
            });
        }
        self.owners.push(source.hold()?);
        let offset = range.start as usize;
        let destination = Destination {
            address: to,
            length: (range.end - range.start) as usize,
        };
        // SAFETY: the source is held, the range lies in it, and the caller vouches for `to`.
        unsafe {
            match source.location {
                Location::Buffer { mem, access } => match access {
                    HostAccess::Readable => self.read_buffer(placement, mem, offset, destination),
                    HostAccess::Unreadable => {
                        self.bounce_buffer(placement, mem, offset, destination)
                    }
                },
                Location::Image {
                    mem,
                    access,
                    ref shape,
                } => self.read_image(placement, mem, access, shape, range, to),
                Location::Svm { address } => {
                    let from = address + range.start;
                    self.copy(placement, Id::clEnqueueSVMMemcpy, from, destination)
                }
                Location::Usm { address } => {
                    let from = address + range.start;
                    self.copy(placement, Id::clEnqueueMemcpyINTEL, from, destination)
                }
            }
        }
    }

    /// # Safety
    /// As for [`Reads::start`], and the buffer is alive. The same goes for the functions below.
    unsafe fn read_buffer(
        &mut self,
        Placement { queue, after }: Placement,
        buffer: Handle,
        offset: usize,
        to: Destination,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        let read = unsafe {
            Event::of_command("clEnqueueReadBuffer", |event| {
                driver::clEnqueueReadBuffer(
                    queue.handle(),
                    buffer,
                    CL_FALSE,
                    offset,
                    to.length,
                    to.address,
                    after.len() as u32,
                    address_of(after),
                    event,
                )
            })
        };
        self.events.push(read?);
        Ok(())
    }

    unsafe fn bounce_buffer(
        &mut self,
        Placement { queue, after }: Placement,
        buffer: Handle,
        offset: usize,
        to: Destination,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            self.bounce(queue, to, "clEnqueueCopyBuffer", |ours, event| {
                driver::clEnqueueCopyBuffer(
                    queue.handle(),
                    buffer,
                    ours,
                    offset,
                    0,
                    to.length,
                    after.len() as u32,
                    address_of(after),
                    event,
                )
            })
        }
    }

    /// Reads a range of an image, box by box.
    unsafe fn read_image(
        &mut self,
        placement: Placement,
        image: Handle,
        access: HostAccess,
        shape: &ImageShape,
        range: Range<u64>,
        mut to: usize,
    ) -> Result<()> {
        for rows in &image_boxes(shape, range) {
            let destination = Destination {
                address: to,
                length: (rows.bytes.end - rows.bytes.start) as usize,
            };
            // SAFETY: as the caller promises.
            unsafe {
                match access {
                    HostAccess::Readable => self.read_rows(placement, image, rows, destination)?,
                    HostAccess::Unreadable if shape.kind == ImageKind::D1Array => {
                        self.bounce_layers(placement, image, shape, rows, destination)?
                    }
                    HostAccess::Unreadable => {
                        self.bounce_rows(placement, image, rows, destination)?
                    }
                }
            }
            to += destination.length;
        }
        Ok(())
    }

    unsafe fn read_rows(
        &mut self,
        Placement { queue, after }: Placement,
        image: Handle,
        rows: &RowBox,
        to: Destination,
    ) -> Result<()> {
        /// As a pitch, it asks for rows and slices without padding.
        const PACKED: usize = 0;
        // SAFETY: as the caller promises.
        let read = unsafe {
            Event::of_command("clEnqueueReadImage", |event| {
                driver::clEnqueueReadImage(
                    queue.handle(),
                    image,
                    CL_FALSE,
                    address_of(&rows.origin),
                    address_of(&rows.region),
                    PACKED,
                    PACKED,
                    to.address,
                    after.len() as u32,
                    address_of(after),
                    event,
                )
            })
        };
        self.events.push(read?);
        Ok(())
    }

    unsafe fn bounce_rows(
        &mut self,
        Placement { queue, after }: Placement,
        image: Handle,
        rows: &RowBox,
        to: Destination,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            self.bounce(queue, to, "clEnqueueCopyImageToBuffer", |ours, event| {
                driver::clEnqueueCopyImageToBuffer(
                    queue.handle(),
                    image,
                    ours,
                    address_of(&rows.origin),
                    address_of(&rows.region),
                    0,
                    after.len() as u32,
                    address_of(after),
                    event,
                )
            })
        }
    }

    /// Copies layers of a 1D image array to a twin, and reads that.
    unsafe fn bounce_layers(
        &mut self,
        Placement { queue, after }: Placement,
        image: Handle,
        shape: &ImageShape,
        rows: &RowBox,
        to: Destination,
    ) -> Result<()> {
        let [_, layers, _] = rows.region;
        let all_of_twin = RowBox {
            origin: FIRST_PIXEL,
            region: rows.region,
            bytes: 0..to.length as u64,
        };
        // SAFETY: as the caller promises, and the twin is ours.
        unsafe {
            let twin = twin::new_twin(queue, Ref::assume_alive(image), shape, layers, &[])?;
            let copy = twin::copy_image(
                queue,
                after,
                image,
                twin.handle(),
                &rows.origin,
                &rows.region,
            )?;
            let after = &[copy.as_ref()];
            let read = self.read_rows(Placement { queue, after }, twin.handle(), &all_of_twin, to);
            self.bounces.push(Bounce {
                _memory: twin,
                copy,
            });
            read
        }
    }

    /// Has `copy`, which calls the function named `call`, fill a bounce buffer, and reads that.
    /// `copy` is given the buffer, and the place for its command's event.
    unsafe fn bounce(
        &mut self,
        queue: QueueRef,
        to: Destination,
        call: &'static str,
        copy: impl FnOnce(Handle, usize) -> i32,
    ) -> Result<()> {
        let buffer = queue.new_buffer(CL_MEM_READ_WRITE, to.length)?;
        // SAFETY: as the caller promises.
        let copy = unsafe { Event::of_command(call, |event| copy(buffer.handle(), event)) }?;
        let after = &[copy.as_ref()];
        // SAFETY: the buffer is ours, and the caller vouches for `to`.
        let read = unsafe { self.read_buffer(Placement { queue, after }, buffer.handle(), 0, to) };
        self.bounces.push(Bounce {
            _memory: buffer,
            copy,
        });
        read
    }

    /// Reads SVM or USM with `memcpy`, which is that API's function for copying.
    unsafe fn copy(
        &mut self,
        placement: Placement,
        memcpy: Id,
        from: u64,
        to: Destination,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        let read = unsafe { placement.memcpy(memcpy, to.address, from as usize, to.length) };
        self.events.push(read?);
        Ok(())
    }
}

/// Returns the boxes that cover a range of an image: whole rows, or for a buffer image pixels.
fn image_boxes(shape: &ImageShape, range: Range<u64>) -> Vec<RowBox> {
    if shape.kind != ImageKind::D1Buffer {
        assert_eq!(shape.whole_rows(range.clone()), range);
        return shape.boxes(range);
    }
    let pixel = shape.pixel_size;
    assert!(range.start.is_multiple_of(pixel) && range.end.is_multiple_of(pixel));
    let first = range.start / pixel;
    let count = (range.end - range.start) / pixel;
    vec![RowBox {
        origin: [first as usize, 0, 0],
        region: [count as usize, 1, 1],
        bytes: range,
    }]
}

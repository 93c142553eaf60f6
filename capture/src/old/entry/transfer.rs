//! Reading device memory into host memory that stays put until the driver has finished with it.

use super::Handle;
use super::call::list;
use super::driver::{About, Error, Event, Owned, Result, State, check};
use super::table::{cl, clEnqueueMemcpyINTEL};
use crate::old::capture::snapshot::parked;
use clreplay_format::image::{ImageKind, ImageShape, Rows};
use opencl_sys::*;
use std::ops::Range;

/// Something that can be read, from its byte 0 on.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// `hidden`: the host may not read it, so it goes through a buffer of ours.
    Buffer {
        mem: Handle,
        hidden: bool,
    },
    Image {
        mem: Handle,
        hidden: bool,
        shape: ImageShape,
    },
    Svm {
        address: u64,
    },
    Usm {
        address: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Queue {
    pub handle: Handle,
    pub context: Handle,
    pub device: Handle,
}

enum Host {
    Heap(Vec<u8>),
    /// Discrete devices write to a mapped buffer several times faster than to the heap.
    Pinned {
        buffer: Owned,
        address: usize,
        size: usize,
        device: Handle,
    },
}

/// Host memory, and the reads into it that may still be under way.
pub struct Landing {
    host: Host,
    reads: Vec<Event>,
    /// Released only after the reads: a driver need not cope with a release while a user event is pending.
    detours: Vec<(Owned, Event)>,
}

impl Landing {
    pub fn heap(size: usize) -> Result<Landing> {
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size)
            .map_err(|_| Error("allocating host memory", CL_OUT_OF_HOST_MEMORY))?;
        bytes.resize(size, 0);
        Ok(Landing {
            host: Host::Heap(bytes),
            reads: Vec::new(),
            detours: Vec::new(),
        })
    }

    /// This blocks, so the queue must be idle. The result keeps the context alive.
    pub fn pinned(queue: Queue, size: usize) -> Result<Landing> {
        let buffer = buffer(queue, CL_MEM_ALLOC_HOST_PTR, size)?;
        let mut status = CL_SUCCESS;
        let (flags, error) = (CL_MAP_READ | CL_MAP_WRITE, super::call::out(&mut status));
        // SAFETY: the buffer is ours, and has `size` bytes.
        let address = unsafe {
            cl::clEnqueueMapBuffer(
                queue.handle,
                buffer.0,
                CL_TRUE,
                flags,
                0,
                size,
                0,
                0,
                0,
                error,
            )
        };
        check("clEnqueueMapBuffer", status)?;
        Ok(Landing {
            host: Host::Pinned {
                buffer,
                address,
                size,
                device: queue.device,
            },
            reads: Vec::new(),
            detours: Vec::new(),
        })
    }

    pub fn size(&self) -> usize {
        match &self.host {
            Host::Heap(bytes) => bytes.len(),
            Host::Pinned { size, .. } => *size,
        }
    }

    /// Starts to read `range` of `origin` to `at`. For an image the range is whole rows, or in a buffer image pixels.
    pub fn read(
        &mut self,
        queue: Queue,
        origin: &Origin,
        range: Range<u64>,
        at: usize,
        after: &[Handle],
    ) -> Result<()> {
        let length = (range.end - range.start) as usize;
        assert!(at + length <= self.size());
        let to = at
            + match &mut self.host {
                Host::Heap(bytes) => bytes.as_mut_ptr() as usize,
                Host::Pinned { address, .. } => *address,
            };
        let (q, start, count, wait) = (
            queue.handle,
            range.start as usize,
            after.len() as u32,
            list(after),
        );
        match *origin {
            Origin::Buffer { mem, hidden: false } => {
                self.read_buffer(q, mem, start, length, to, after)
            }
            Origin::Buffer { mem, hidden: true } => {
                self.detour(queue, length, to, "clEnqueueCopyBuffer", |ours, event| {
                    // SAFETY: the list outlives the call, and no host memory is involved.
                    unsafe {
                        cl::clEnqueueCopyBuffer(q, mem, ours, start, 0, length, count, wait, event)
                    }
                })
            }
            Origin::Image {
                mem,
                hidden,
                ref shape,
            } => {
                let boxes = if shape.kind == ImageKind::D1Buffer {
                    let pixel = shape.pixel_size as usize;
                    assert!(start.is_multiple_of(pixel) && length.is_multiple_of(pixel));
                    vec![Rows {
                        origin: [start / pixel, 0, 0],
                        region: [length / pixel, 1, 1],
                        bytes: range,
                    }]
                } else {
                    assert_eq!(shape.whole_rows(range.clone()), range);
                    shape.boxes(range)
                };
                boxes.iter().try_for_each(|rows| {
                    let (origin, region) = (list(&rows.origin), list(&rows.region));
                    let (to, length) = (
                        to + rows.bytes.start as usize - start,
                        (rows.bytes.end - rows.bytes.start) as usize,
                    );
                    if hidden {
                        return self.detour(
                            queue,
                            length,
                            to,
                            "clEnqueueCopyImageToBuffer",
                            |ours, event| {
                                // SAFETY: the arrays outlive the call, and no host memory is involved.
                                unsafe {
                                    cl::clEnqueueCopyImageToBuffer(
                                        q, mem, ours, origin, region, 0, count, wait, event,
                                    )
                                }
                            },
                        );
                    }
                    // SAFETY: the packed rows fit at `to`, which stays valid until the event ends; see `drop`.
                    self.start("clEnqueueReadImage", |event| unsafe {
                        cl::clEnqueueReadImage(
                            q, mem, CL_FALSE, origin, region, 0, 0, to, count, wait, event,
                        )
                    })
                })
            }
            // SAFETY: `to` has room, and stays valid until the event ends. The allocation's free waits for us.
            Origin::Svm { address } => self.start("clEnqueueSVMMemcpy", |event| unsafe {
                cl::clEnqueueSVMMemcpy(
                    q,
                    CL_FALSE,
                    to,
                    address as usize + start,
                    length,
                    count,
                    wait,
                    event,
                )
            }),
            Origin::Usm { address } => {
                let copy = extension(queue.device, c"clEnqueueMemcpyINTEL")?;
                let words = |event| {
                    [
                        q.0,
                        0,
                        to,
                        address as usize + start,
                        length,
                        after.len(),
                        wait,
                        event,
                    ]
                    .map(|w| w as u64)
                };
                // SAFETY: as for SVM, and `copy` is this platform's function.
                self.start("clEnqueueMemcpyINTEL", |event| unsafe {
                    clEnqueueMemcpyINTEL::invoke(copy, &words(event)) as i32
                })
            }
        }
    }

    fn start(&mut self, call: &'static str, enqueue: impl FnOnce(usize) -> i32) -> Result<()> {
        self.reads.push(Event::of(call, enqueue)?);
        Ok(())
    }

    fn read_buffer(
        &mut self,
        queue: Handle,
        mem: Handle,
        start: usize,
        length: usize,
        to: usize,
        after: &[Handle],
    ) -> Result<()> {
        // SAFETY: `to` has room, and stays valid until the event ends; see `drop`.
        self.start("clEnqueueReadBuffer", |event| unsafe {
            cl::clEnqueueReadBuffer(
                queue,
                mem,
                CL_FALSE,
                start,
                length,
                to,
                after.len() as u32,
                list(after),
                event,
            )
        })
    }

    fn detour(
        &mut self,
        queue: Queue,
        length: usize,
        to: usize,
        call: &'static str,
        copy: impl FnOnce(Handle, usize) -> i32,
    ) -> Result<()> {
        let ours = buffer(queue, CL_MEM_READ_WRITE, length)?;
        let copied = Event::of(call, |event| copy(ours.0, event))?;
        let read = self.read_buffer(queue.handle, ours.0, 0, length, to, &[copied.handle()]);
        self.detours.push((ours, copied));
        read
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.reads.iter().map(Event::handle)
    }

    pub fn is_busy(&self) -> bool {
        self.reads
            .iter()
            .rev()
            .any(|read| read.state() == State::Running)
    }

    /// Waits for the reads, which nothing may be holding up, and returns the memory.
    pub fn finish(&mut self) -> Result<&[u8]> {
        // A wait can block even on finished commands, where the application's own wait holds the driver's lock.
        if !self
            .reads
            .iter()
            .rev()
            .all(|read| read.state() == State::Complete)
        {
            Event::wait_for_all(&self.reads)?;
        }
        self.reads.clear();
        self.detours.clear();
        Ok(match &self.host {
            Host::Heap(bytes) => bytes,
            // SAFETY: the buffer stays mapped while we hold it, and no read is under way.
            Host::Pinned { address, size, .. } => unsafe {
                std::slice::from_raw_parts(*address as *const u8, *size)
            },
        })
    }
}

impl Drop for Landing {
    fn drop(&mut self) {
        if self.is_busy() {
            let detours = self.detours.drain(..).map(|(_, copy)| copy);
            self.reads
                .drain(..)
                .chain(detours)
                .for_each(|event| parked::keep(Handle::NULL, event));
            // The driver may yet write here.
            return std::mem::forget(std::mem::replace(&mut self.host, Host::Heap(Vec::new())));
        }
        let Host::Pinned {
            buffer,
            address,
            device,
            ..
        } = &self.host
        else {
            return;
        };
        // The application's queues may be gone or blocked by now.
        let queue = About::Mem(buffer.0)
            .handle(CL_MEM_CONTEXT)
            .and_then(|context| {
                // SAFETY: our buffer keeps the context alive.
                Owned::made(
                    "clCreateCommandQueue",
                    cl::clReleaseCommandQueue,
                    |status| unsafe { cl::clCreateCommandQueue(context, *device, 0, status) },
                )
            });
        if let Ok(queue) = queue {
            // SAFETY: the address is this buffer's mapping, and is not used again.
            unsafe {
                cl::clEnqueueUnmapMemObject(queue.0, buffer.0, *address, 0, 0, 0);
                cl::clFinish(queue.0);
            }
        }
    }
}

fn buffer(queue: Queue, flags: u64, size: usize) -> Result<Owned> {
    // SAFETY: no host pointer is passed.
    Owned::made("clCreateBuffer", cl::clReleaseMemObject, |status| unsafe {
        cl::clCreateBuffer(queue.context, flags, size, 0, status)
    })
}

/// The driver's own function, for the device's platform.
pub fn extension(device: Handle, name: &'static std::ffi::CStr) -> Result<usize> {
    let platform = About::Device(device).handle(CL_DEVICE_PLATFORM)?;
    // SAFETY: the name is a C string.
    match unsafe { cl::clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr() as usize) }
    {
        0 => Err(Error(
            name.to_str().unwrap_or_default(),
            CL_INVALID_OPERATION,
        )),
        function => Ok(function),
    }
}

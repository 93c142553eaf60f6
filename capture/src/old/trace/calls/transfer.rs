//! Reads and writes the whole of an argument's memory, and waits for it. Memory objects go through a buffer of ours,
//! since the host may be forbidden to touch them.

use crate::old::entry::Handle;
use crate::old::entry::call::list;
use crate::old::entry::driver::{About, Error, Owned, Result, check};
use crate::old::entry::table::{cl, clEnqueueMemcpyINTEL, clEnqueueSVMMemcpy};
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub enum Memory {
    Buffer {
        mem: Handle,
        size: u64,
    },
    Image {
        mem: Handle,
        region: [u64; 3],
        size: u64,
    },
    Addressed {
        address: u64,
        size: u64,
        is_usm: bool,
    },
}

/// Waits for all that a launch would wait for.
pub fn settle(queue: Handle, wait_list: &[Handle]) {
    // SAFETY: these are the application's queue and events, and the list outlives the call.
    unsafe {
        if !wait_list.is_empty() {
            cl::clWaitForEvents(wait_list.len() as u32, list(wait_list));
        }
        cl::clFinish(queue);
    }
}

impl Memory {
    /// `None` for a pipe.
    pub fn of(mem: Handle) -> Option<Memory> {
        let ask = |name| About::Image(mem).word(name).ok().map(|size| size.max(1));
        let region = match About::Mem(mem).uint(CL_MEM_TYPE).ok()? {
            CL_MEM_OBJECT_BUFFER => {
                return Some(Memory::Buffer {
                    mem,
                    size: About::Mem(mem).word(CL_MEM_SIZE).ok()?,
                });
            }
            CL_MEM_OBJECT_PIPE => return None,
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [ask(CL_IMAGE_WIDTH)?, ask(CL_IMAGE_ARRAY_SIZE)?, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [
                ask(CL_IMAGE_WIDTH)?,
                ask(CL_IMAGE_HEIGHT)?,
                ask(CL_IMAGE_ARRAY_SIZE)?,
            ],
            _ => [
                ask(CL_IMAGE_WIDTH)?,
                ask(CL_IMAGE_HEIGHT)?,
                ask(CL_IMAGE_DEPTH)?,
            ],
        };
        Some(Memory::Image {
            mem,
            region,
            size: ask(CL_IMAGE_ELEMENT_SIZE)? * region.iter().product::<u64>(),
        })
    }

    pub fn size(&self) -> u64 {
        let (Memory::Buffer { size, .. }
        | Memory::Image { size, .. }
        | Memory::Addressed { size, .. }) = *self;
        size
    }

    pub fn read(&self, queue: Handle) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(self.size() as usize)
            .map_err(|_| Error("malloc", CL_OUT_OF_HOST_MEMORY))?;
        bytes.resize(self.size() as usize, 0);
        // SAFETY: there is room for the whole memory.
        unsafe { self.transfer(queue, bytes.as_mut_ptr() as usize, false) }.map(|()| bytes)
    }

    pub fn write(&self, queue: Handle, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len() as u64, self.size());
        // SAFETY: there are as many bytes as the memory has, and they are only read.
        unsafe { self.transfer(queue, bytes.as_ptr() as usize, true) }
    }

    /// # Safety
    /// `host` points to `self.size()` bytes, which may be written unless they go `to_device`.
    unsafe fn transfer(&self, queue: Handle, host: usize, to_device: bool) -> Result<()> {
        let (size, origin) = (self.size() as usize, [0u64; 3]);
        if let Memory::Addressed {
            address, is_usm, ..
        } = *self
        {
            let usm = Some(&clEnqueueMemcpyINTEL::ENTRY)
                .filter(|entry| is_usm && entry.next[0].load(Relaxed) != 0);
            let entry = usm.unwrap_or(&clEnqueueSVMMemcpy::ENTRY);
            let (to, from) = if to_device {
                (address, host as u64)
            } else {
                (host as u64, address)
            };
            let words = [queue.word(), CL_TRUE.into(), to, from, size as u64, 0, 0, 0];
            return match entry.next[0].load(Relaxed) {
                0 => Err(Error(entry.name, CL_INVALID_OPERATION)),
                // SAFETY: both functions take these arguments, and block.
                function => check(entry.name, unsafe { (entry.invoke)(function, &words) }
                    as i32),
            };
        }
        let context = About::Queue(queue).handle(CL_QUEUE_CONTEXT)?;
        let (flags, contents) = if to_device {
            (CL_MEM_COPY_HOST_PTR, host)
        } else {
            (0, 0)
        };
        // SAFETY: `host` is as the caller promises, and the origin and region outlive the calls.
        unsafe {
            let create = |status| cl::clCreateBuffer(context, flags, size, contents, status);
            let staging = Owned::made("clCreateBuffer", cl::clReleaseMemObject, create)?;
            let (ours, origin) = (staging.handle(), list(&origin));
            let copied = match (self, to_device) {
                (&Memory::Buffer { mem, .. }, true) => {
                    cl::clEnqueueCopyBuffer(queue, ours, mem, 0, 0, size, 0, 0, 0)
                }
                (&Memory::Buffer { mem, .. }, false) => {
                    cl::clEnqueueCopyBuffer(queue, mem, ours, 0, 0, size, 0, 0, 0)
                }
                (Memory::Image { mem, region, .. }, true) => cl::clEnqueueCopyBufferToImage(
                    queue,
                    ours,
                    *mem,
                    0,
                    origin,
                    list(region),
                    0,
                    0,
                    0,
                ),
                (Memory::Image { mem, region, .. }, false) => cl::clEnqueueCopyImageToBuffer(
                    queue,
                    *mem,
                    ours,
                    origin,
                    list(region),
                    0,
                    0,
                    0,
                    0,
                ),
                (Memory::Addressed { .. }, _) => CL_SUCCESS,
            };
            check("a copy", copied)?;
            check("clFinish", cl::clFinish(queue))?;
            if to_device {
                return Ok(());
            }
            check(
                "clEnqueueReadBuffer",
                cl::clEnqueueReadBuffer(queue, ours, CL_TRUE, 0, size, host, 0, 0, 0),
            )
        }
    }
}

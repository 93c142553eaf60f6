//! Memory that is known by its address and is no `cl_mem`: OpenCL's shared virtual memory (SVM),
//! and Intel's unified shared memory (USM).
//!
//! The `SvmVec` of `opencl3` chooses its own flags and borrows its context, so it is not used.

use super::loader::{self, check};
use super::session::Session;
use crate::worker::failure::{Call, ClError};
use opencl_sys::{
    clDeviceMemAllocINTEL_fn, clEnqueueMemcpyINTEL_fn, clHostMemAllocINTEL_fn,
    clMemBlockingFreeINTEL_fn,
};
use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use opencl3::memory::{
    CL_MEM_READ_WRITE, CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER, cl_svm_mem_flags,
    svm_alloc, svm_free,
};
use opencl3::types::CL_BLOCKING;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The flags of the three kinds of SVM.
pub(super) const COARSE_GRAIN: cl_svm_mem_flags = CL_MEM_READ_WRITE;
pub(super) const FINE_GRAIN: cl_svm_mem_flags = COARSE_GRAIN | CL_MEM_SVM_FINE_GRAIN_BUFFER;
pub(super) const WITH_ATOMICS: cl_svm_mem_flags = FINE_GRAIN | CL_MEM_SVM_ATOMICS;

/// The alignment that leaves the choice to the driver.
const DEFAULT_ALIGNMENT: u32 = 0;
/// The error code for an allocation that fails without giving one.
const NO_MEMORY: i32 = CL_MEM_OBJECT_ALLOCATION_FAILURE;

/// The two sets of functions that allocate, copy and free shared memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Svm,
    Usm,
}

/// An allocation, which is freed when it is dropped.
struct Allocation {
    session: Arc<Session>,
    family: Family,
    address: u64,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let context = self.session.context.get();
        let pointer = self.address as *mut c_void;
        match self.family {
            Family::Svm => {
                // SAFETY: the allocation is ours, and every command that used it has ended.
                let _ = unsafe { svm_free(context, pointer) };
            }
            // SAFETY: this is the function's type, and the allocation is ours.
            Family::Usm => unsafe {
                let free: clMemBlockingFreeINTEL_fn =
                    self.session.extension(c"clMemBlockingFreeINTEL");
                if let Some(free) = free {
                    free(context, pointer);
                }
            },
        }
    }
}

/// A range of an allocation of shared memory, which it keeps alive.
#[derive(Clone)]
pub(in crate::worker) struct SharedMemory {
    allocation: Arc<Allocation>,
    address: u64,
    size: u64,
}

impl SharedMemory {
    pub(super) fn svm(
        session: &Arc<Session>,
        size: u64,
        flags: cl_svm_mem_flags,
    ) -> Result<SharedMemory, ClError> {
        // SAFETY: the call takes no pointer but the context, and its result is a new allocation.
        unsafe {
            let pointer = svm_alloc(
                session.context.get(),
                flags,
                size as usize,
                DEFAULT_ALIGNMENT,
            );
            SharedMemory::adopt(session, Family::Svm, pointer.ok(), size, NO_MEMORY)
        }
    }

    pub(super) fn usm_host(session: &Arc<Session>, size: u64) -> Result<SharedMemory, ClError> {
        let context = session.context.get();
        let mut code = NO_MEMORY;
        // SAFETY: this is the function's type, and its result is a new allocation.
        unsafe {
            let allocate: clHostMemAllocINTEL_fn = session.extension(c"clHostMemAllocINTEL");
            let pointer = allocate.map(|allocate| {
                allocate(context, null(), size as usize, DEFAULT_ALIGNMENT, &mut code)
            });
            SharedMemory::adopt(session, Family::Usm, pointer, size, code)
        }
    }

    pub(super) fn usm_device(session: &Arc<Session>, size: u64) -> Result<SharedMemory, ClError> {
        // SAFETY: the function has the type that is asked for.
        unsafe { SharedMemory::usm_on_device(session, size, c"clDeviceMemAllocINTEL") }
    }

    pub(super) fn usm_shared(session: &Arc<Session>, size: u64) -> Result<SharedMemory, ClError> {
        // SAFETY: the function has the type that is asked for.
        unsafe { SharedMemory::usm_on_device(session, size, c"clSharedMemAllocINTEL") }
    }

    /// # Safety
    ///
    /// `function` must name an allocator of USM with the type of `clDeviceMemAllocINTEL`.
    unsafe fn usm_on_device(
        session: &Arc<Session>,
        size: u64,
        function: &CStr,
    ) -> Result<SharedMemory, ClError> {
        let context = session.context.get();
        let device = session.device.id();
        let mut code = NO_MEMORY;
        // SAFETY: the caller vouches for the function, whose result is a new allocation.
        unsafe {
            let allocate: clDeviceMemAllocINTEL_fn = session.extension(function);
            let pointer = allocate.map(|allocate| {
                allocate(
                    context,
                    device,
                    null(),
                    size as usize,
                    DEFAULT_ALIGNMENT,
                    &mut code,
                )
            });
            SharedMemory::adopt(session, Family::Usm, pointer, size, code)
        }
    }

    /// Takes over what an allocator has returned, or fails with `code` if that is nothing.
    ///
    /// # Safety
    ///
    /// A `pointer` that is not NULL must be a new allocation of `size` bytes, of this family.
    unsafe fn adopt(
        session: &Arc<Session>,
        family: Family,
        pointer: Option<*mut c_void>,
        size: u64,
        code: i32,
    ) -> Result<SharedMemory, ClError> {
        let Some(pointer) = pointer.filter(|pointer| !pointer.is_null()) else {
            return Err(Call::AllocateShared.failed_with(code));
        };
        let address = pointer as u64;
        let allocation = Allocation {
            session: session.clone(),
            family,
            address,
        };
        Ok(SharedMemory {
            allocation: Arc::new(allocation),
            address,
            size,
        })
    }

    pub(super) fn session(&self) -> &Arc<Session> {
        &self.allocation.session
    }

    pub(super) fn family(&self) -> Family {
        self.allocation.family
    }

    pub(super) fn address(&self) -> u64 {
        self.address
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// Returns the address at `offset`, as the driver takes it. The host must not read through it.
    pub(super) fn pointer(&self, offset: u64) -> *mut c_void {
        self.address.wrapping_add(offset) as *mut c_void
    }

    /// Returns a part of the range, if it lies within it.
    pub(super) fn part(&self, offset: u64, size: u64) -> Option<SharedMemory> {
        self.contains(offset, size).then(|| SharedMemory {
            allocation: self.allocation.clone(),
            address: self.address + offset,
            size,
        })
    }

    fn contains(&self, offset: u64, size: u64) -> bool {
        offset.checked_add(size).is_some_and(|end| end <= self.size)
    }

    pub(super) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), ClError> {
        assert!(
            self.contains(offset, bytes.len() as u64),
            "the copy ends outside the memory"
        );
        // SAFETY: both ranges have that length.
        unsafe { self.copy(self.pointer(offset), bytes.as_ptr().cast(), bytes.len()) }
    }

    pub(super) fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError> {
        assert!(
            self.contains(offset, bytes.len() as u64),
            "the copy ends outside the memory"
        );
        // SAFETY: both ranges have that length.
        unsafe { self.copy(bytes.as_mut_ptr().cast(), self.pointer(offset), bytes.len()) }
    }

    /// Has the driver copy bytes, and waits for it. The call of `opencl3` would make an event.
    ///
    /// # Safety
    ///
    /// Each pointer must lead to `length` bytes, of the host's memory or of this allocation.
    unsafe fn copy(
        &self,
        to: *mut c_void,
        from: *const c_void,
        length: usize,
    ) -> Result<(), ClError> {
        let session = self.session();
        let queue = session.queue.get();
        match self.family() {
            // SAFETY: the caller vouches for the ranges, and the call blocks.
            Family::Svm => unsafe {
                let status = loader::functions().clEnqueueSVMMemcpy(
                    queue,
                    CL_BLOCKING,
                    to,
                    from,
                    length,
                    0,
                    null(),
                    null_mut(),
                );
                check(Call::EnqueueSvmMemcpy, status)
            },
            // SAFETY: as for SVM, and this is the function's type.
            Family::Usm => unsafe {
                let copy: clEnqueueMemcpyINTEL_fn = session.extension(c"clEnqueueMemcpyINTEL");
                let status = copy
                    .map(|copy| copy(queue, CL_BLOCKING, to, from, length, 0, null(), null_mut()));
                check(Call::EnqueueMemcpyIntel, status)
            },
        }
    }
}

//! Kernels of our own, most of which are made from the application's programs.

use super::error::{Result, check, is_shortage};
use super::event::Event;
use super::info::related;
use super::owned::Owned;
use crate::api::{
    DeviceRef, EventRef, Handle, Id, KernelRef, ProgramRef, QueueRef, address_of, driver, object,
};
use clreplay_format::launch::Work;
use clreplay_format::memory::AddressApi;
use opencl_sys::CL_KERNEL_PROGRAM;
use std::ffi::CString;

/// A kernel that the application never sees.
///
/// One of the application's programs cannot be built again while it has such a kernel, so that must
/// be dropped soon.
pub struct PrivateKernel(Owned<object::Kernel>);

impl<'a> KernelRef<'a> {
    pub fn program(self) -> Result<ProgramRef<'a>> {
        // SAFETY: a kernel keeps its program alive.
        unsafe { related(self, CL_KERNEL_PROGRAM) }
    }
}

impl ProgramRef<'_> {
    /// Makes a kernel of ours of one of the program's functions.
    pub fn private_kernel(self, name: &str) -> Result<PrivateKernel> {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the program is alive, and the name outlives the call.
        let kernel = unsafe {
            Owned::create("clCreateKernel", |status| {
                driver::clCreateKernel(self.handle(), name.as_ptr() as usize, status)
            })
        };
        kernel.map(PrivateKernel)
    }
}

impl PrivateKernel {
    pub fn as_ref(&self) -> KernelRef<'_> {
        self.0.as_ref()
    }

    /// Returns whether a parameter accepts a NULL value of a handle's size, which among those that
    /// accept a buffer only a pointer does. `None` if the driver is short of resources.
    ///
    /// It is not for an image's parameter, where some drivers crash.
    pub fn takes_null(&self, index: u32) -> Option<bool> {
        match self.set_empty(index, size_of::<Handle>()) {
            Ok(()) => Some(true),
            Err(error) if is_shortage(error.status) => None,
            Err(_) => Some(false),
        }
    }

    /// Sets an argument to a size with a NULL value.
    pub fn set_empty(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: a NULL value is not read.
        let status = unsafe { driver::clSetKernelArg(self.0.handle(), index, size, 0) };
        check("clSetKernelArg", status)
    }

    /// # Safety
    /// If the parameter takes an object, the bytes are the handle of a live one.
    pub unsafe fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<()> {
        let kernel = self.0.handle();
        // SAFETY: as the caller promises.
        let status =
            unsafe { driver::clSetKernelArg(kernel, index, bytes.len(), address_of(bytes)) };
        check("clSetKernelArg", status)
    }

    /// Sets an argument to an address, with the function of the API that the address belongs to.
    pub fn set_pointer(
        &self,
        index: u32,
        address: u64,
        api: AddressApi,
        device: DeviceRef,
    ) -> Result<()> {
        let setter = match api {
            AddressApi::DeviceAddress => Id::clSetKernelArgDevicePointerEXT,
            AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared => {
                Id::clSetKernelArgMemPointerINTEL
            }
            _ => Id::clSetKernelArgSVMPointer,
        };
        let words = [self.0.handle().word(), index.into(), address];
        let function = device.function(setter)?;
        // SAFETY: all three take these arguments, and none reads at the address.
        let status = unsafe { setter.entry().invoke(function, &words) };
        check(setter.entry().name, status as i32)
    }

    /// # Safety
    /// The value suits the name, as `clSetKernelExecInfo` requires.
    pub unsafe fn set_exec_info(&self, name: u32, value: &[u8]) -> Result<()> {
        let kernel = self.0.handle();
        // SAFETY: as the caller promises.
        let status =
            unsafe { driver::clSetKernelExecInfo(kernel, name, value.len(), address_of(value)) };
        check("clSetKernelExecInfo", status)
    }

    /// Launches the kernel.
    ///
    /// # Safety
    /// The launch is sound, or the application has asked for this very one. All of `work`'s lists
    /// have one length.
    pub unsafe fn enqueue(
        &self,
        queue: QueueRef,
        work: &Work,
        after: &[EventRef],
    ) -> Result<Event> {
        let offset = work.offset.as_deref().unwrap_or_default();
        let local = work.local.as_deref().unwrap_or_default();
        // SAFETY: as the caller promises, and the lists outlive the call.
        unsafe {
            Event::of_command("clEnqueueNDRangeKernel", |event| {
                driver::clEnqueueNDRangeKernel(
                    queue.handle(),
                    self.0.handle(),
                    work.global.len() as u32,
                    address_of(offset),
                    address_of(&work.global),
                    address_of(local),
                    after.len() as u32,
                    address_of(after),
                    event,
                )
            })
        }
    }
}

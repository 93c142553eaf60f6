//! A context and a queue on one device. Every other object holds a reference to its session.

use super::loader::{self, error_of};
use crate::worker::api_version::ApiVersion;
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{Call, ClError};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use std::ffi::CStr;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A context with one device, and an in-order queue that times its commands.
pub(super) struct Session {
    pub info: DeviceInfo,
    pub device: Device,
    pub queue: CommandQueue,
    pub context: Context,
    /// It keeps copies and kernels, which share it, from changing bytes that the host has borrowed.
    writers: RwLock<()>,
}

impl Session {
    pub(super) fn open(device: Device, info: DeviceInfo) -> Result<Session, ClError> {
        let context = Context::from_device(&device).map_err(error_of(Call::CreateContext))?;
        #[allow(
            deprecated,
            reason = "OpenCL 1.2 has no other call, and later versions keep it"
        )]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .map_err(error_of(Call::CreateCommandQueue))?;
        Ok(Session {
            info,
            device,
            queue,
            context,
            writers: RwLock::default(),
        })
    }

    /// Returns the guard to hold while a command may change the device's memory.
    pub(super) fn begin_writing(&self) -> RwLockReadGuard<'_, ()> {
        self.writers.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns a guard during whose life no command changes the device's memory.
    pub(super) fn hold_writes_back(&self) -> RwLockWriteGuard<'_, ()> {
        self.writers.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the function of an extension, if the device's platform has it.
    ///
    /// `opencl3` looks for such functions among the loader's symbols, where they are not.
    ///
    /// # Safety
    ///
    /// `F` must be the type of a pointer to the function called `name`. The `_fn` types of
    /// `opencl-sys` are `Option`s of such pointers, and so fit the result.
    pub(super) unsafe fn extension<F: Copy>(&self, name: &CStr) -> Option<F> {
        // The look-up came with OpenCL 1.2, as did every extension that we use.
        if self.info.is_older_than(ApiVersion::V1_2) {
            return None;
        }
        let platform = self.device.platform().ok()?;
        // SAFETY: the platform is the device's own, and the name ends in a NUL.
        let address = unsafe {
            loader::functions().clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?
        };
        if address.is_null() {
            return None;
        }
        // SAFETY: the address is that of the function, whose type the caller vouches for.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }
}

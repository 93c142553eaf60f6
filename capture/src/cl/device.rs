//! Questions about a device, and finding its platform's functions.

use super::error::{Error, Result};
use super::info::{Info, related};
use super::version::Version;
use crate::api::{DeviceRef, Handle, Id, PlatformRef, driver};
use clreplay_format::launch::{Capabilities, Device};
use opencl_sys::*;
use std::ffi::CString;

/// An item of the answer to `CL_DEVICE_EXTENSIONS_WITH_VERSION` is a version and then a name.
const NAME_VERSION_BYTES: usize = size_of::<cl_name_version>();

impl<'a> DeviceRef<'a> {
    pub fn platform(self) -> Result<PlatformRef<'a>> {
        // SAFETY: platforms last for ever.
        unsafe { related(self, CL_DEVICE_PLATFORM) }
    }

    /// Returns this device's handle, then that of the device that it is a part of, and so on.
    pub fn lineage(self) -> Vec<Handle> {
        let devices = std::iter::successors(Some(self), |&device| device.parent());
        devices.map(DeviceRef::handle).collect()
    }

    fn parent(self) -> Option<DeviceRef<'a>> {
        // SAFETY: a sub-device keeps its parent alive.
        let parent: DeviceRef = unsafe { related(self, CL_DEVICE_PARENT_DEVICE) }.ok()?;
        (parent.handle() != Handle::NULL).then_some(parent)
    }

    /// Returns what a bundle records of the device.
    pub fn describe(self) -> Result<Device> {
        Ok(Device {
            name: self.text(CL_DEVICE_NAME)?.trim().into(),
            platform: self.platform()?.text(CL_PLATFORM_NAME)?,
            driver: self.text(CL_DRIVER_VERSION)?,
            version: self.text(CL_DEVICE_VERSION)?.trim().into(),
            address_bits: self.uint(CL_DEVICE_ADDRESS_BITS)?,
            big_endian: self.uint(CL_DEVICE_ENDIAN_LITTLE)? == CL_FALSE,
        })
    }

    /// Returns what the device offers to kernels.
    pub fn capabilities(self) -> Capabilities {
        Capabilities::query(|name| self.bytes(name).ok())
    }

    /// Returns the `cl_version` of one of the device's extensions, if the driver tells it.
    pub fn extension_version(self, extension: &str) -> Option<u32> {
        let list = self.bytes(CL_DEVICE_EXTENSIONS_WITH_VERSION).ok()?;
        list.chunks_exact(NAME_VERSION_BYTES).find_map(|item| {
            let (version, name) = item.split_first_chunk()?;
            let name = name.split(|&byte| byte == 0).next()?;
            (name == extension.as_bytes()).then(|| u32::from_ne_bytes(*version))
        })
    }

    /// Returns the address of an entry point's function. An extension's is that of the device's
    /// platform, since each platform has its own.
    pub fn function(self, id: Id) -> Result<usize> {
        let entry = id.entry();
        // A platform that has a function under an extension's name may lack the core one.
        let by_alias = id.alias().and_then(|alias| self.extension_function(alias));
        let function = by_alias.or_else(|| match entry.slot {
            Some(_) => entry.routes.first(),
            None => self.extension_function(entry.name),
        });
        function.ok_or(Error {
            call: entry.name,
            status: CL_INVALID_OPERATION,
        })
    }

    fn extension_function(self, name: &str) -> Option<usize> {
        let platform = self.platform().ok()?.handle();
        let name = CString::new(name).ok()?;
        let name = name.as_ptr() as usize;
        // SAFETY: the name is a C string that outlives the call.
        let function = unsafe {
            if self.version() >= Version::V1_2 {
                driver::clGetExtensionFunctionAddressForPlatform(platform, name)
            } else {
                driver::clGetExtensionFunctionAddress(name)
            }
        };
        (function != 0).then_some(function)
    }
}

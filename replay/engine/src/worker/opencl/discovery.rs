//! Finds this machine's devices, and asks each what it can do.

use super::loader;
use super::open_device::OpenDevice;
use super::session::Session;
use crate::worker::device::Driver;
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use crate::worker::device_list::NoDevice;
use crate::worker::failure::ClError;
use clreplay_format::launch;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::{Platform, get_platforms};

/// The devices of every driver that the loader finds.
pub(in crate::worker) struct OpenCl(Vec<FoundDevice>);

struct FoundDevice {
    handle: Device,
    info: DeviceInfo,
}

impl OpenCl {
    /// Loads the drivers. It fails unless there is at least one device.
    pub(in crate::worker) fn load() -> Result<OpenCl, NoDevice> {
        if !loader::is_installed() {
            return Err(NoDevice::NoLoader);
        }
        let platforms = get_platforms().unwrap_or_default();
        let devices: Vec<_> = platforms.iter().flat_map(devices_of).collect();
        if devices.is_empty() {
            return Err(NoDevice::NoneFound);
        }
        Ok(OpenCl(devices))
    }
}

impl Driver for OpenCl {
    type Device = OpenDevice;

    fn devices(&self) -> Vec<DeviceInfo> {
        self.0.iter().map(|device| device.info.clone()).collect()
    }

    fn open(&self, index: usize) -> Result<OpenDevice, ClError> {
        let found = &self.0[index];
        Session::open(found.handle, found.info.clone()).map(OpenDevice::new)
    }
}

/// Returns a platform's devices. One that cannot describe itself is left out, so that a broken
/// driver does not hide the others.
fn devices_of(platform: &Platform) -> Vec<FoundDevice> {
    let platform_name = platform.name().unwrap_or_default();
    let mut devices = Vec::new();
    for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
        let handle = Device::new(id);
        if let Ok(info) = describe(&handle, &platform_name) {
            devices.push(FoundDevice { handle, info });
        }
    }
    devices
}

fn describe(device: &Device, platform: &str) -> opencl3::Result<DeviceInfo> {
    let identity = identify(device, platform)?;
    let max_work_items = device.max_work_item_sizes()?.into_iter();
    let alignment_bytes = device.mem_base_addr_align()? / u8::BITS;
    let extensions = device.extensions()?;
    let capabilities = launch::Capabilities::query(|name| device.get_data(name).ok());
    Ok(DeviceInfo {
        kind: kind_of(device, &identity)?,
        device: identity,
        memory: device.global_mem_size()?,
        max_allocation: device.max_mem_alloc_size()?,
        local_memory: device.local_mem_size()?,
        max_work_group: device.max_work_group_size()? as u64,
        max_work_items: max_work_items.map(|size| size as u64).collect(),
        sub_buffer_alignment: alignment_bytes.max(1).into(),
        images: device.image_support()?,
        // OpenCL 1.2 does not know these three questions.
        svm: device.svm_capabilities().unwrap_or(0),
        spirv: device
            .il_version()
            .is_ok_and(|versions| versions.contains("SPIR-V")),
        program_scope_variables: device.max_global_variable_size().is_ok_and(|size| size > 0),
        extensions: extensions.split_whitespace().map(String::from).collect(),
        capabilities: capabilities.into(),
    })
}

/// Returns the device as a capture would record it, so that the two can be compared.
fn identify(device: &Device, platform: &str) -> opencl3::Result<launch::Device> {
    Ok(launch::Device {
        name: device.name()?.trim().into(),
        platform: platform.into(),
        driver: device.driver_version()?,
        version: device.version()?.trim().into(),
        address_bits: device.address_bits()?,
        big_endian: !device.endian_little()?,
    })
}

fn kind_of(device: &Device, identity: &launch::Device) -> opencl3::Result<DeviceKind> {
    let types = device.dev_type()?;
    let kind = if identity.is_simulator() {
        DeviceKind::Simulator
    } else if types & CL_DEVICE_TYPE_GPU != 0 {
        DeviceKind::Gpu
    } else if types & CL_DEVICE_TYPE_CPU != 0 {
        DeviceKind::Cpu
    } else {
        DeviceKind::Accelerator
    };
    Ok(kind)
}

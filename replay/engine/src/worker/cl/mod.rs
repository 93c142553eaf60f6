//! The border with OpenCL, through `opencl3`. Where that crate gets a call wrong, or lacks it, the loader's function
//! is called directly.
//!
//! A kernel runs natively on a CPU device and can do anything to this process. That is why it is a worker.

mod kernel;
mod memory;
mod program;

pub use kernel::Kernel;
pub use memory::{Memory, Sampler};
pub use program::Built;

use super::protocol::{DeviceInfo, DeviceKind, Failure};
use crate::verdict::Verdict;
use clreplay_format::launch::{self, Work};
use opencl_sys::*;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use std::ffi::CStr;
use std::time::Duration;

#[derive(Debug)]
pub struct Error {
    pub call: &'static str,
    pub code: i32,
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn status_name(code: i32) -> String {
    Some(cl3::error_codes::error_text(code))
        .filter(|name| name.starts_with("CL_"))
        .map_or(format!("error {code}"), String::from)
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} failed with {}", self.call, status_name(self.code))
    }
}

impl Error {
    pub fn unsupported(&self, what: &str) -> Failure {
        Failure::new(Verdict::Unsupported, format!("{what}: {self}"))
    }
}

/// Names the call in an error of `opencl3` or `cl3`.
fn during<E: Into<ClError>>(call: &'static str) -> impl Fn(E) -> Error {
    move |error| Error {
        call,
        code: error.into().0,
    }
}

/// Takes a status, or `None` where the loader or the platform lacks the function.
fn check(call: &'static str, status: Option<i32>) -> Result<()> {
    match status.unwrap_or(CL_INVALID_OPERATION) {
        CL_SUCCESS => Ok(()),
        code => Err(Error { call, code }),
    }
}

fn loader() -> &'static cl3::OpenClRuntime {
    cl3::load_library()
        .as_ref()
        .expect("devices were found through it")
}

/// Drivers print a kernel's output through C's buffers.
pub fn flush_printf() {
    unsafe extern "C" {
        fn fflush(stream: *mut std::ffi::c_void) -> i32;
    }
    // SAFETY: NULL means every stream.
    unsafe { fflush(std::ptr::null_mut()) };
}

pub struct Device {
    handle: opencl3::device::Device,
    pub info: DeviceInfo,
}

const INSTALL: &str = "install your GPU's OpenCL driver, or PoCL for the CPU (Debian and Ubuntu: apt install pocl-opencl-icd)";

pub fn devices() -> std::result::Result<Vec<Device>, String> {
    if cl3::load_library().is_err() {
        return Err(format!(
            "there is no OpenCL loader (libOpenCL.so.1); {INSTALL}"
        ));
    }
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let of_platform = |platform: &opencl3::platform::Platform| {
        let handles = platform
            .get_devices(CL_DEVICE_TYPE_ALL)
            .unwrap_or_default()
            .into_iter()
            .map(opencl3::device::Device::new);
        let name = platform.name().unwrap_or_default();
        handles.filter_map(move |handle| {
            Some(Device {
                info: describe(&handle, &name).ok()?,
                handle,
            })
        })
    };
    let devices: Vec<_> = platforms.iter().flat_map(of_platform).collect();
    if devices.is_empty() {
        Err(format!("there is no OpenCL device; {INSTALL}"))
    } else {
        Ok(devices)
    }
}

fn describe(device: &opencl3::device::Device, platform: &str) -> opencl3::Result<DeviceInfo> {
    let extensions: Vec<String> = device
        .extensions()?
        .split_whitespace()
        .map(String::from)
        .collect();
    Ok(DeviceInfo {
        device: launch::Device {
            name: device.name()?.trim().into(),
            platform: platform.into(),
            driver: device.driver_version()?,
            version: device.version()?.trim().into(),
            address_bits: device.address_bits()?,
            big_endian: !device.endian_little()?,
        },
        kind: match device.dev_type()? {
            _ if platform == "Oclgrind" => DeviceKind::Simulator,
            kind if kind & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            kind if kind & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Accelerator,
        },
        memory: device.global_mem_size()?,
        max_allocation: device.max_mem_alloc_size()?,
        local_memory: device.local_mem_size()?,
        max_work_group: device.max_work_group_size()? as u64,
        max_work_items: device
            .max_work_item_sizes()?
            .into_iter()
            .map(|size| size as u64)
            .collect(),
        sub_buffer_alignment: (u64::from(device.mem_base_addr_align()?) / 8).max(1),
        images: device.image_support()?,
        svm: device.svm_capabilities().unwrap_or(0),
        spirv: device
            .il_version()
            .is_ok_and(|versions| versions.contains("SPIR-V")),
        program_scope_variables: device.max_global_variable_size().is_ok_and(|size| size > 0),
        extensions,
    })
}

/// A context and a queue on one device.
pub struct Session {
    pub info: DeviceInfo,
    device: opencl3::device::Device,
    queue: CommandQueue,
    context: Context,
}

// SAFETY: the OpenCL calls made through a shared session are thread-safe by the specification.
unsafe impl Sync for Session {}

impl Session {
    pub fn open(device: &Device) -> Result<Session> {
        let context = Context::from_device(&device.handle).map_err(during("clCreateContext"))?;
        #[allow(deprecated, reason = "every driver has this call")]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .map_err(during("clCreateCommandQueue"))?;
        Ok(Session {
            info: device.info.clone(),
            device: device.handle,
            queue,
            context,
        })
    }

    pub fn is_thread_safe(&self) -> bool {
        self.info.kind != DeviceKind::Simulator
    }

    /// An extension's function, as one of the `_fn` types of `opencl-sys`.
    ///
    /// # Safety
    /// `F` is the type of the function called `name`.
    unsafe fn extension<F>(&self, name: &CStr) -> Option<F> {
        let address = loader().clGetExtensionFunctionAddressForPlatform(
            self.device.platform().ok()?,
            name.as_ptr(),
        )?;
        // SAFETY: as the caller promises.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }

    /// Runs the kernel to its end, and returns its time on the device.
    pub fn launch(&self, kernel: &Kernel, work: &Work) -> Result<Option<Duration>> {
        // Drivers before OpenCL 2.1 refuse what later ones take as nothing to do.
        if work.global.contains(&0) {
            return Ok(None);
        }
        let dimensions = work.global.len();
        let sizes = |sizes: Option<&Vec<u64>>| {
            assert!(sizes.is_none_or(|sizes| sizes.len() == dimensions));
            sizes.map_or(std::ptr::null(), |sizes| sizes.as_ptr().cast::<usize>())
        };
        let (offset, global, local) = (
            sizes(work.offset.as_ref()),
            sizes(Some(&work.global)),
            sizes(work.local.as_ref()),
        );
        // SAFETY: each array has `dimensions` sizes. What the kernel does is contained by the worker process.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.handle(),
                dimensions as u32,
                offset,
                global,
                local,
                &[],
            )
        };
        let event = event.map_err(during("clEnqueueNDRangeKernel"))?;
        let waited = event.wait().and_then(|()| self.queue.finish());
        check(
            "the kernel",
            event
                .command_execution_status()
                .ok()
                .map(|status| status.0.min(0))
                .or(Some(0)),
        )?;
        waited.map_err(during("clWaitForEvents"))?;
        let times = event
            .profiling_command_start()
            .ok()
            .zip(event.profiling_command_end().ok());
        Ok(times
            .and_then(|(start, end)| end.checked_sub(start))
            .map(Duration::from_nanos))
    }
}

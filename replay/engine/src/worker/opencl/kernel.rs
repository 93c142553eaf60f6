//! The [`Kernel`] trait, on a real driver: setting a kernel's arguments, and launching it.

use super::loader::{c_string, check, error_of};
use super::memory::ClMemory;
use super::program::ClProgram;
use super::session::Session;
use super::shared::{Family, SharedMemory};
use crate::worker::api_version::ApiVersion;
use crate::worker::device::{Argument, Kernel, LaunchError, Memory};
use crate::worker::device_info::DeviceKind;
use crate::worker::failure::{Call, ClError};
use clreplay_format::launch::Work;
use clreplay_format::signature::{Parameter, Signature, Space};
use opencl_sys::{
    CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, clSetKernelArgDevicePointerEXT_fn,
    clSetKernelArgMemPointerINTEL_fn,
};
use opencl3::error_codes::CL_INVALID_ARG_VALUE;
use opencl3::event::Event;
use opencl3::kernel::{
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_EXEC_INFO_SVM_PTRS, create_kernel, set_kernel_arg, set_kernel_exec_info,
};
use opencl3::memory::Sampler;
use opencl3::types::{CL_TRUE, cl_kernel_exec_info, cl_mem};
use std::ptr::null;
use std::sync::Arc;
use std::time::Duration;

/// The switches that let a kernel follow pointers into each of the three kinds of USM.
const INDIRECT_USM_SWITCHES: [cl_kernel_exec_info; 3] = [
    CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
];

/// A kernel object, with what its arguments refer to. OpenCL itself keeps none of that alive.
pub(in crate::worker) struct ClKernel {
    kernel: opencl3::kernel::Kernel,
    memory: Vec<ClMemory>,
    samplers: Vec<Sampler>,
    session: Arc<Session>,
}

impl ClKernel {
    pub(super) fn create(program: &ClProgram, name: &str) -> Result<ClKernel, ClError> {
        let handle = create_kernel(program.handle(), &c_string(name))
            .map_err(error_of(Call::CreateKernel))?;
        Ok(ClKernel {
            kernel: opencl3::kernel::Kernel::new(handle),
            memory: Vec::new(),
            samplers: Vec::new(),
            session: program.session().clone(),
        })
    }

    fn parameter(&self, index: u32) -> Option<Parameter> {
        let space = match self.kernel.get_arg_address_qualifier(index).ok()? {
            CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
            CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ => Space::Private,
        };
        let name = self.kernel.get_arg_name(index).unwrap_or_default();
        let type_name = self.kernel.get_arg_type_name(index).ok()?;
        Some(Parameter::new(name, &type_name, space))
    }

    fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<(), ClError> {
        // SAFETY: the driver copies as many bytes as the slice holds.
        unsafe { set_kernel_arg(self.kernel.get(), index, bytes.len(), bytes.as_ptr().cast()) }
            .map_err(error_of(Call::SetKernelArg))
    }

    /// Passes a size and no value, which is how local memory and a NULL buffer are set.
    fn set_size(&self, index: u32, size: usize) -> Result<(), ClError> {
        // SAFETY: the driver is given no pointer.
        unsafe { self.kernel.set_arg_local_buffer(index, size) }
            .map_err(error_of(Call::SetKernelArg))
    }

    fn set_object(&mut self, index: u32, memory: &ClMemory) -> Result<(), ClError> {
        let handle = memory
            .handle()
            .ok_or(Call::SetKernelArg.failed_with(CL_INVALID_ARG_VALUE))?;
        self.memory.push(memory.clone());
        // SAFETY: the object is kept for as long as the kernel.
        unsafe { self.kernel.set_arg(index, &handle) }.map_err(error_of(Call::SetKernelArg))
    }

    fn set_sampler(&mut self, index: u32, sampler: Sampler) -> Result<(), ClError> {
        let handle = sampler.get();
        self.samplers.push(sampler);
        // SAFETY: the sampler is kept for as long as the kernel.
        unsafe { self.kernel.set_arg(index, &handle) }.map_err(error_of(Call::SetKernelArg))
    }

    fn set_pointer(&mut self, index: u32, memory: &ClMemory, offset: u64) -> Result<(), ClError> {
        self.memory.push(memory.clone());
        if let ClMemory::Shared(shared) = memory {
            return self.set_shared_pointer(index, shared, offset);
        }
        let call = Call::SetKernelArgDevicePointerExt;
        let start = memory
            .address()
            .ok_or(call.failed_with(CL_INVALID_ARG_VALUE))?;
        // SAFETY: this is the function's type, and the driver only stores the address.
        let status = unsafe {
            let set: clSetKernelArgDevicePointerEXT_fn =
                self.session.extension(c"clSetKernelArgDevicePointerEXT");
            set.map(|set| set(self.kernel.get(), index, start.wrapping_add(offset)))
        };
        check(call, status)
    }

    fn set_shared_pointer(
        &self,
        index: u32,
        shared: &SharedMemory,
        offset: u64,
    ) -> Result<(), ClError> {
        let pointer = shared.pointer(offset);
        match shared.family() {
            // SAFETY: the driver only stores the address.
            Family::Svm => unsafe { self.kernel.set_arg_svm_pointer(index, pointer) }
                .map_err(error_of(Call::SetKernelArgSvmPointer)),
            // SAFETY: this is the function's type, and the driver only stores the address.
            Family::Usm => unsafe {
                let set: clSetKernelArgMemPointerINTEL_fn =
                    self.session.extension(c"clSetKernelArgMemPointerINTEL");
                let status = set.map(|set| set(self.kernel.get(), index, pointer));
                check(Call::SetKernelArgMemPointerIntel, status)
            },
        }
    }

    fn set_exec_info(&self, name: cl_kernel_exec_info, value: &[u8]) -> Result<(), ClError> {
        // SAFETY: the driver copies as many bytes as the slice holds.
        unsafe { set_kernel_exec_info(self.kernel.get(), name, value.len(), value.as_ptr().cast()) }
            .map_err(error_of(Call::SetKernelExecInfo))
    }

    /// Tells the driver the addresses of the allocations of one kind, which `list` names.
    fn list_addresses(&self, list: cl_kernel_exec_info, addresses: &[u64]) -> Result<(), ClError> {
        if addresses.is_empty() {
            return Ok(());
        }
        match self.set_exec_info(list, bytemuck::cast_slice(addresses)) {
            // PoCL 3.1 lacks the call, and a CPU device reaches all memory without it.
            Err(_) if self.session.info.kind == DeviceKind::Cpu => Ok(()),
            result => result,
        }
    }

    fn enqueue(&self, work: &Work) -> Result<Event, ClError> {
        let dimensions = work.global.len();
        let to_native = |sizes: &Vec<u64>| -> Vec<usize> {
            assert_eq!(
                sizes.len(),
                dimensions,
                "the work sizes differ in their dimensions"
            );
            sizes.iter().map(|&size| size as usize).collect()
        };
        let offset = work.offset.as_ref().map(to_native);
        let global = to_native(&work.global);
        let local = work.local.as_ref().map(to_native);
        // SAFETY: each array has a size for each dimension, and what the arguments refer to is
        // alive. What the kernel then does is confined by the worker process.
        let event = unsafe {
            self.session.queue.enqueue_nd_range_kernel(
                self.kernel.get(),
                dimensions as u32,
                offset.as_ref().map_or(null(), Vec::as_ptr),
                global.as_ptr(),
                local.as_ref().map_or(null(), Vec::as_ptr),
                &[],
            )
        };
        event.map_err(error_of(Call::EnqueueNdRangeKernel))
    }
}

impl Kernel for ClKernel {
    type Memory = ClMemory;

    fn parameter_count(&self) -> Option<usize> {
        Some(self.kernel.num_args().ok()? as usize)
    }

    fn signature(&self) -> Option<Signature> {
        if self.session.info.is_older_than(ApiVersion::V1_2) {
            return None;
        }
        let indices = 0..self.kernel.num_args().ok()?;
        indices.map(|index| self.parameter(index)).collect()
    }

    fn max_work_group(&self) -> Option<u64> {
        let size = self.kernel.get_work_group_size(self.session.device.id());
        Some(size.ok()? as u64)
    }

    fn local_memory(&self) -> Option<u64> {
        self.kernel
            .get_local_mem_size(self.session.device.id())
            .ok()
    }

    fn set_argument(&mut self, index: usize, argument: Argument<ClMemory>) -> Result<(), ClError> {
        let index = index as u32;
        match argument {
            Argument::Bytes(bytes) => self.set_bytes(index, bytes),
            Argument::Local { size } => self.set_size(index, size as usize),
            Argument::Null => self.set_size(index, size_of::<cl_mem>()),
            Argument::Object(memory) => self.set_object(index, memory),
            Argument::Pointer { memory, offset } => self.set_pointer(index, memory, offset),
            Argument::Sampler {
                normalized,
                addressing,
                filter,
            } => {
                #[allow(
                    deprecated,
                    reason = "OpenCL 1.2 has no other call, and later versions keep it"
                )]
                let sampler =
                    Sampler::create(&self.session.context, normalized.into(), addressing, filter);
                self.set_sampler(index, sampler.map_err(error_of(Call::CreateSampler))?)
            }
        }
    }

    fn allow_indirect_access(&mut self, allocations: &[ClMemory]) -> Result<(), ClError> {
        let mut svm_addresses = Vec::new();
        let mut device_addresses = Vec::new();
        let mut has_usm = false;
        for memory in allocations {
            let Some(address) = memory.address() else {
                continue;
            };
            self.memory.push(memory.clone());
            match memory {
                ClMemory::Shared(shared) if shared.family() == Family::Usm => has_usm = true,
                ClMemory::Shared(_) => svm_addresses.push(address),
                ClMemory::Buffer(buffer) => device_addresses.extend(buffer.object_address),
                ClMemory::Image(_) => {}
            }
        }
        self.list_addresses(CL_KERNEL_EXEC_INFO_SVM_PTRS, &svm_addresses)?;
        if has_usm {
            for switch in INDIRECT_USM_SWITCHES {
                self.set_exec_info(switch, &CL_TRUE.to_ne_bytes())?;
            }
        }
        self.list_addresses(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &device_addresses)
    }

    fn launch(&self, work: &Work) -> Result<Option<Duration>, LaunchError> {
        // Drivers before OpenCL 2.1 refuse what later ones take as nothing to do.
        if work.global.contains(&0) {
            return Ok(None);
        }
        let _writing = self.session.begin_writing();
        let event = self.enqueue(work).map_err(LaunchError::Refused)?;
        let waited = event.wait().and_then(|()| self.session.queue.finish());
        // The event's status names the kernel's own error. The wait says only that there was one.
        if let Ok(status) = event.command_execution_status()
            && status.0 < 0
        {
            return Err(LaunchError::Failed(status.0));
        }
        waited.map_err(|error| LaunchError::Failed(error.0))?;
        Ok(time_on_device(&event))
    }
}

fn time_on_device(event: &Event) -> Option<Duration> {
    let start = event.profiling_command_start().ok()?;
    let end = event.profiling_command_end().ok()?;
    end.checked_sub(start).map(Duration::from_nanos)
}

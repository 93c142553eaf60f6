//! A kernel and its arguments.

use super::memory::Addressing;
use super::{Memory, Result, Sampler, Session, check, loader};
use clreplay_format::signature::{Parameter, Signature, Space};
use opencl_sys::*;
use std::ffi::c_void;

const EXEC_INFO_USM_PTRS: u32 = 0x4203;
const EXEC_INFO_INDIRECT_USM: [u32; 3] = [0x4200, 0x4201, 0x4202];
const EXEC_INFO_DEVICE_PTRS: u32 = 0x5002;

pub struct Kernel(opencl3::kernel::Kernel);

impl Kernel {
    pub(super) fn new(handle: cl_kernel) -> Kernel {
        Kernel(opencl3::kernel::Kernel::new(handle))
    }

    pub(super) fn handle(&self) -> cl_kernel {
        self.0.get()
    }

    pub fn parameters(&self) -> usize {
        self.0.num_args().unwrap_or(0) as usize
    }

    /// The largest work-group that it can run in, and the local memory that it uses.
    pub fn limits(&self, session: &Session) -> (u64, u64) {
        let device = session.device.id();
        (
            self.0
                .get_work_group_size(device)
                .map_or(u64::MAX, |size| size as u64),
            self.0.get_local_mem_size(device).unwrap_or(0),
        )
    }

    pub fn signature(&self) -> Option<Signature> {
        let parameter = |index| {
            let space = match self.0.get_arg_address_qualifier(index).ok()? {
                CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
                CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
                CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
                _ => Space::Private,
            };
            Some(Parameter::new(
                self.0.get_arg_name(index).unwrap_or_default(),
                &self.0.get_arg_type_name(index).ok()?,
                space,
            ))
        };
        (0..self.0.num_args().ok()?).map(parameter).collect()
    }

    fn set(&self, index: u32, size: usize, value: *const c_void) -> Result<()> {
        check(
            "clSetKernelArg",
            loader().clSetKernelArg(self.handle(), index, size, value),
        )
    }

    pub fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<()> {
        self.set(index, bytes.len(), bytes.as_ptr().cast())
    }

    /// Local memory, or a NULL buffer.
    pub fn set_empty(&self, index: u32, size: u64) -> Result<()> {
        self.set(index, size as usize, std::ptr::null())
    }

    pub fn set_memory(&self, index: u32, memory: &Memory) -> Result<()> {
        self.set_bytes(index, &(memory.object() as usize).to_ne_bytes())
    }

    pub fn set_sampler(&self, index: u32, sampler: &Sampler) -> Result<()> {
        self.set_bytes(index, &(sampler.0.get() as usize).to_ne_bytes())
    }

    pub fn set_pointer(&self, index: u32, memory: &Memory, offset: u64) -> Result<()> {
        type Set = unsafe extern "C" fn(cl_kernel, u32, u64) -> i32;
        let (addressing, address) = memory
            .addressing()
            .expect("only memory with an address is pointed to");
        let name = match addressing {
            Addressing::Svm(_) => {
                return check(
                    "clSetKernelArgSVMPointer",
                    loader().clSetKernelArgSVMPointer(
                        self.handle(),
                        index,
                        (address + offset) as _,
                    ),
                );
            }
            Addressing::Usm(_) => c"clSetKernelArgMemPointerINTEL",
            Addressing::Device => c"clSetKernelArgDevicePointerEXT",
        };
        // SAFETY: both functions have this type, and the address lies in a live allocation.
        let status = unsafe {
            memory
                .session
                .extension::<Set>(name)
                .map(|set| set(self.handle(), index, address + offset))
        };
        check(name.to_str().unwrap_or_default(), status)
    }

    /// Tells the driver of every allocation that the kernel may reach through a stored pointer.
    pub fn allow_indirect_access(&self, allocations: &[Memory]) -> Result<()> {
        let set = |name, bytes: &[u8]| {
            check(
                "clSetKernelExecInfo",
                loader().clSetKernelExecInfo(
                    self.handle(),
                    name,
                    bytes.len(),
                    bytes.as_ptr().cast(),
                ),
            )
        };
        for list in [
            CL_KERNEL_EXEC_INFO_SVM_PTRS,
            EXEC_INFO_USM_PTRS,
            EXEC_INFO_DEVICE_PTRS,
        ] {
            let belongs = |(addressing, _): &(Addressing, u64)| match addressing {
                Addressing::Svm(_) => list == CL_KERNEL_EXEC_INFO_SVM_PTRS,
                Addressing::Usm(_) => list == EXEC_INFO_USM_PTRS,
                Addressing::Device => list == EXEC_INFO_DEVICE_PTRS,
            };
            let addresses: Vec<u8> = allocations
                .iter()
                .filter_map(Memory::addressing)
                .filter(belongs)
                .flat_map(|it| it.1.to_ne_bytes())
                .collect();
            match list {
                _ if addresses.is_empty() => {}
                EXEC_INFO_USM_PTRS => EXEC_INFO_INDIRECT_USM
                    .into_iter()
                    .try_for_each(|flag| set(flag, &CL_TRUE.to_ne_bytes()))?,
                // PoCL 3.1 lacks the call, and on a CPU device needs none.
                _ => set(list, &addresses).or_else(|error| {
                    if allocations[0].session.is_cpu() {
                        Ok(())
                    } else {
                        Err(error)
                    }
                })?,
            }
        }
        Ok(())
    }
}

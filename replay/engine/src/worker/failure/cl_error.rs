//! An OpenCL call that has failed, and its error code.

use bincode::{Decode, Encode};
use std::fmt;

/// The error that an OpenCL call returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Encode, Decode)]
#[error("{call} failed with {}", code_name(*code))]
pub(crate) struct ClError {
    /// The call.
    pub call: Call,
    /// Its error code, such as `CL_OUT_OF_RESOURCES`.
    pub code: i32,
}

/// Returns the name of an error code, or else its number.
pub(super) fn code_name(code: i32) -> String {
    let name = opencl3::error_codes::error_text(code);
    if name.starts_with("CL_") {
        name.into()
    } else {
        format!("error {code}")
    }
}

/// An OpenCL function that a worker calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Call {
    /// `clCreateContext`
    CreateContext,
    /// `clCreateCommandQueue`
    CreateCommandQueue,
    /// `clCreateProgramWithSource`
    CreateProgramWithSource,
    /// `clCreateProgramWithIL`
    CreateProgramWithIl,
    /// `clCreateProgramWithBinary`
    CreateProgramWithBinary,
    /// `clCreateProgramWithBuiltInKernels`
    CreateProgramWithBuiltInKernels,
    /// `clSetProgramSpecializationConstant`
    SetProgramSpecializationConstant,
    /// `clGetProgramInfo`
    GetProgramInfo,
    /// `clCreateKernel`
    CreateKernel,
    /// `clCreateBuffer`
    CreateBuffer,
    /// `clCreateBufferWithProperties`
    CreateBufferWithProperties,
    /// `clCreateSubBuffer`
    CreateSubBuffer,
    /// `clCreateImage`
    CreateImage,
    /// `clCreateSampler`
    CreateSampler,
    /// `clGetMemObjectInfo`
    GetMemObjectInfo,
    /// `clGetImageInfo`
    GetImageInfo,
    /// `clEnqueueReadBuffer`
    EnqueueReadBuffer,
    /// `clEnqueueWriteBuffer`
    EnqueueWriteBuffer,
    /// `clEnqueueReadImage`
    EnqueueReadImage,
    /// `clEnqueueWriteImage`
    EnqueueWriteImage,
    /// `clEnqueueSVMMemcpy`
    EnqueueSvmMemcpy,
    /// `clEnqueueMemcpyINTEL`
    EnqueueMemcpyIntel,
    /// `clSetKernelArg`
    SetKernelArg,
    /// `clSetKernelArgSVMPointer`
    SetKernelArgSvmPointer,
    /// `clSetKernelArgMemPointerINTEL`
    SetKernelArgMemPointerIntel,
    /// `clSetKernelArgDevicePointerEXT`
    SetKernelArgDevicePointerExt,
    /// `clSetKernelExecInfo`
    SetKernelExecInfo,
    /// `clEnqueueNDRangeKernel`
    EnqueueNdRangeKernel,
    /// `clSVMAlloc`, or one of the functions that allocate Intel's unified shared memory.
    AllocateShared,
}

impl Call {
    /// Returns the error of this call having returned `code`.
    pub(in crate::worker) fn failed_with(self, code: i32) -> ClError {
        ClError { call: self, code }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Call::CreateContext => "clCreateContext",
            Call::CreateCommandQueue => "clCreateCommandQueue",
            Call::CreateProgramWithSource => "clCreateProgramWithSource",
            Call::CreateProgramWithIl => "clCreateProgramWithIL",
            Call::CreateProgramWithBinary => "clCreateProgramWithBinary",
            Call::CreateProgramWithBuiltInKernels => "clCreateProgramWithBuiltInKernels",
            Call::SetProgramSpecializationConstant => "clSetProgramSpecializationConstant",
            Call::GetProgramInfo => "clGetProgramInfo",
            Call::CreateKernel => "clCreateKernel",
            Call::CreateBuffer => "clCreateBuffer",
            Call::CreateBufferWithProperties => "clCreateBufferWithProperties",
            Call::CreateSubBuffer => "clCreateSubBuffer",
            Call::CreateImage => "clCreateImage",
            Call::CreateSampler => "clCreateSampler",
            Call::GetMemObjectInfo => "clGetMemObjectInfo",
            Call::GetImageInfo => "clGetImageInfo",
            Call::EnqueueReadBuffer => "clEnqueueReadBuffer",
            Call::EnqueueWriteBuffer => "clEnqueueWriteBuffer",
            Call::EnqueueReadImage => "clEnqueueReadImage",
            Call::EnqueueWriteImage => "clEnqueueWriteImage",
            Call::EnqueueSvmMemcpy => "clEnqueueSVMMemcpy",
            Call::EnqueueMemcpyIntel => "clEnqueueMemcpyINTEL",
            Call::SetKernelArg => "clSetKernelArg",
            Call::SetKernelArgSvmPointer => "clSetKernelArgSVMPointer",
            Call::SetKernelArgMemPointerIntel => "clSetKernelArgMemPointerINTEL",
            Call::SetKernelArgDevicePointerExt => "clSetKernelArgDevicePointerEXT",
            Call::SetKernelExecInfo => "clSetKernelExecInfo",
            Call::EnqueueNdRangeKernel => "clEnqueueNDRangeKernel",
            Call::AllocateShared => "allocating shared memory",
        })
    }
}

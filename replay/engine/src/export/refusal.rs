//! The launches that an exported program could not repeat faithfully.

use super::format::Format;
use crate::plan::arguments_in;
use clreplay_format::image::ImageKind;
use clreplay_format::launch::{Gap, Launch, Value};
use clreplay_format::memory::{AddressApi, Storage};
use clreplay_format::program::{Code, Program};
use clreplay_format::text::join;
use thiserror::Error;

/// Why a launch cannot be exported.
#[derive(Clone, Debug, PartialEq, Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The launch has these gaps.
    #[error("the capture has a gap: {}", join(.0, "; "))]
    Gaps(Vec<Gap>),
    /// The templates read all data as little-endian.
    #[error("it was recorded on a big-endian device")]
    BigEndian,
    /// It can be exported as C, but not as Python.
    #[error("PyOpenCL cannot express {0}; use --format c")]
    NotInPython(BeyondPyOpenCl),
}

/// A feature of OpenCL that PyOpenCL gives no way to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum BeyondPyOpenCl {
    /// Intel's USM.
    #[error("unified shared memory")]
    Usm,
    /// `cl_ext_buffer_device_address`.
    #[error("a buffer's device address")]
    DeviceAddress,
    /// SVM that is not an argument.
    #[error("memory that only a stored pointer leads to, as it lacks clSetKernelExecInfo")]
    IndirectSvm,
    /// `image1d_array_t`.
    #[error("an array of 1D images")]
    ImageArray1d,
    /// Specialization constants in an input of the linker.
    #[error("constants in linked SPIR-V")]
    LinkedConstants,
}

/// Fails if a program in `format` could not repeat the launch.
pub(super) fn check(launch: &Launch, program: &Program, format: Format) -> Result<(), Refusal> {
    if !launch.gaps.is_empty() {
        return Err(Refusal::Gaps(launch.gaps.clone()));
    }
    if launch.device.big_endian {
        return Err(Refusal::BigEndian);
    }
    match format {
        Format::C => Ok(()),
        Format::Python => check_for_python(launch, program).map_err(Refusal::NotInPython),
    }
}

fn check_for_python(launch: &Launch, program: &Program) -> Result<(), BeyondPyOpenCl> {
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let Storage::Addressed { api, .. } = allocation.storage else {
            continue;
        };
        match api {
            AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared => {
                return Err(BeyondPyOpenCl::Usm);
            }
            AddressApi::DeviceAddress => return Err(BeyondPyOpenCl::DeviceAddress),
            _ if arguments_in(launch, index).next().is_none() => {
                return Err(BeyondPyOpenCl::IndirectSvm);
            }
            AddressApi::Svm | AddressApi::SvmFine | AddressApi::SvmAtomics => {}
        }
    }
    for argument in &launch.arguments {
        if let Value::Image { shape, .. } = &argument.value
            && shape.kind == ImageKind::D1Array
        {
            return Err(BeyondPyOpenCl::ImageArray1d);
        }
    }
    if matches!(program.code, Code::Linked { .. }) && has_constants(program) {
        return Err(BeyondPyOpenCl::LinkedConstants);
    }
    Ok(())
}

fn has_constants(program: &Program) -> bool {
    program.parts().iter().any(|part| match &part.code {
        Code::Il { constants, .. } => !constants.is_empty(),
        _ => false,
    })
}

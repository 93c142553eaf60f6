//! What a device is, and what it can do. The field names are those of `clreplay devices --json`.

use bincode::{Decode, Encode};
use clreplay_format::launch;
use clreplay_format::memory::AddressApi;
use opencl3::device::{
    CL_DEVICE_SVM_ATOMICS, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
};
use serde::Serialize;
use std::sync::Arc;

/// The kind of a device. The variants are ordered from the most preferred to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Any other dedicated device.
    Accelerator,
    /// The host's processor.
    Cpu,
    /// Oclgrind, which is slow, and claims to be of every kind.
    Simulator,
}

/// An OpenCL device of this machine, with its limits and features.
#[derive(Clone, Debug, Serialize, Encode, Decode)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its names and versions, in the form in which a launch records them.
    #[serde(flatten)]
    pub device: launch::Device,
    /// Its kind.
    pub kind: DeviceKind,
    /// The size of its global memory, in bytes.
    pub memory: u64,
    /// The size of the largest allocation, in bytes.
    pub max_allocation: u64,
    /// The size of a work-group's local memory, in bytes.
    pub local_memory: u64,
    /// The most work-items in a work-group.
    pub max_work_group: u64,
    /// The most work-items in each dimension of a work-group.
    pub max_work_items: Vec<u64>,
    /// The number of bytes that a sub-buffer's offset must be a multiple of.
    pub sub_buffer_alignment: u64,
    /// Whether it has images and samplers.
    pub images: bool,
    /// Its `CL_DEVICE_SVM_CAPABILITIES`, which are 0 if it has no shared virtual memory.
    pub svm: u64,
    /// Whether it takes programs in SPIR-V.
    pub spirv: bool,
    /// Whether a program can keep variables from one launch to the next.
    pub program_scope_variables: bool,
    /// The names of its extensions.
    pub extensions: Vec<String>,
    /// What it offers to kernels, in the form in which a launch records that.
    #[serde(skip)]
    pub capabilities: Arc<launch::Capabilities>,
}

impl DeviceInfo {
    /// Returns whether the device has the extension of this name.
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|known| known == extension)
    }

    /// Returns whether several threads may copy its memory at once. Oclgrind does not allow that.
    pub(super) fn is_thread_safe(&self) -> bool {
        self.kind != DeviceKind::Simulator
    }

    /// Returns how to give memory an address here: in the application's own way if the device has
    /// it, or else in the nearest way that it has. A kernel cannot tell them apart.
    pub(super) fn address_api(&self, recorded: AddressApi) -> Option<AddressApi> {
        let next_best = (recorded == AddressApi::SvmAtomics).then_some(AddressApi::SvmFine);
        let last_resorts = [
            AddressApi::Svm,
            AddressApi::UsmDevice,
            AddressApi::DeviceAddress,
        ];
        let mut choices = std::iter::once(recorded)
            .chain(next_best)
            .chain(last_resorts);
        choices.find(|&api| self.has_address_api(api))
    }

    fn has_address_api(&self, api: AddressApi) -> bool {
        match api {
            AddressApi::Svm => self.svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0,
            AddressApi::SvmFine => self.svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0,
            AddressApi::SvmAtomics => self.svm & CL_DEVICE_SVM_ATOMICS != 0,
            AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared => {
                self.has("cl_intel_unified_shared_memory")
            }
            AddressApi::DeviceAddress => self.has("cl_ext_buffer_device_address"),
        }
    }
}

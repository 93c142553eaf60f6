//! The [`Device`] trait, on a session with a real driver.

use super::buffer::Buffer;
use super::compile;
use super::image::{self, Image};
use super::kernel::ClKernel;
use super::mapping::PinnedMemory;
use super::memory::ClMemory;
use super::program::ClProgram;
use super::session::Session;
use super::shared::{self, SharedMemory};
use crate::plan::Alignment;
use crate::worker::device::{Device, PinnedBytes};
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{ClError, RunFailure};
use clreplay_format::image::ImageShape;
use clreplay_format::memory::{Access, AddressApi};
use clreplay_format::program::Program;
use std::path::Path;
use std::sync::Arc;

/// A real device that is ready for work.
pub(in crate::worker) struct OpenDevice(Arc<Session>);

impl OpenDevice {
    pub(super) fn new(session: Session) -> OpenDevice {
        OpenDevice(Arc::new(session))
    }
}

impl Device for OpenDevice {
    type Program = ClProgram;
    type Kernel = ClKernel;
    type Memory = ClMemory;

    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn supports_image(&self, shape: &ImageShape) -> bool {
        image::is_supported(&self.0, shape, Access::ReadOnly)
            || image::is_supported(&self.0, shape, Access::WriteOnly)
    }

    fn build(&self, program: &Program, folder: &Path) -> Result<ClProgram, RunFailure> {
        compile::build(&self.0, program, folder)
    }

    fn kernel_names(&self, program: &ClProgram) -> Result<Vec<String>, ClError> {
        program.kernel_names()
    }

    fn create_kernel(&self, program: &ClProgram, name: &str) -> Result<ClKernel, ClError> {
        ClKernel::create(program, name)
    }

    fn create_buffer(&self, size: u64, access: Access) -> Result<ClMemory, ClError> {
        Buffer::create(&self.0, size, access).map(ClMemory::Buffer)
    }

    fn create_buffer_on_host(
        &self,
        size: u64,
        access: Access,
        alignment: Alignment,
    ) -> Result<ClMemory, ClError> {
        Buffer::on_host(&self.0, size, access, alignment).map(ClMemory::Buffer)
    }

    fn create_image(&self, shape: &ImageShape, access: Access) -> Result<ClMemory, ClError> {
        Image::create(&self.0, shape, access).map(ClMemory::Image)
    }

    fn create_addressed(&self, size: u64, api: AddressApi) -> Result<ClMemory, ClError> {
        let session = &self.0;
        let shared = match api {
            AddressApi::DeviceAddress => {
                return Buffer::with_device_address(session, size).map(ClMemory::Buffer);
            }
            AddressApi::Svm => SharedMemory::svm(session, size, shared::COARSE_GRAIN),
            AddressApi::SvmFine => SharedMemory::svm(session, size, shared::FINE_GRAIN),
            AddressApi::SvmAtomics => SharedMemory::svm(session, size, shared::WITH_ATOMICS),
            AddressApi::UsmHost => SharedMemory::usm_host(session, size),
            AddressApi::UsmDevice => SharedMemory::usm_device(session, size),
            AddressApi::UsmShared => SharedMemory::usm_shared(session, size),
        };
        shared.map(ClMemory::Shared)
    }

    fn create_pinned(&self, size: usize) -> Option<PinnedBytes> {
        Some(Box::new(PinnedMemory::new(&self.0, size as u64)?))
    }
}

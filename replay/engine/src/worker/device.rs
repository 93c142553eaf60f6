//! The traits through which a worker uses OpenCL. `opencl` implements them with a real driver, and
//! `fake` with closures, for tests.
//!
//! They do only what they are told. Every decision (what to allocate, what to fall back on, what an
//! error means) is taken above them, where it can be tested without a driver.

use super::device_info::DeviceInfo;
use super::failure::{ClError, RunFailure};
use crate::plan::Alignment;
use clreplay_format::image::ImageShape;
use clreplay_format::launch::Work;
use clreplay_format::memory::{Access, AddressApi};
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use std::ops::{DerefMut, Range};
use std::path::Path;
use std::time::Duration;

/// All the OpenCL devices of a machine.
pub(super) trait Driver {
    type Device: Device;

    fn devices(&self) -> Vec<DeviceInfo>;

    /// Makes a context and a queue on the device with this index.
    fn open(&self, index: usize) -> Result<Self::Device, ClError>;
}

/// A device with a context and a queue.
pub(super) trait Device {
    /// A program that has been built.
    type Program;
    type Kernel: Kernel<Memory = Self::Memory>;
    type Memory: Memory;

    fn info(&self) -> &DeviceInfo;

    /// Returns whether a kernel can either read or write images of this kind and format.
    fn supports_image(&self, shape: &ImageShape) -> bool;

    /// Builds a program. It may lay headers out under `folder` while it does.
    fn build(&self, program: &Program, folder: &Path) -> Result<Self::Program, RunFailure>;

    /// Returns the names of all the kernels of a program.
    fn kernel_names(&self, program: &Self::Program) -> Result<Vec<String>, ClError>;

    fn create_kernel(&self, program: &Self::Program, name: &str) -> Result<Self::Kernel, ClError>;

    fn create_buffer(&self, size: u64, access: Access) -> Result<Self::Memory, ClError>;

    /// Makes a buffer on an array of the host's that has this alignment.
    fn create_buffer_on_host(
        &self,
        size: u64,
        access: Access,
        alignment: Alignment,
    ) -> Result<Self::Memory, ClError>;

    fn create_image(&self, shape: &ImageShape, access: Access) -> Result<Self::Memory, ClError>;

    /// Allocates memory that has an address, in a way that the device has.
    fn create_addressed(&self, size: u64, api: AddressApi) -> Result<Self::Memory, ClError>;

    /// Allocates host memory that the device copies to and from at full speed, if it can.
    fn create_pinned(&self, size: usize) -> Option<PinnedBytes>;
}

/// Host memory that a driver has allocated.
pub(super) type PinnedBytes = Box<dyn DerefMut<Target = [u8]> + Send>;

/// A handle to device memory. A clone, a part or a view keeps the memory alive.
pub(super) trait Memory: Clone + Sync {
    /// Returns the address by which a kernel can reach the memory, if it has one.
    fn address(&self) -> Option<u64>;

    /// Returns whether it is a `cl_mem`, or the start of one. Shared memory (SVM and USM) is not.
    fn is_object(&self) -> bool;

    /// Returns a range of memory that has an address, as memory in its own right.
    fn part(&self, offset: u64, size: u64) -> Option<Self>;

    /// Makes a buffer or an image whose bytes are some of this memory's.
    fn create_view(&self, view: View, access: Access) -> Result<Self, ClError>;

    /// Copies bytes to the device. An image is addressed as if tightly packed, by whole rows.
    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), ClError>;

    /// Copies bytes from the device, addressed as for [`Memory::write`].
    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError>;

    /// Shows `look` a range of the bytes, if the driver can map them. A CPU device then copies
    /// nothing. `look` must not write to the device or launch a kernel.
    fn map<T>(&self, range: Range<u64>, look: impl FnOnce(&[u8]) -> T) -> Option<T>;
}

/// The place and form of a buffer or an image that lies in other memory.
#[derive(Clone, Copy)]
pub(super) enum View<'a> {
    Buffer {
        offset: u64,
        size: u64,
    },
    Image {
        offset: u64,
        row_pitch: u64,
        shape: &'a ImageShape,
    },
}

/// A kernel object. It keeps alive whatever its arguments are set to.
pub(super) trait Kernel {
    type Memory;

    /// Returns how many parameters it has, if the driver tells.
    fn parameter_count(&self) -> Option<usize>;

    /// Returns its parameters, if the build has kept that information.
    fn signature(&self) -> Option<Signature>;

    /// Returns the most work-items in a work-group of this kernel, if the driver tells.
    fn max_work_group(&self) -> Option<u64>;

    /// Returns the bytes of local memory that it uses with its arguments, if the driver tells.
    fn local_memory(&self) -> Option<u64>;

    fn set_argument(
        &mut self,
        index: usize,
        argument: Argument<Self::Memory>,
    ) -> Result<(), ClError>;

    /// Lets it reach those of `allocations` that have an address through pointers stored in memory.
    fn allow_indirect_access(&mut self, allocations: &[Self::Memory]) -> Result<(), ClError>;

    /// Runs it to its end, and returns its time on the device if that was measured.
    fn launch(&self, work: &Work) -> Result<Option<Duration>, LaunchError>;
}

/// What an argument of a kernel is set to.
pub(super) enum Argument<'a, M> {
    /// A scalar, a vector or a struct.
    Bytes(&'a [u8]),
    Local {
        size: u64,
    },
    /// A NULL buffer.
    Null,
    /// A buffer or an image.
    Object(&'a M),
    /// An address in memory that has one.
    Pointer {
        memory: &'a M,
        offset: u64,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// The two ways in which a launch fails.
pub(super) enum LaunchError {
    /// The driver did not enqueue the kernel.
    Refused(ClError),
    /// The kernel was enqueued, and ended with this error code.
    Failed(i32),
}

//! Which version of OpenCL an object's driver has.
//!
//! A loader calls whatever lies in a driver's dispatch table, so a function that is newer than the
//! driver does not fail: it crashes. Ask here before any call of our own that OpenCL 1.0 lacks,
//! unless the application has used the same feature.

use super::error::Result;
use super::info::{Info, related};
use crate::api::{ContextRef, DeviceRef, Handle, Id, KernelRef, MemRef, PlatformRef, QueueRef};
use crate::os;
use clreplay_wire::mutex::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The versions that we tell apart. We make no call of our own accord that is newer than 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_0,
    /// It adds user events, callbacks and sub-buffers.
    V1_1,
    /// This or any later one. It adds markers with wait lists, and information on arguments.
    V1_2,
}

/// What we take a driver to have if it will not say.
const ASSUMED: Version = Version::V1_2;

/// The functions that we call, of those that OpenCL 1.1 and 1.2 add.
const ADDED_BY_1_1: [Id; 4] = [
    Id::clCreateUserEvent,
    Id::clSetUserEventStatus,
    Id::clSetEventCallback,
    Id::clSetMemObjectDestructorCallback,
];
const ADDED_BY_1_2: [Id; 4] = [
    Id::clEnqueueMarkerWithWaitList,
    Id::clEnqueueBarrierWithWaitList,
    Id::clGetKernelArgInfo,
    Id::clGetExtensionFunctionAddressForPlatform,
];

/// The version of each device that has been asked. The key holds its platform too, because the
/// handle of a sub-device may be used again.
static KNOWN: Mutex<BTreeMap<(Handle, Handle), Version>> = Mutex::new(BTreeMap::new());

impl Version {
    /// Reads the version of a platform or a device, such as `OpenCL 1.1 Mesa 22.3`.
    fn parse(text: &str) -> Version {
        match text.split_whitespace().nth(1) {
            Some("1.0") => Version::V1_0,
            Some("1.1") => Version::V1_1,
            _ => Version::V1_2,
        }
    }
}

impl DeviceRef<'_> {
    /// Returns the newest version whose functions may be called on this device's objects.
    pub fn version(self) -> Version {
        self.ask_version().unwrap_or(ASSUMED)
    }

    fn ask_version(self) -> Result<Version> {
        let platform = self.platform()?;
        let key = (platform.handle(), self.handle());
        if let Some(&version) = lock(&KNOWN).get(&key) {
            return Ok(version);
        }
        let own = Version::parse(&self.text(CL_DEVICE_VERSION)?);
        let version = own.min(platform.ask_version()?);
        lock(&KNOWN).insert(key, version);
        Ok(version)
    }
}

impl PlatformRef<'_> {
    /// Returns the version that the platform claims, or less if its dispatch table falls short.
    fn ask_version(self) -> Result<Version> {
        let claimed = Version::parse(&self.text(CL_PLATFORM_VERSION)?);
        let extensions = self.text(CL_PLATFORM_EXTENSIONS)?;
        if !extensions.split(' ').any(|name| name == "cl_khr_icd") {
            return Ok(claimed);
        }
        let lacks_any = |functions: &[Id]| functions.iter().any(|&id| self.has_empty_slot(id));
        Ok(if lacks_any(&ADDED_BY_1_1) {
            Version::V1_0
        } else if lacks_any(&ADDED_BY_1_2) {
            claimed.min(Version::V1_1)
        } else {
            claimed
        })
    }

    /// Returns whether a function is NULL in the dispatch table, to which the first word of each
    /// object of `cl_khr_icd` points.
    fn has_empty_slot(self, id: Id) -> bool {
        let function = |id: Id| {
            let table = word_at(self.handle().word())?;
            let offset = id.entry().slot? * size_of::<usize>();
            word_at(table.checked_add(offset as u64)?)
        };
        // From version 2 of that extension on, the loader uses a table of its own. The driver's
        // then has the same tag in these two slots.
        let is_unused = function(Id::clGetPlatformIDs) == function(Id::clUnloadCompiler);
        !is_unused && function(id) == Some(0)
    }
}

/// Returns the word at an address, if that can be read.
fn word_at(address: u64) -> Option<u64> {
    let mut bytes = [0; size_of::<u64>()];
    os::read_own_memory(address, &mut bytes).then(|| u64::from_ne_bytes(bytes))
}

impl QueueRef<'_> {
    /// Returns the version of the queue's device.
    pub fn version(self) -> Version {
        self.device().map_or(ASSUMED, DeviceRef::version)
    }
}

impl KernelRef<'_> {
    /// Returns the lowest version among the devices of the kernel's context.
    pub fn version(self) -> Version {
        // SAFETY: a kernel keeps its context alive.
        lowest_version(unsafe { related(self, CL_KERNEL_CONTEXT) })
    }
}

impl MemRef<'_> {
    /// Returns the lowest version among the devices of the object's context.
    pub fn version(self) -> Version {
        lowest_version(self.context())
    }
}

fn lowest_version(context: Result<ContextRef>) -> Version {
    let devices = context.and_then(ContextRef::devices).unwrap_or_default();
    let versions = devices.into_iter().map(DeviceRef::version);
    versions.min().unwrap_or(ASSUMED)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{Args, Ref, fake};

    /// How many slots the fake driver's dispatch table has.
    const SLOTS: usize = 150;

    /// Returns the version that is found for a device of a driver that claims these two, and whose
    /// dispatch table lacks some functions.
    fn version_of(of_platform: &'static str, of_device: &'static str, lacking: &[Id]) -> Version {
        let mut table: Vec<usize> = (1..=SLOTS).collect();
        for id in lacking {
            table[id.entry().slot.unwrap()] = 0;
        }
        let platform = Box::into_raw(Box::new(table.as_ptr())) as usize;
        fake::install(move |args| match args {
            Args::clGetDeviceInfo(args) if args.name == CL_DEVICE_PLATFORM => {
                fake::answer(args.value, args.size_ret, &platform.to_ne_bytes())
            }
            Args::clGetDeviceInfo(args) => {
                fake::answer(args.value, args.size_ret, of_device.as_bytes())
            }
            Args::clGetPlatformInfo(args) if args.name == CL_PLATFORM_VERSION => {
                fake::answer(args.value, args.size_ret, of_platform.as_bytes())
            }
            Args::clGetPlatformInfo(args) => fake::answer(args.value, args.size_ret, b"cl_khr_icd"),
            _ => None,
        });
        // SAFETY: the fake driver does not look behind a handle.
        let device: DeviceRef = unsafe { Ref::assume_alive(fake::new_handle()) };
        device.version()
    }

    #[test]
    fn the_lower_of_the_platforms_and_the_devices_version_counts() {
        assert_eq!(version_of("OpenCL 3.0 ", "OpenCL 2.1", &[]), Version::V1_2);
        assert_eq!(version_of("OpenCL 1.1 X", "OpenCL 1.2", &[]), Version::V1_1);
        assert_eq!(version_of("OpenCL 1.2", "OpenCL 1.0 X", &[]), Version::V1_0);
    }

    #[test]
    fn a_version_whose_functions_are_missing_does_not_count() {
        let lacking = |id| version_of("OpenCL 3.0", "OpenCL 3.0", &[id]);
        assert_eq!(lacking(Id::clSVMAlloc), Version::V1_2);
        assert_eq!(lacking(Id::clGetKernelArgInfo), Version::V1_1);
        assert_eq!(lacking(Id::clCreateUserEvent), Version::V1_0);
    }
}

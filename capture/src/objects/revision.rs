//! The revisions of `cl_khr_command_buffer`, which changed its functions while it was provisional.

use crate::api::DeviceRef;
use opencl_sys::make_version;

const EXTENSION: &str = "cl_khr_command_buffer";
/// Every command gained a property list.
const FIRST_WITH_PROPERTIES: u32 = make_version(0, 9, 5);
/// A command buffer that is running no longer has a state of its own.
const FIRST_WITHOUT_PENDING_STATE: u32 = make_version(0, 9, 8);
/// Only a new major version may change a final extension's functions.
const FIRST_UNKNOWN: u32 = make_version(2, 0, 0);

/// A revision whose functions we know.
#[derive(Clone, Copy)]
pub(super) struct Revision(u32);

impl Revision {
    /// Returns a device's revision, unless the driver does not tell it or we do not know it.
    pub fn of(device: DeviceRef) -> Option<Revision> {
        let version = device.extension_version(EXTENSION)?;
        (version < FIRST_UNKNOWN).then_some(Revision(version))
    }

    /// Returns whether the functions that record a transfer take a property list.
    pub fn has_properties(self) -> bool {
        self.0 >= FIRST_WITH_PROPERTIES
    }

    /// Returns whether a command buffer is *pending* from its enqueueing to its end. It can then be
    /// enqueued again only if it was made for simultaneous use.
    pub fn has_pending_state(self) -> bool {
        self.0 < FIRST_WITHOUT_PENDING_STATE
    }
}

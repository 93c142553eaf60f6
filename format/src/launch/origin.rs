//! Where a launch comes from: the process that made it, and the device that ran it.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One of the application's processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Process {
    /// Its place, from 0, in the order in which the processes first built a program.
    pub index: u32,
    /// The operating system's id for it.
    pub pid: u32,
    /// Its MPI rank, if its environment named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<u64>,
    /// Its command line.
    pub command: Vec<String>,
}

/// An OpenCL device, as its driver describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
pub struct Device {
    /// `CL_DEVICE_NAME`.
    pub name: String,
    /// `CL_PLATFORM_NAME`.
    pub platform: String,
    /// `CL_DRIVER_VERSION`, which is empty if it is not known.
    pub driver: String,
    /// `CL_DEVICE_VERSION`.
    pub version: String,
    /// `CL_DEVICE_ADDRESS_BITS`.
    pub address_bits: u32,
    /// The opposite of `CL_DEVICE_ENDIAN_LITTLE`.
    pub big_endian: bool,
}

impl Device {
    /// Returns its platform's usual short name, such as `pocl`, where the full name lacks it.
    pub fn platform_alias(&self) -> Option<&'static str> {
        (self.platform == "Portable Computing Language").then_some("pocl")
    }

    /// Returns whether it is the same device as `other`, perhaps under another release of the
    /// driver.
    #[doc(hidden)]
    pub fn has_name_of(&self, other: &Device) -> bool {
        self.name == other.name && self.platform == other.platform
    }

    /// Returns whether it is Oclgrind, which interprets kernels.
    pub fn is_simulator(&self) -> bool {
        self.platform == "Oclgrind"
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        // A launch that was imported from another tool may know no more than the name.
        if !self.driver.is_empty() {
            write!(f, " ({}, driver {})", self.platform, self.driver)?;
        }
        Ok(())
    }
}

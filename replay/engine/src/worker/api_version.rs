//! The version of the OpenCL API that a device has.
//!
//! A loader calls whatever lies in a driver's dispatch table, so a function that is newer than the
//! driver does not fail: it crashes.

use super::device_info::DeviceInfo;
use bincode::{Decode, Encode};
use std::fmt;

/// A major and a minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) struct ApiVersion(u32, u32);

impl ApiVersion {
    /// It adds sub-buffers.
    pub const V1_1: ApiVersion = ApiVersion(1, 1);
    /// It adds linking, built-in kernels, information on arguments, and most kinds of image.
    pub const V1_2: ApiVersion = ApiVersion(1, 2);
    /// It adds SPIR-V.
    pub const V2_1: ApiVersion = ApiVersion(2, 1);
    /// It adds specialization constants.
    pub const V2_2: ApiVersion = ApiVersion(2, 2);

    /// Reads a device's version, such as `OpenCL 1.1 Mesa 22.3`.
    fn parse(text: &str) -> Option<ApiVersion> {
        let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
        Some(ApiVersion(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenCL {}.{}", self.0, self.1)
    }
}

impl DeviceInfo {
    /// Returns whether the device lacks the functions that a version adds.
    pub(super) fn is_older_than(&self, version: ApiVersion) -> bool {
        ApiVersion::parse(&self.device.version).is_some_and(|own| own < version)
    }
}

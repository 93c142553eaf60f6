//! The devices of this machine, and choosing one of them for a launch.

use super::device_info::DeviceInfo;
use crate::os;
use bincode::{Decode, Encode};
use clreplay_format::{launch, text};
use serde::Serialize;
use std::cmp::Reverse;
use std::ops::Deref;

/// A number below this can only be meant as an index. A larger one may be a model, such as `4090`.
const LEAST_MODEL_NUMBER: usize = 64;
/// How many devices an error lists before it counts the rest.
const LISTED_DEVICES: usize = 16;

/// The OpenCL devices of this machine. A device is known by its index in this list.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct Devices(pub(super) Vec<DeviceInfo>);

impl Deref for Devices {
    type Target = [DeviceInfo];

    fn deref(&self) -> &[DeviceInfo] {
        &self.0
    }
}

impl Devices {
    /// Returns the device that the user means by `wanted`: an index, or a part of the name of a
    /// device or of its platform.
    pub fn find(&self, wanted: &str) -> Result<usize, UnknownDevice> {
        let found = match wanted.parse::<usize>() {
            Ok(index) if index < self.len() => Some(index),
            Ok(index) if index < LEAST_MODEL_NUMBER => None,
            _ => self.find_by_name(&wanted.to_lowercase()),
        };
        found.ok_or_else(|| UnknownDevice {
            wanted: wanted.into(),
            names: self.iter().map(|info| info.device.name.clone()).collect(),
        })
    }

    fn find_by_name(&self, wanted: &str) -> Option<usize> {
        let is_of_platform = |device: &launch::Device| {
            device.platform.to_lowercase().contains(wanted)
                || device.platform_alias() == Some(wanted)
        };
        self.first(|device| device.name.to_lowercase() == wanted)
            .or_else(|| self.first(|device| device.name.to_lowercase().contains(wanted)))
            .or_else(|| self.first(is_of_platform))
    }

    fn first(&self, fits: impl Fn(&launch::Device) -> bool) -> Option<usize> {
        self.iter().position(|info| fits(&info.device))
    }

    /// Returns the device for a launch that was captured on `captured`, when the user names none.
    ///
    /// That is the same device if it is here, even with another driver. Otherwise it is one of the
    /// best kind: of the same platform if possible, and then with the most memory.
    pub fn choose(&self, captured: &launch::Device) -> usize {
        let preference = |index: &usize| {
            let info = &self[*index];
            let is_identical = info.device == *captured;
            let has_same_platform = info.device.platform == captured.platform;
            let is_same_model = has_same_platform && info.device.name == captured.name;
            // The least of these wins, and `false` is less than `true`.
            (
                !is_identical,
                !is_same_model,
                info.kind,
                !has_same_platform,
                Reverse(info.memory),
            )
        };
        (0..self.len()).min_by_key(preference).unwrap_or(0)
    }

    /// Returns whether `other` lists the same devices in the same order.
    pub(super) fn are_same_as(&self, other: &Devices) -> bool {
        let others = other.iter().map(|info| &info.device);
        self.iter().map(|info| &info.device).eq(others)
    }
}

/// The error for a name or an index that fits none of this machine's devices.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no device matches `{wanted}`; there is {}", numbered(names))]
pub struct UnknownDevice {
    wanted: String,
    names: Vec<String>,
}

fn numbered(names: &[String]) -> String {
    let names = names.iter().enumerate();
    let entries = names.map(|(index, name)| format!("{index} ({name})"));
    text::join_truncated(entries, LISTED_DEVICES)
}

/// The reason why a worker has no device to offer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Encode, Decode)]
#[non_exhaustive]
pub enum NoDevice {
    /// The library through which drivers are found is not installed.
    #[error(
        "there is no OpenCL loader ({}); {}",
        os::LOADER_NAME,
        os::INSTALL_ADVICE
    )]
    NoLoader,
    /// No driver has a device.
    #[error("there is no OpenCL device; {}", os::INSTALL_ADVICE)]
    NoneFound,
    /// The worker died before it had answered. This holds what it printed.
    #[error("a driver failed while it listed its devices: {0}")]
    DriverFailed(String),
    /// The worker had not answered after this long.
    #[error(
        "a driver had not listed its devices after {} s; --timeout sets the limit",
        .0.as_secs_f64()
    )]
    DriverStalled(std::time::Duration),
}

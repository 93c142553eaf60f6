//! The outputs that further devices give for a launch, so that each driver can be held to its own.

use super::capabilities::Capabilities;
use super::origin::Device;
use crate::memory::Contents;
use bincode::{Decode, Encode};
use serde::Serialize;
use std::sync::Arc;

/// What a launch leaves in memory on another device than the one that it names.
///
/// It serializes as `clreplay show --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Encode, Decode)]
pub struct Reference {
    /// The device.
    pub device: Device,
    /// What that device offers, if it was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Arc<Capabilities>>,
    /// The contents of each of the launch's allocations. Pointers in them hold the recorded
    /// addresses.
    pub after: Vec<Contents>,
}

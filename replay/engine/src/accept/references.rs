//! What a replay's outputs do to a launch's references: which one they become, and which ones go.

use super::error::AcceptError;
use crate::worker::DeviceInfo;
use clreplay_format::launch::{Device, Launch, Reference};
use clreplay_format::limits::REFERENCES;
use clreplay_format::memory::Contents;

/// Which reference new outputs become.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// The launch's own, which every device without one of its own is held to.
    Launch,
    /// That of the device which gave them. All others stay.
    Device,
}

/// Makes `outputs` the reference of this device alone.
pub(super) fn set_for_device(
    launch: &mut Launch,
    info: &DeviceInfo,
    outputs: Vec<Contents>,
) -> Result<(), AcceptError> {
    let device = &info.device;
    if launch.device == *device {
        launch.references.retain(|other| other.device != *device);
        launch.set_reference(outputs);
        return Ok(());
    }
    let reference = Reference {
        device: device.clone(),
        capabilities: Some(info.capabilities.clone()),
        after: outputs,
    };
    let known = launch.further_devices().position(|other| other == device);
    match known {
        // It keeps its place, which decides between equally alike devices.
        Some(index) => launch.references[index] = reference,
        None if launch.references.len() < REFERENCES => launch.references.push(reference),
        None => return Err(AcceptError::TooManyDevices(launch.id())),
    }
    Ok(())
}

/// Removes the further references that `device` would be held to in place of the launch's own.
pub(super) fn expose_own_to(launch: &mut Launch, device: &Device) {
    while let Some(further) = launch.further_reference_for(device) {
        let in_the_way = further.device.clone();
        launch.references.retain(|other| other.device != in_the_way);
    }
}

/// Returns the devices that have a reference in `before` and none in `after`, other than the one
/// that was accepted on. A launch that had only its own reference is meant to lose that.
pub(super) fn dropped(before: &Launch, after: &Launch, accepted_on: &Device) -> Vec<Device> {
    if before.references.is_empty() {
        return Vec::new();
    }
    let is_kept = |device: &Device| {
        device == accepted_on || devices_with_reference(after).any(|kept| kept == device)
    };
    let lost = devices_with_reference(before).filter(|device| !is_kept(device));
    lost.cloned().collect()
}

fn devices_with_reference(launch: &Launch) -> impl Iterator<Item = &Device> {
    let own = launch.finished.then_some(&launch.device);
    own.into_iter().chain(launch.further_devices())
}

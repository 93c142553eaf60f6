//! The line that says which of the application's objects a launch's memory lies in.

use crate::ui;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Allocation, Identity};

/// How many allocations are named.
const SHOWN_ALLOCATIONS: usize = 8;

/// Lists the object of each allocation, if the bundle records them.
pub fn objects(launch: &Launch) -> Option<String> {
    let mut descriptions = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let object = describe(&allocation.identity?, allocation);
        descriptions.push(format!("memory{index} is {object}"));
    }
    if descriptions.is_empty() {
        return None;
    }
    Some(ui::join_truncated(descriptions, SHOWN_ALLOCATIONS))
}

/// Words an allocation's place, such as `#3+1024 (of 4.00 KiB)`.
fn describe(identity: &Identity, allocation: &Allocation) -> String {
    let mut text = format!("#{}", identity.object);
    if identity.offset > 0 {
        text += &format!("+{}", identity.offset);
    }
    let mut remarks = Vec::new();
    if let Some(size) = identity.object_size.filter(|&size| size > allocation.size) {
        remarks.push(format!("of {}", ui::size(size)));
    }
    if let Some(alignment) = identity.alignment {
        remarks.push(format!("aligned to {alignment}"));
    }
    if let Some(address) = identity.host_address {
        remarks.push(format!("on the host at {address:#x}"));
    }
    if !remarks.is_empty() {
        text += &format!(" ({})", ui::join(remarks, "; "));
    }
    text
}

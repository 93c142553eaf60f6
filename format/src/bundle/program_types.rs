//! The manifest's list of the files that hold programs' types.
//!
//! Types are worked out when the launches have long been written, so no launch's file names them. A
//! launch has those that are listed for its program and its device.

use crate::launch::Device;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The files of types, by the keys of their programs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ProgramTypes(BTreeMap<String, Vec<Listing>>);

/// The types of one program on one device.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    device: Device,
    /// The key of their file.
    key: String,
}

impl ProgramTypes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the key of the file with a program's types on a device.
    pub fn key(&self, program: &str, device: &Device) -> Option<&str> {
        let mut listings = self.0.get(program)?.iter();
        Some(&listings.find(|listing| listing.device == *device)?.key)
    }

    /// Lists a file, in place of any other for that program and device.
    pub fn set(&mut self, program: &str, device: &Device, key: String) {
        let listings = self.0.entry(program.into()).or_default();
        listings.retain(|listing| listing.device != *device);
        let device = device.clone();
        listings.push(Listing { device, key });
    }

    /// Returns the key of every file.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0
            .values()
            .flatten()
            .map(|listing| listing.key.as_str())
    }

    /// Forgets the types of the programs that `is_used` refuses.
    pub fn retain(&mut self, is_used: impl Fn(&str) -> bool) {
        self.0.retain(|program, _| is_used(program));
    }
}

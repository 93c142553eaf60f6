//! Carries what a search has found in one capture over to another of the same application.

use crate::input::Input;
use clreplay_format::bundle::{self, IndexEntry};
use std::collections::HashSet;

/// Returns the launches of `input` that `diff` pairs with some `entries` of `other`: those with the
/// same process, kernel and occurrence.
pub fn partners<'a>(
    input: &'a Input,
    other: &Input,
    entries: &[IndexEntry],
) -> Result<Vec<IndexEntry<'a>>, bundle::Error> {
    let mut wanted = HashSet::new();
    for entry in entries {
        let occurrence = other.bundle.launch(entry.id)?.occurrence;
        wanted.insert((entry.id.process, entry.kernel, occurrence));
    }
    let kernels: HashSet<&str> = entries.iter().map(|entry| entry.kernel).collect();

    let mut partners = Vec::new();
    for entry in input.bundle.manifest.entries() {
        if partners.len() < wanted.len() && kernels.contains(entry.kernel) {
            let occurrence = input.bundle.launch(entry.id)?.occurrence;
            let is_partner = wanted.contains(&(entry.id.process, entry.kernel, occurrence));
            partners.extend(is_partner.then_some(entry));
        }
    }
    Ok(partners)
}

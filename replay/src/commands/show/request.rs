//! What `--print`, `--stats` and `--type` ask for, and which launches have it.
//!
//! Kernels differ in their arguments, so a place need only be in one of the selected launches.

use crate::ui;
use anyhow::{Result, anyhow, ensure};
use clreplay_engine::Rule;
use clreplay_engine::internal::launches::Launches;
use clreplay_engine::internal::places::{Home, MemoryMap, Place, PlaceError, Selected};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::{Launch, LaunchId};
use std::collections::HashSet;

/// For how many kernels an error lists what there is.
const LISTED_KERNELS: usize = 8;

/// The flags that ask for values.
#[derive(clap::Args)]
pub struct Request {
    /// Print typed values before and after: out, 'bodies[3-9].mass' or 'image[4,2]'
    #[arg(long = "print", value_name = "PLACE")]
    pub places: Vec<Place>,
    /// Print the least, greatest and mean of each argument, and its zeros, NaNs and infinities
    #[arg(long)]
    pub stats: bool,
}

impl Request {
    /// Returns whether any values are asked for.
    pub fn is_made(&self) -> bool {
        self.stats || !self.places.is_empty()
    }

    /// Fails if no launch has one of the places, or if the bundle lacks the bytes.
    pub fn check(&self, launches: &Launches, entries: &[IndexEntry]) -> Result<()> {
        let mut needs_memory = self.stats;
        for place in &self.places {
            let (_, found) = find_first(launches, entries, place)?;
            needs_memory |= found
                .iter()
                .any(|it| matches!(it.home, Home::Allocation(_)));
        }
        let input = launches.input;
        ensure!(
            !(needs_memory && input.bundle.manifest.hashes_only),
            "{} holds hashes only, and none of its memory's values; capture it without --hashes-only",
            input.name.display()
        );
        Ok(())
    }

    /// Returns what the places name in one launch. A launch without the argument is passed over,
    /// and one whose argument lacks the element or the field gets a warning.
    pub fn select(&self, id: LaunchId, map: &MemoryMap) -> Vec<Selected> {
        let mut selected = Vec::new();
        for place in &self.places {
            match map.select(place) {
                Ok(found) => selected.extend(found),
                Err(error) if error.is_about_root() => {}
                Err(error) => ui::warn(format_args!("{id}: {error}")),
            }
        }
        selected
    }
}

/// Warns of each `--type` for an argument that no launch of the bundle has.
pub fn warn_of_absent_arguments(launches: &Launches, stated: &[Rule]) {
    for rule in stated {
        let Some(place) = rule.whole_argument() else {
            continue;
        };
        let kernels = rule.kernels_in(&launches.input.bundle);
        if let Err(error) = find_first(launches, &kernels, place) {
            ui::say(format_args!(
                "warning: {} has no effect: {error}",
                rule.origin()
            ));
        }
    }
}

/// Returns the first launch that has a place, and what the place names there.
pub fn find_first(
    launches: &Launches,
    entries: &[IndexEntry],
    place: &Place,
) -> Result<(Launch, Vec<Selected>)> {
    let mut damage = None;
    let mut misses = Vec::new();
    let mut known_misses = HashSet::new();
    for entry in entries.iter().filter(|entry| !entry.id.build) {
        let typed = match launches.read(entry.id) {
            Ok(typed) => typed,
            Err(error) => {
                damage.get_or_insert(error);
                continue;
            }
        };
        let found = launches.map(&typed).select(place);
        match found {
            Ok(found) => return Ok((typed.launch, found)),
            Err(error) if known_misses.insert((entry.kernel, error.is_about_root())) => {
                misses.push((entry, error));
            }
            Err(_) => {}
        }
    }
    // A launch that cannot be read may be the one that was meant.
    Err(damage.map_or_else(|| not_found(place, misses), Into::into))
}

/// Returns the error for a place that no launch has, given why each kernel lacks it.
fn not_found(place: &Place, mut misses: Vec<(&IndexEntry, PlaceError)>) -> anyhow::Error {
    if misses.iter().any(|(_, error)| !error.is_about_root()) {
        misses.retain(|(_, error)| !error.is_about_root());
    }
    if let [(entry, error)] = misses.as_slice() {
        return anyhow!("{} has no {place}: {error}", entry.id);
    }
    let mut lines = vec![format!("no launch has {place}")];
    for (entry, error) in misses.iter().take(LISTED_KERNELS) {
        lines.push(format!(
            "  {} ({}): {error}",
            entry.id,
            readable(entry.kernel)
        ));
    }
    if misses.len() > LISTED_KERNELS {
        let others = ui::count(misses.len() - LISTED_KERNELS, "more kernel");
        lines.push(format!("  and {others}; choose one with -k"));
    }
    anyhow!(lines.join("\n"))
}

//! Gives the bytes of each step the name that a launch has for them.

use super::step::Spot;
use super::trail::Trail;
use crate::flow;
use crate::launches::Launches;
use clreplay_format::bundle::Error;
use clreplay_format::launch::LaunchId;
use std::collections::BTreeMap;

/// Names every spot that a launch holds. `asked` is the launch that the trails start from.
pub(super) fn name_spots(
    trails: &mut [Trail],
    launches: &Launches,
    asked: LaunchId,
) -> Result<(), Error> {
    // Each launch's types are worked out once, for all its spots and their sizes.
    let mut by_launch: BTreeMap<u64, Vec<(&mut Spot, u64)>> = BTreeMap::new();
    for step in trails.iter_mut().flat_map(|trail| &mut trail.steps) {
        let size = step.part.len() as u64;
        for spot in step.source.iter_mut().chain([&mut step.target]) {
            if let Some(sighting) = spot.sighting {
                let spots = by_launch.entry(sighting.launch).or_default();
                spots.push((spot, size));
            }
        }
    }

    for (number, spots) in by_launch {
        let typed = launches.read(LaunchId { number, ..asked })?;
        let map = launches.map(&typed);
        for (spot, size) in spots {
            spot.name = spot.sighting.and_then(|it| {
                flow::name_of(map.areas(), it.allocation, &(it.offset..it.offset + size))
            });
        }
    }
    Ok(())
}

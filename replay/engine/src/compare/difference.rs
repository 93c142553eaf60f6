//! Compares two states of a launch's memory, region by region.

use super::state::{MemoryState, PairReader};
use super::tally::Tally;
use crate::plan::{self, Region};
use crate::rules::Check;
use clreplay_format::bundle::Error;
use clreplay_format::element::Element;
use clreplay_format::image::ImageShape;
use clreplay_format::launch::Launch;
use clreplay_format::view::View;
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use std::ops::Range;

/// How one argument differs, or some memory that no argument sees. Its fields are those of the
/// JSON report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The argument's index, or `None` for memory that no argument sees.
    pub argument: Option<usize>,
    /// The argument's name, or else one such as `memory2+64`: an allocation and an offset in it.
    pub name: String,
    /// The type of its elements, or `None` if bytes were compared.
    #[serde(rename = "type", serialize_with = "serialize_type_name")]
    pub element: Option<Element>,
    /// How many elements it has.
    pub elements: u64,
    /// How many of them differ, and by how much.
    #[serde(flatten)]
    pub tally: Tally,
    /// Where the elements lie.
    #[serde(skip)]
    pub view: View,
    /// How they were compared.
    #[serde(skip)]
    pub(super) check: Check,
}

impl Difference {
    /// Returns whether some element differs by more than the rules allow.
    pub fn is_beyond_tolerance(&self) -> bool {
        self.tally.beyond_tolerance > 0
    }

    /// Returns whether the elements are floats, or vectors of floats.
    pub fn is_float(&self) -> bool {
        self.element
            .is_some_and(|element| element.scalar.is_float())
    }

    /// Returns the image's shape if each element is a pixel. A stated type may have another size.
    pub(super) fn image_shape(&self) -> Option<&ImageShape> {
        let element_size = self.check.element_size() as u64;
        let shape = self.view.shape.as_ref();
        shape.filter(|shape| shape.pixel_size == element_size)
    }

    fn new(Region { view, check }: Region, tally: Tally) -> Difference {
        let mut difference = Difference {
            argument: view.argument,
            name: check.name.clone(),
            element: check.element,
            elements: view.elements(check.element_size()),
            tally,
            view,
            check,
        };
        if let Some([width, height, _]) = difference.image_shape().map(|shape| shape.region) {
            for sample in difference.tally.samples_mut() {
                let row = sample.index / width;
                sample.pixel = Some([sample.index % width, row % height, row / height]);
            }
        }
        difference
    }
}

/// Returns how `actual` differs from `expected`. Nothing is returned for a region that is
/// identical, apart from what is certainly padding.
///
/// # Panics
///
/// If `checks` lacks a check for one of the launch's arguments, or a state is not of this launch.
pub fn differences(
    launch: &Launch,
    expected: MemoryState,
    actual: MemoryState,
    checks: &[Check],
) -> Result<Vec<Difference>, Error> {
    let mut differences = Vec::new();
    for region in plan::regions(launch, checks) {
        let tally = tally_region(launch, &region, expected, actual)?;
        if tally.differing > 0 || tally.ignored > 0 {
            differences.push(Difference::new(region, tally));
        }
    }
    Ok(differences)
}

/// Returns whether [`differences`] would find one that is beyond the tolerance. It reads no further
/// than to the first.
pub(crate) fn is_beyond_tolerance(
    launch: &Launch,
    expected: MemoryState,
    actual: MemoryState,
    checks: &[Check],
) -> Result<bool, Error> {
    for region in plan::regions(launch, checks) {
        let mut reader = PairReader::new(launch, region.view.allocation, expected, actual);
        for (first_index, bytes) in windows_to_read(&region, expected, actual) {
            let (expected, actual) = reader.read(bytes)?;
            if Tally::of(&region.check, first_index, expected, actual).beyond_tolerance > 0 {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Returns the windows of a region whose hashes do not show them to be equal.
fn windows_to_read(
    Region { view, check }: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Vec<(u64, Range<u64>)> {
    view.windows(check.element_size())
        .filter(|(_, bytes)| !expected.has_same_chunks(&actual, view.allocation, bytes))
        .collect()
}

/// Compares one region, in windows of about a chunk that are read and tallied in parallel.
fn tally_region(
    launch: &Launch,
    region: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Tally, Error> {
    let Region { view, check } = region;
    windows_to_read(region, expected, actual)
        .into_par_iter()
        .map_init(
            || PairReader::new(launch, view.allocation, expected, actual),
            |reader, (first_index, bytes)| {
                let (expected, actual) = reader.read(bytes)?;
                Ok(Tally::of(check, first_index, expected, actual))
            },
        )
        .try_reduce(Tally::default, |earlier, later| {
            Ok(earlier.followed_by(later))
        })
}

fn serialize_type_name<S: Serializer>(
    element: &Option<Element>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let type_name = element.map(|element| element.to_string());
    type_name.serialize(serializer)
}

//! Compares two states of a launch's memory, region by region.

use super::allowance::{Allowance, Refused, largest_magnitude};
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

/// How many bytes of a failing region are read only to advise on `scaled`. Their hashes show them to
/// be equal, so the verdict does not need them.
const MAX_BYTES_READ_FOR_ADVICE: u64 = 16 << 20;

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
    /// The largest finite magnitude that was expected, which `scaled` multiplies. It is measured
    /// under that limit. It is also measured where floats fail, unless most of a large argument is
    /// equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_expected: Option<f64>,
    /// How many elements may pass as outliers, if the rules allow a share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_outliers: Option<u64>,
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
        self.check.holds_floats()
    }

    /// Returns whether the elements are integers that `int_abs` reaches.
    #[doc(hidden)]
    pub fn takes_int_abs(&self) -> bool {
        self.element.is_some() && !self.is_float() && !self.check.has_packed_channels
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
            max_expected: None,
            allowed_outliers: None,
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
        differences.extend(difference_in(launch, &region, expected, actual)?);
    }
    let is_failing_float = |it: &Difference| it.is_float() && it.is_beyond_tolerance();
    if differences.iter().any(is_failing_float) {
        for difference in &mut differences {
            measure_for_advice(launch, difference, expected, actual)?;
        }
    }
    Ok(differences)
}

/// Fills in `max_expected` where the verdict has not needed it, unless that would read too much.
fn measure_for_advice(
    launch: &Launch,
    difference: &mut Difference,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<(), Error> {
    if !difference.is_float() || difference.max_expected.is_some() {
        return Ok(());
    }
    let region = Region {
        view: difference.view.clone(),
        check: difference.check.clone(),
    };
    let windows = windows_to_read(&region, expected, actual);
    let read_bytes: u64 = windows.iter().map(|(_, it)| it.end - it.start).sum();
    if region.view.bytes() - read_bytes <= MAX_BYTES_READ_FOR_ADVICE {
        difference.max_expected = Some(largest_magnitude(launch, &region, expected)?);
    }
    Ok(())
}

/// Returns how one region differs, unless it is identical.
fn difference_in(
    launch: &Launch,
    region: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Option<Difference>, Error> {
    let windows = windows_to_read(region, expected, actual);
    if windows.is_empty() {
        return Ok(None);
    }
    let allowance = Allowance::of(launch, region, expected)?;
    let region = allowance.apply_to(region);
    let mut tally = tally_windows(launch, &region, windows, expected, actual)?;
    if tally.differing == 0 && tally.ignored == 0 {
        return Ok(None);
    }
    if allowance.forgives(Refused::in_tally(&tally)) {
        tally.forgive_outliers();
    }
    Ok(Some(Difference {
        max_expected: allowance.magnitude,
        allowed_outliers: allowance.outliers,
        ..Difference::new(region, tally)
    }))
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
        let windows = windows_to_read(&region, expected, actual);
        if windows.is_empty() {
            continue;
        }
        let allowance = Allowance::of(launch, &region, expected)?;
        let Region { view, check } = allowance.apply_to(&region);
        let mut reader = PairReader::new(launch, view.allocation, expected, actual);
        let mut refused = Refused::default();
        for (first_index, bytes) in windows {
            let (expected, actual) = reader.read(bytes)?;
            let tally = Tally::of(&check, first_index, expected, actual);
            refused.add(Refused::in_tally(&tally));
            if !allowance.forgives(refused) {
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

/// Compares these windows of a region, which are read and tallied in parallel.
fn tally_windows(
    launch: &Launch,
    Region { view, check }: &Region,
    windows: Vec<(u64, Range<u64>)>,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Tally, Error> {
    windows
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

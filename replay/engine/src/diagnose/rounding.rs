//! Tells whether a difference between outputs is of the size that rounding explains.
//!
//! OpenCL lets a compiler fuse and approximate floating-point operations, so two correct drivers
//! may disagree a little. The manual's page on bug reports states the limits that are used here.

use crate::compare::Difference;
use crate::memory::Snapshot;
use crate::replay::Prepared;
use crate::survey::Precision;
use clreplay_format::element::Scalar;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::{bundle, signature};
use opencl_sys::{CL_SNORM_INT8, CL_UNORM_INT_101010};

/// How much of an argument is read to learn the magnitude of its values.
const SAMPLE_BYTES: u64 = 64 << 10;

/// Returns whether rounding explains how an argument differs from `expected`: in each of its fields
/// that is beyond the tolerance, if it has fields.
pub(crate) fn explains(
    prepared: &Prepared,
    expected: &Snapshot,
    difference: &Difference,
) -> Result<bool, bundle::Error> {
    let fields = difference.by_field().iter();
    for field in fields.filter(|field| field.is_beyond_tolerance()) {
        if !explains_values(prepared, expected, field)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn explains_values(
    prepared: &Prepared,
    expected: &Snapshot,
    difference: &Difference,
) -> Result<bool, bundle::Error> {
    let Some(element) = difference.element else {
        return Ok(false);
    };
    let tally = &difference.tally;
    match element.scalar {
        Scalar::Half | Scalar::Float | Scalar::Double => {}
        // These may be pixels that were computed as floats, and then rounded the other way.
        Scalar::Char | Scalar::Uchar | Scalar::Short | Scalar::Ushort => {
            return Ok(tally.max_abs <= 1.0 && may_come_from_floats(prepared, difference));
        }
        Scalar::Int | Scalar::Uint | Scalar::Long | Scalar::Ulong => return Ok(false),
    }
    let precision = Precision::of(element.scalar);
    if tally.not_finite > 0 {
        return Ok(false);
    }
    if tally.max_ulp <= precision.rounding_ulp {
        return Ok(true);
    }
    // Where large terms cancel, the result is tiny but keeps their error, which is then many units
    // in its last place. The argument's other values stand in for the size of those terms.
    let magnitude = median_magnitude(&prepared.launch, expected, difference, element.scalar)?;
    Ok(tally.max_abs <= precision.rounding_error(magnitude))
}

/// Returns whether the integers of an argument may have been converted from floats.
fn may_come_from_floats(prepared: &Prepared, difference: &Difference) -> bool {
    // OpenCL numbers these channel types in a row.
    const NORMALIZED: std::ops::RangeInclusive<u32> = CL_SNORM_INT8..=CL_UNORM_INT_101010;
    if let Some(index) = difference.argument
        && let Value::Image { shape, .. } = &prepared.launch.arguments[index].value
        && NORMALIZED.contains(&shape.channel_type)
    {
        return true;
    }
    let parts = prepared.program.parts();
    parts.iter().any(|part| signature::mentions(part, "float"))
}

/// Returns the median magnitude in a sample of the expected values, without zeros, infinities
/// and NaNs.
fn median_magnitude(
    launch: &Launch,
    expected: &Snapshot,
    difference: &Difference,
    scalar: Scalar,
) -> Result<f64, bundle::Error> {
    // The sample starts at the first value that differs.
    let start = difference.first_offset().unwrap_or(difference.view.offset);
    let sample = start..start + SAMPLE_BYTES;
    let mut magnitudes = Vec::new();
    difference.for_each_value(launch, [expected.into()], sample, |[value]| {
        let lanes = value.chunks_exact(scalar.size());
        magnitudes.extend(lanes.map(|lane| scalar.value(scalar.bits(lane)).abs()));
    })?;
    magnitudes.retain(|magnitude| magnitude.is_normal());
    magnitudes.sort_by(f64::total_cmp);
    let median = magnitudes.get(magnitudes.len() / 2);
    Ok(median.copied().unwrap_or(0.0))
}

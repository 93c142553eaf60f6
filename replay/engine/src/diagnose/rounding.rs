//! Whether a difference is of the size that rounding explains.

use crate::compare::{Difference, Side};
use anyhow::Result;
use clreplay_format::element::Scalar;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::program::Program;
use opencl_sys::{CL_SNORM_INT8, CL_UNORM_INT_101010};

/// How much of an argument is read to learn the size of its values.
const SAMPLE_BYTES: u64 = 64 << 10;

/// The median size of the expected values, from the first one that differs on.
fn typical(
    launch: &Launch,
    expected: Side,
    difference: &Difference,
    scalar: Scalar,
) -> Result<f64> {
    let (view, mut bytes) = (&difference.view, Vec::new());
    let first = difference
        .tally
        .first
        .first()
        .map_or(0, |sample| sample.index);
    let at = first * (view.bytes() / difference.elements.max(1));
    let row = view.offset + at / view.row_bytes * view.row_pitch;
    let start = row + at % view.row_bytes;
    let mut reader = expected.chunks.reader(
        &launch.allocations[view.allocation],
        &expected.contents[view.allocation],
    );
    reader.read(
        start..(row + view.row_bytes).min(start + SAMPLE_BYTES),
        &mut bytes,
    )?;
    let sizes = bytes
        .chunks_exact(scalar.size())
        .map(|lane| scalar.value(scalar.bits(lane)).abs());
    let mut sizes: Vec<_> = sizes.filter(|size| size.is_normal()).collect();
    sizes.sort_by(f64::total_cmp);
    Ok(sizes.get(sizes.len() / 2).copied().unwrap_or(0.0))
}

pub fn explains(
    launch: &Launch,
    program: &Program,
    expected: Side,
    difference: &Difference,
) -> Result<bool> {
    let (Some(element), tally) = (difference.element, &difference.tally) else {
        return Ok(false);
    };
    // Errors add up over a kernel's operations, so more is allowed than for any one of them.
    let (steps, epsilon) = match element.scalar {
        Scalar::Half => (4, half::f16::EPSILON.to_f64()),
        Scalar::Float => (64, f32::EPSILON.into()),
        Scalar::Double => (64, f64::EPSILON),
        // Pixels that were computed as floats, and rounded the other way.
        Scalar::Char | Scalar::Uchar | Scalar::Short | Scalar::Ushort => {
            let value = difference
                .argument
                .map(|index| &launch.arguments[index].value);
            let is_normalized = matches!(value, Some(Value::Image { shape, .. })
                if (CL_SNORM_INT8..=CL_UNORM_INT_101010).contains(&shape.channel_type));
            let uses_floats = || {
                program
                    .parts()
                    .iter()
                    .any(|part| clreplay_format::signature::mentions(part, "float"))
            };
            return Ok(tally.max_abs <= 1.0 && (is_normalized || uses_floats()));
        }
        Scalar::Int | Scalar::Uint | Scalar::Long | Scalar::Ulong => return Ok(false),
    };
    // Where terms cancel, a tiny error is many units in the result's last place.
    let is_tiny = || {
        anyhow::Ok(
            tally.max_abs
                <= steps as f64 * epsilon * typical(launch, expected, difference, element.scalar)?,
        )
    };
    Ok(tally.not_finite == 0 && (tally.max_ulp <= steps || is_tiny()?))
}

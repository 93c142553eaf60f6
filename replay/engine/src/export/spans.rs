//! The plan's regions, as calls of the exported program's `compare`.

use super::literals::scalar_name;
use crate::plan::{self, Region, Span, ranges};
use crate::rules::{Check, Checks, Tolerance};
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::Launch;
use serde::Serialize;

/// What the templates take as a limit that is not set.
const NO_LIMIT: f64 = -1.0;

/// Elements that follow each other in memory, and how they are compared.
#[derive(Debug, Serialize)]
pub(super) struct ScriptSpan {
    /// The variable of their allocation.
    memory: String,
    /// What a mismatch is reported under.
    label: String,
    /// Where they start in the allocation, in bytes.
    offset: u64,
    count: u64,
    /// The number of the first in its argument.
    first: u64,
    /// The OpenCL type of a lane.
    scalar: String,
    /// How many lanes of each are compared.
    lanes: u8,
    /// How many bytes each takes.
    stride: usize,
    /// The limits in the order of the templates' `Tolerance`, or `None` if the bits must match.
    tolerance: Option<[f64; 3]>,
}

/// Returns what the exported program compares. `variables` has the name of each allocation.
pub(super) fn of(
    launch: &Launch,
    checks: &Checks,
    inputs: &dyn ChunkSource,
    variables: &[String],
) -> Vec<ScriptSpan> {
    let mut spans = Vec::new();
    let mut plain_bytes = vec![Vec::new(); launch.allocations.len()];
    for region in plan::regions(launch, checks, inputs) {
        let allocation = region.view.allocation;
        if is_compared_as_bytes(&region) {
            plain_bytes[allocation].extend(region.view.ranges());
            continue;
        }
        for span in region.spans() {
            spans.push(ScriptSpan::new(&variables[allocation], &region.check, span));
        }
    }

    for (variable, bytes) in variables.iter().zip(plain_bytes) {
        let check = Check::of_bytes(format!("bytes of {variable}"));
        for bytes in ranges::merge(bytes) {
            let span = Span {
                offset: bytes.start,
                elements: bytes,
            };
            spans.push(ScriptSpan::new(variable, &check, span));
        }
    }
    spans
}

/// Returns whether a region is joined with the bytes around it.
///
/// Each span takes a line of the program, and an image whose rows lie apart would take two for
/// every row. Where comparing bytes gives the same verdict, one line does for all of it.
fn is_compared_as_bytes(Region { view, check, .. }: &Region) -> bool {
    check.is_bitwise() && (view.argument.is_none() || view.rows > 1)
}

impl ScriptSpan {
    fn new(variable: &str, check: &Check, span: Span) -> ScriptSpan {
        let element = check.compared_element();
        let has_tolerance = element.scalar.is_float() && check.tolerance.has_float_limit();
        ScriptSpan {
            memory: variable.into(),
            label: check.name.clone(),
            offset: span.offset,
            count: span.elements.end - span.elements.start,
            first: span.elements.start,
            scalar: scalar_name(element.scalar),
            lanes: element.lanes,
            stride: element.size(),
            tolerance: has_tolerance.then(|| limits(check.tolerance)),
        }
    }
}

/// The pattern names every field, so that a new limit does not compile until exports apply it too.
fn limits(Tolerance { ulp, abs, rel, .. }: Tolerance) -> [f64; 3] {
    [ulp.map(|ulp| ulp as f64), abs, rel].map(|limit| limit.unwrap_or(NO_LIMIT))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{
        Zeros, buffer, buffer_at, check, float_image, image_with_pitch, launch, pointer_to, svm,
    };
    use crate::rules::Padding;

    /// Returns a line for each span: its label, its bytes, and the lanes that it compares.
    fn described(launch: &Launch, checks: &[Check]) -> Vec<String> {
        let describe = |span: &ScriptSpan| {
            let bytes = span.offset..span.offset + span.count * span.stride as u64;
            format!("{} {bytes:?} {}x{}", span.label, span.scalar, span.lanes)
        };
        let spans = of(launch, &checks.to_vec().into(), &Zeros, &["m0".into()]);
        spans.iter().map(describe).collect()
    }

    fn with_tolerance(mut check: Check) -> Check {
        check.tolerance.ulp = Some(1);
        check
    }

    /// Returns a launch with an image of two rows of 8 bytes, which start 16 bytes apart.
    fn with_padded_image() -> Launch {
        launch([buffer(24)], [image_with_pitch(float_image(2, 2), 16)])
    }

    #[test]
    fn a_fourth_lane_that_may_be_data_is_compared() {
        let mut check = check("points", "float3");
        check.padding = Padding::Compared;
        let launch = launch([svm(0x1000, 32)], [pointer_to(0)]);
        assert_eq!(described(&launch, &[check]), ["points 0..32 floatx4"]);
    }

    #[test]
    fn an_exact_image_with_padded_rows_takes_one_line() {
        assert_eq!(
            described(&with_padded_image(), &[check("image", "float")]),
            ["bytes of m0 0..24 ucharx1"]
        );
    }

    #[test]
    fn a_tolerance_covers_the_rows_of_an_image_and_not_the_bytes_between() {
        let check = with_tolerance(check("image", "float"));
        assert_eq!(
            described(&with_padded_image(), &[check]),
            [
                "image 0..8 floatx1",
                "image 16..24 floatx1",
                "bytes of m0 8..16 ucharx1"
            ]
        );
    }

    #[test]
    fn an_exact_image_stays_exact_under_a_buffer_with_a_tolerance() {
        let mut launch = with_padded_image();
        launch.arguments.push(buffer_at(0, 24).into());
        let checks = [
            check("image", "float"),
            with_tolerance(check("all", "float")),
        ];
        assert_eq!(
            described(&launch, &checks),
            [
                "all 0..24 floatx1",
                "bytes of m0 0..8 ucharx1",
                "bytes of m0 16..24 ucharx1"
            ]
        );
    }
}

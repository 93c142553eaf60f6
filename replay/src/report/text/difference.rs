//! The lines that tell how one argument differs:
//!
//! ```text
//! out (float, 1024 elements): 2 differ, by at most 0.5 (relative 0.25, 2097152 ULP)
//!   [3]  expected 2.0  got 2.5
//! bodies.cell (int, 64 elements): 1 differs, by at most 1
//!   bodies[17].cell  expected 7  got 8
//! ```

use crate::ui;
use clreplay_engine::{Content, Difference, Sample, Tally};
use std::ops::Range;

/// How many of the first differing elements are shown. The worst is shown besides.
const SHOWN_SAMPLES: usize = 3;
/// How many fields of one argument are shown.
const SHOWN_FIELDS: usize = 12;
/// Errors in this range are written as decimals, and others with an exponent.
const DECIMAL_RANGE: Range<f64> = 0.01..1e6;
const IN_PADDING: &str = "in the fourth lane alone";
const ONLY_IN_BITS: &str = "only in the sign of a zero, or the sign or payload of a NaN";

/// Words a difference, in one line and then a line for each element that is shown. One with fields
/// gets such lines for each, those that fail first.
pub fn difference(difference: &Difference) -> String {
    let mut fields: Vec<&Difference> = difference.by_field().iter().collect();
    fields.sort_by_key(|field| !field.is_beyond_tolerance());
    let shown = fields.iter().take(SHOWN_FIELDS);
    let mut lines: Vec<String> = shown.map(|field| values(field, difference)).collect();
    if let Some(more @ 1..) = fields.len().checked_sub(SHOWN_FIELDS) {
        let name = ui::escape(&difference.name);
        lines.push(format!("and {} of {name}", ui::count(more, "more field")));
    }
    lines.join("\n")
}

/// Words how the values of one field of `whole` differ, or those of `whole` itself.
fn values(difference: &Difference, whole: &Difference) -> String {
    let tally = &difference.tally;
    let name = ui::escape(&difference.name);
    let mut extent = extent(difference);
    // Memory that a pointer leads to is named by the pointer, which does not say where it lies.
    if whole.argument.is_none() && !difference.name.starts_with(&whole.name) {
        extent += &format!(", in {}", whole.name);
    }
    if tally.differing == 0 {
        return format!("{name} ({extent}): {}", only_ignored(tally));
    }
    let mut lines = vec![format!("{name} ({extent}): {}", counts(difference))];
    lines.extend(samples(difference));
    lines.join("\n  ")
}

/// Words the type and size of what was compared: `float4, 256 pixels`.
fn extent(difference: &Difference) -> String {
    let count = |unit| ui::count(difference.elements, unit);
    let is_image = difference.view.shape.is_some();
    let extent = match (difference.element, difference.content) {
        (Some(element), _) if is_image => format!("{element}, {}", count("pixel")),
        (Some(element), _) => format!("{element}, {}", count("element")),
        (None, Some(Content::Pointers)) => count("pointer"),
        (None, Some(Content::Padding)) => format!("padding, {}", count("byte")),
        (None, _) => format!("unknown type, {}", count("byte")),
    };
    if difference.is_in_union {
        return format!("{extent}, in a union");
    }
    extent
}

/// Words a tally in which every difference is one that the user allowed.
fn only_ignored(tally: &Tally) -> String {
    let mut text = format!("{} ignored", ui::count(tally.ignored, "difference"));
    if tally.in_padding > 0 {
        text += &format!("; {} {IN_PADDING}", tally.in_padding);
    }
    text
}

/// Words how many elements differ, by how much, and how many are of each special kind.
fn counts(difference: &Difference) -> String {
    let tally = &difference.tally;
    let verb = if tally.differing == 1 {
        "differs"
    } else {
        "differ"
    };
    let mut text = format!("{} {verb}", tally.differing);

    let without_distance = tally.not_finite + tally.only_in_bits;
    let has_finite_errors = difference.element.is_some() && without_distance < tally.differing;
    if has_finite_errors {
        text += &format!(", by at most {}", magnitude(tally.max_abs));
        if difference.is_float() {
            let relative = magnitude(tally.max_rel);
            text += &format!(" (relative {relative}, {} ULP)", tally.max_ulp);
        }
    }

    let mut add_count = |count: u64, kind: &str| {
        if count > 0 {
            text += &format!("; {count} {kind}");
        }
    };
    add_count(tally.not_finite, "with a NaN or an infinity");
    add_count(tally.only_in_bits, ONLY_IN_BITS);
    if tally.beyond_tolerance < tally.differing {
        add_count(tally.beyond_tolerance, "beyond the tolerance");
    }
    add_count(tally.ignored, "more ignored");
    add_count(tally.in_padding, IN_PADDING);
    if let Some(allowed) = difference.allowed_outliers {
        if tally.outliers > 0 {
            let outliers = ui::count(tally.outliers, "outlier");
            text += &format!("; {outliers} forgiven, of {allowed} allowed");
        } else if tally.beyond_tolerance > allowed {
            text += &format!("; {} allowed", ui::count(allowed, "outlier"));
        }
    }
    text
}

pub(super) fn magnitude(error: f64) -> String {
    if error == 0.0 || DECIMAL_RANGE.contains(&error) {
        let to_four_decimals = (error * 1e4).round() / 1e4;
        to_four_decimals.to_string()
    } else {
        format!("{error:.2e}")
    }
}

/// Returns a line for each of the first elements that fail, and one for the worst.
fn samples(difference: &Difference) -> Vec<String> {
    let tally = &difference.tally;
    let mut first = Vec::new();
    if tally.beyond_tolerance > 0 {
        first.extend(tally.first.iter().take(SHOWN_SAMPLES));
    }
    let mut lines: Vec<String> = first.iter().map(|it| sample(it)).collect();

    // Among bytes of unknown type, no error is worse than another.
    if let Some(worst) = &tally.worst
        && difference.element.is_some()
        && !first.contains(&worst)
    {
        lines.push(format!("{}  (the worst)", sample(worst)));
    }
    lines
}

fn sample(sample: &Sample) -> String {
    let place = match (&sample.place, sample.pixel) {
        (Some(place), _) => ui::escape(place),
        (None, Some([x, y, 0])) => format!("[x {x}, y {y}]"),
        (None, Some([x, y, z])) => format!("[x {x}, y {y}, z {z}]"),
        (None, None) => format!("[{}]", sample.index),
    };
    let Sample {
        expected, actual, ..
    } = sample;
    format!("{place}  expected {expected}  got {actual}")
}

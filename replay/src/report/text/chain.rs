//! The lines that tell how the error of a chain grew:
//!
//! ```text
//! the chain #0 to #39 first differs at #0, and first exceeds the tolerance at #12
//!   launch  kernel  worst  differing   absolute  relative  ULP
//!   #0      step    next   256 of 256  5.96e-8   1.19e-7   1      *
//!   #12     step    next   256 of 256  1.61e-3   4.20e-3   54021  *********  first beyond the ...
//! ```

use super::difference::magnitude;
use crate::report::names::{kernel_name, label};
use crate::ui;
use clreplay_engine::internal::chain::{Point, Report};

const TITLES: [&str; 7] = [
    "launch",
    "kernel",
    "worst",
    "differing",
    "absolute",
    "relative",
    "ULP",
];
/// The length of the bar of the largest error. The scale is logarithmic.
const LONGEST_BAR: f64 = 16.0;

/// Words a chain in one line, and then in a table of some of its launches if any differs.
pub fn chain(report: &Report) -> String {
    let points = &report.growth.points;
    if points.is_empty() {
        return headline(report);
    }
    let mut rows = vec![TITLES.map(String::from).into()];
    rows.extend(points.iter().map(|point| row(report, point)));
    format!("{}\n{}", headline(report), ui::indent(&ui::table(&rows), 2))
}

fn headline(report: &Report) -> String {
    let label = |number| label(report.process, number);
    let chain = format!(
        "the chain {} to {}",
        label(report.first),
        label(report.last)
    );
    let growth = &report.growth;
    let course = match (growth.first_difference, growth.first_beyond_tolerance) {
        (None, _) => "shows no difference".into(),
        (Some(first), None) => {
            format!(
                "first differs at {}, and stays within the tolerance",
                label(first)
            )
        }
        (Some(first), Some(beyond)) => format!(
            "first differs at {}, and first exceeds the tolerance at {}",
            label(first),
            label(beyond)
        ),
    };
    match growth.compared as u64 {
        0 => format!("{chain} has no launch that could be compared"),
        compared if report.first + compared > report.last => format!("{chain} {course}"),
        compared => format!(
            "{chain} is compared only up to {}; until then it {course}",
            label(report.first + compared - 1)
        ),
    }
}

fn row(report: &Report, point: &Point) -> Vec<String> {
    let mut remarks = Vec::new();
    if report.growth.first_beyond_tolerance == Some(point.number) {
        remarks.push("first beyond the tolerance".into());
    }
    if point.not_finite > 0 {
        remarks.push(format!("{} with a NaN or an infinity", point.not_finite));
    }
    let or_dash = |figure: Option<String>| figure.unwrap_or_else(|| "-".into());
    vec![
        label(report.process, point.number),
        kernel_name(&point.kernel),
        ui::escape(&point.name),
        format!("{} of {}", point.differing, point.elements),
        or_dash(point.max_abs.map(magnitude)),
        or_dash(point.max_rel.map(magnitude)),
        or_dash(point.max_ulp.map(|ulp| ulp.to_string())),
        bar(point, &report.growth.points),
        remarks.join("; "),
    ]
}

/// Draws where a point's absolute error lies between the least and the largest.
fn bar(point: &Point, all: &[Point]) -> String {
    let height_of = |it: &Point| it.max_abs.map(f64::ln).filter(|it| it.is_finite());
    let Some(height) = height_of(point) else {
        return String::new();
    };
    let least = all.iter().filter_map(height_of).fold(height, f64::min);
    let largest = all.iter().filter_map(height_of).fold(height, f64::max);
    let share = if largest > least {
        (height - least) / (largest - least)
    } else {
        0.0
    };
    "*".repeat(1 + (share * (LONGEST_BAR - 1.0)).round() as usize)
}

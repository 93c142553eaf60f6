//! How a chain's error grows, in a few points however many launches there are.

use crate::compare::Difference;
use crate::judge::Outcome;
use crate::verdict::Verdict;
use serde::Serialize;
use std::collections::BTreeSet;

/// The way from the least error to the largest is shown in at most this many steps of equal ratio.
const STEPS: f64 = 10.0;
/// The least ratio of such a step.
const LEAST_RATIO: f64 = 1.5;

/// How the error of a chain grew.
#[derive(Clone, Debug, Serialize)]
pub struct Growth {
    /// The number of the first launch whose outputs differ at all.
    pub first_difference: Option<u64>,
    /// The number of the first whose outputs differ by more than the tolerance.
    pub first_beyond_tolerance: Option<u64>,
    /// Those two, the first with a NaN or an infinity, the one with the largest error, the last that
    /// differs, and some at which the error has reached a new height. They are in order.
    #[serde(rename = "growth")]
    pub points: Vec<Point>,
}

/// The worst argument or field of one launch: the one with the largest absolute error, of those
/// beyond the tolerance if there are any. The figures are those of its difference.
#[derive(Clone, Debug, Serialize)]
#[allow(
    missing_docs,
    reason = "the fields are those of an outcome and a difference"
)]
pub struct Point {
    pub number: u64,
    pub kernel: String,
    pub verdict: Verdict,
    pub name: String,
    pub elements: u64,
    pub differing: u64,
    pub beyond_tolerance: u64,
    pub not_finite: u64,
    /// It is `None` for pointers and for bytes of unknown type, and the next two for integers too.
    pub max_abs: Option<f64>,
    pub max_rel: Option<f64>,
    pub max_ulp: Option<u64>,
}

impl Point {
    fn of(outcome: &Outcome) -> Option<Point> {
        let size = |it: &Difference| it.element.map(|_| it.tally.max_abs);
        let kind = |it: &Difference| (it.is_beyond_tolerance(), it.tally.not_finite > 0);
        let fields = outcome.differences.iter().flat_map(Difference::by_field);
        let worst = fields
            .filter(|it| it.tally.differing > 0)
            .reduce(|worst, it| {
                let is_worse = (kind(it), size(it)) > (kind(worst), size(worst));
                if is_worse { it } else { worst }
            })?;
        let tally = &worst.tally;
        Some(Point {
            number: outcome.number,
            kernel: outcome.kernel.clone(),
            verdict: outcome.verdict,
            name: worst.name.clone(),
            elements: worst.elements,
            differing: tally.differing,
            beyond_tolerance: tally.beyond_tolerance,
            not_finite: tally.not_finite,
            max_abs: size(worst),
            max_rel: worst.is_float().then_some(tally.max_rel),
            max_ulp: worst.is_float().then_some(tally.max_ulp),
        })
    }
}

impl Growth {
    /// Sums up the outcomes of a chain's launches.
    pub(super) fn of(outcomes: &[Outcome]) -> Growth {
        let mut points: Vec<Point> = outcomes.iter().filter_map(Point::of).collect();
        let first_with =
            |has: fn(&Point) -> bool| points.iter().find(|it| has(it)).map(|it| it.number);
        let first_difference = first_with(|_| true);
        let first_beyond_tolerance = first_with(|it| it.beyond_tolerance > 0);

        let mut shown = new_heights(&points);
        shown.extend(first_difference);
        shown.extend(first_beyond_tolerance);
        shown.extend(first_with(|it| it.not_finite > 0));
        shown.extend(points.last().map(|it| it.number));
        points.retain(|point| shown.contains(&point.number));
        Growth {
            first_difference,
            first_beyond_tolerance,
            points,
        }
    }
}

/// Returns the numbers of the launches at which the error has grown by another step, and of the
/// first at which it is largest.
fn new_heights(points: &[Point]) -> BTreeSet<u64> {
    let errors = points
        .iter()
        .filter_map(|it| Some((it.number, it.max_abs?)));
    let errors: Vec<(u64, f64)> = errors
        .filter(|(_, it)| *it > 0.0 && it.is_finite())
        .collect();
    let Some(&(_, first)) = errors.first() else {
        return BTreeSet::new();
    };
    let largest = errors.iter().map(|(_, error)| *error).fold(first, f64::max);
    let ratio = ((largest.ln() - first.ln()) / STEPS).exp().max(LEAST_RATIO);

    let mut numbers = BTreeSet::new();
    let mut next_height = first;
    for (number, error) in errors {
        if error >= next_height.min(largest) {
            numbers.insert(number);
            next_height = error * ratio;
        }
        if error == largest {
            break;
        }
    }
    numbers
}

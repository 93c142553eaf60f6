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
    /// How many launches were compared with their references.
    pub compared: usize,
    /// The number of the first launch whose outputs differ at all.
    pub first_difference: Option<u64>,
    /// The number of the first whose outputs differ by more than the tolerance.
    pub first_beyond_tolerance: Option<u64>,
    /// Those two, the first with a NaN or an infinity, the one with the largest error, the last
    /// that differs, and some at which the error has reached a new height. They are in order.
    #[serde(rename = "growth")]
    pub points: Vec<Point>,
}

/// The worst argument or field of one launch: the one with the largest absolute error, of those
/// beyond the tolerance if there are any. The figures are those of its difference.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    /// The launch's number.
    pub number: u64,
    /// Its kernel.
    pub kernel: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// The name of the argument or the field.
    pub name: String,
    /// How many elements that has.
    pub elements: u64,
    /// How many of them differ.
    pub differing: u64,
    /// How many of those the tolerance refuses.
    pub beyond_tolerance: u64,
    /// How many of those that differ have a NaN or an infinity against something else.
    pub not_finite: u64,
    /// The largest absolute error, if they are numbers.
    pub max_abs: Option<f64>,
    /// The largest relative error, if they are floats.
    pub max_rel: Option<f64>,
    /// The largest error in units in the last place, if they are floats.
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
        let compared = outcomes.iter().filter(|it| was_compared(it));
        let mut points: Vec<Point> = compared.clone().filter_map(Point::of).collect();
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
            compared: compared.count(),
            first_difference,
            first_beyond_tolerance,
            points,
        }
    }
}

/// Returns whether a launch's verdict comes from comparing its outputs.
pub(super) fn was_compared(outcome: &Outcome) -> bool {
    matches!(
        outcome.verdict,
        Verdict::Identical | Verdict::Close | Verdict::Differs
    )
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

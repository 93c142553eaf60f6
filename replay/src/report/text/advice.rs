//! Advice on the flags under which a launch that differs would pass.

use clreplay_engine::{Difference, Outcome};

/// Returns a line for each flag that could make the launch's differences acceptable.
pub fn ways_to_accept(outcome: &Outcome) -> Vec<String> {
    let differences = &outcome.differences;
    // A tolerance that fits this run of a kernel which disagrees with itself may not fit the next.
    let is_repeatable = outcome.disagreeing_runs == 0;
    let advice = [
        least_tolerances(differences).filter(|_| is_repeatable),
        differences.iter().find_map(state_unknown_type),
        differences.iter().find_map(ignore_padding),
    ];
    advice.into_iter().flatten().collect()
}

/// Names the least tolerances that accept all the differences, if they are all in finite floats.
fn least_tolerances(differences: &[Difference]) -> Option<String> {
    let mut largest_ulp = None;
    let mut largest_abs = 0.0_f64;
    let mut largest_rel = 0.0_f64;
    for difference in differences.iter().filter(|it| it.tally.differing > 0) {
        let tally = &difference.tally;
        if !difference.is_float() || tally.not_finite > 0 {
            return None;
        }
        largest_ulp = largest_ulp.max(Some(tally.max_ulp));
        largest_abs = largest_abs.max(tally.max_abs);
        largest_rel = largest_rel.max(tally.max_rel);
    }

    let mut flags = vec![format!("--ulp {}", largest_ulp?)];
    if let Some(limit) = rounded_up(largest_abs) {
        flags.push(format!("--abs {limit}"));
    }
    if let Some(limit) = rounded_up(largest_rel) {
        flags.push(format!("--rel {limit}"));
    }
    Some(format!("{} would accept this", flags.join(" or ")))
}

/// Words the least number of two digits that is not below `error`, such as `1.2e-7`. Returns `None`
/// if that could not be a tolerance.
fn rounded_up(error: f64) -> Option<String> {
    // Formatting rounds to the nearest, so the error is raised until that is high enough. A step is
    // less than the distance between any two such numbers, and all the steps are more.
    const STEP: f64 = 0.004;
    const STEPS: u8 = 40;

    if error <= 0.0 {
        return None;
    }
    let is_enough = |limit: f64| limit >= error && limit.is_finite();
    (0..STEPS)
        .map(|step| format!("{:.1e}", error * (1.0 + STEP * f64::from(step))))
        .find(|text| text.parse().is_ok_and(is_enough))
}

/// Suggests `--type` for an argument that differs and was compared as bytes.
fn state_unknown_type(difference: &Difference) -> Option<String> {
    let is_untyped_argument = difference.argument.is_some() && difference.element.is_none();
    if !is_untyped_argument || difference.tally.differing == 0 {
        return None;
    }
    let name = &difference.name;
    Some(format!(
        "if it holds one type, state it: --type {name}=float, for example"
    ))
}

/// Suggests `--type` for a pointer to 3-vectors that differ in their fourth lane.
fn ignore_padding(difference: &Difference) -> Option<String> {
    if difference.tally.in_padding <= difference.tally.ignored {
        return None;
    }
    let name = &difference.name;
    let element = difference.element?;
    Some(format!(
        "if all that follows this pointer is {element}, --type {name}={element} ignores the padding"
    ))
}

#[cfg(test)]
mod tests {
    use super::rounded_up;

    #[test]
    fn a_suggested_limit_is_never_below_the_error() {
        assert_eq!(rounded_up(1.21e-7).unwrap(), "1.3e-7");
        assert_eq!(rounded_up(9.91).unwrap(), "1.0e1");
        assert_eq!(rounded_up(0.25).unwrap(), "2.5e-1");
    }

    #[test]
    fn no_limit_is_suggested_for_an_error_of_zero_or_without_bound() {
        assert_eq!(rounded_up(0.0), None);
        assert_eq!(rounded_up(f64::INFINITY), None);
    }
}

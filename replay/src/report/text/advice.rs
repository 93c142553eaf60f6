//! Advice on the flags under which a launch that differs would pass.

use crate::ui;
use clreplay_engine::internal::rules::{rounded_up, scaled_error};
use clreplay_engine::{Difference, Note, Outcome};

/// Returns a line for each flag that could make the launch's differences acceptable.
pub fn ways_to_accept(outcome: &Outcome) -> Vec<String> {
    let differences = &outcome.differences;
    // A tolerance that fits this run of a kernel which disagrees with itself may not fit the next.
    let is_repeatable = outcome.disagreeing_runs == 0;
    let advice = [
        least_tolerances(differences).filter(|_| is_repeatable),
        cover_all_runs(outcome),
        state_unknown_type(outcome),
        differences.iter().find_map(ignore_padding),
    ];
    advice.into_iter().flatten().collect()
}

/// Suggests `--suggest-rules` for a kernel whose floats vary from run to run.
fn cover_all_runs(outcome: &Outcome) -> Option<String> {
    let mut fields = outcome.differences.iter().flat_map(Difference::by_field);
    let has_wrong_floats = fields.any(|it| it.is_float() && it.is_beyond_tolerance());
    (outcome.disagreeing_runs > 0 && has_wrong_floats)
        .then(|| "if that comes from atomics, --suggest-rules finds limits for all the runs".into())
}

/// Names the least limits that accept all the differences, if there are any such limits.
fn least_tolerances(differences: &[Difference]) -> Option<String> {
    let fields = differences.iter().flat_map(Difference::by_field);
    let differing = fields.filter(|it| it.tally.differing > 0);
    let (floats, others): (Vec<_>, Vec<_>) = differing.partition(|it| it.is_float());
    // A flag replaces the rules' limits for its kind of value, so it must also take in the
    // arguments that those have let pass.
    let needs_flag = |kind: &[&Difference]| kind.iter().any(|it| it.is_beyond_tolerance());

    let mut for_integers = None;
    if needs_flag(&others) {
        for_integers = Some(least_integer_limit(&others)?);
    }
    if !needs_flag(&floats) {
        return for_integers.map(|flag| format!("{flag} would accept this"));
    }
    let mut advice = least_float_limits(&floats)?.join(" or ") + " would accept this";
    if let Some(flag) = least_scaled_limit(&floats) {
        advice += &format!(", as would {flag}");
    }
    if let Some(flag) = for_integers {
        advice = format!("together with {flag}, {advice}");
    }
    Some(advice)
}

/// Returns the least `--int-abs`, unless it does not reach some memory that fails.
fn least_integer_limit(differences: &[&Difference]) -> Option<String> {
    let mut largest = 0;
    for difference in differences {
        if difference.takes_int_abs() {
            largest = largest.max(difference.tally.max_ulp);
        } else if difference.is_beyond_tolerance() {
            return None;
        }
    }
    Some(format!("--int-abs {largest}"))
}

/// Returns the least `--ulp`, `--abs` and `--rel`, if all the values are finite.
fn least_float_limits(differences: &[&Difference]) -> Option<Vec<String>> {
    let mut largest_ulp = 0;
    let mut largest_abs = 0.0_f64;
    let mut largest_rel = 0.0_f64;
    for Difference { tally, .. } in differences {
        if tally.not_finite > 0 {
            return None;
        }
        largest_ulp = largest_ulp.max(tally.max_ulp);
        largest_abs = largest_abs.max(tally.max_abs);
        largest_rel = largest_rel.max(tally.max_rel);
    }

    let mut flags = vec![format!("--ulp {largest_ulp}")];
    flags.extend(rounded_up(largest_abs).map(|limit| format!("--abs {limit:.1e}")));
    flags.extend(rounded_up(largest_rel).map(|limit| format!("--rel {limit:.1e}")));
    Some(flags)
}

/// Returns the least `--scaled`, if the magnitude of every argument is known.
fn least_scaled_limit(differences: &[&Difference]) -> Option<String> {
    let mut largest = 0.0_f64;
    for difference in differences {
        largest = largest.max(scaled_error(
            difference.tally.max_abs,
            difference.max_expected?,
        ));
    }
    rounded_up(largest).map(|limit| format!("--scaled {limit:.1e}"))
}

/// Suggests `--type` for memory that differs and was compared as bytes.
fn state_unknown_type(outcome: &Outcome) -> Option<String> {
    // That is bytes because it has two types, and not for want of one.
    let has_changed_layout = |name: &str| {
        let mut notes = outcome.notes.iter();
        notes.any(|note| matches!(note, Note::LayoutChanged(argument) if argument == name))
    };
    let mut fields = outcome.differences.iter().flat_map(Difference::by_field);
    let difference = fields.find(|it| {
        it.is_of_unknown_type() && it.tally.differing > 0 && !has_changed_layout(&it.name)
    })?;
    let name = ui::quoted(&difference.name);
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

//! Folding and suppressing the hazards that were found.

use super::application::*;
use crate::trace::hazards::{Findings, Hazards, Suppression};

/// Returns what is left of three reads of an unset buffer by the kernel `k`.
fn left_by(suppressions: &[&str]) -> Hazards {
    let mut app = Application::new();
    let (queue, buffer) = (app.queue(), app.unset_buffer());
    for _ in 0..3 {
        app.run(queue, "n = p[i];", buffer, 0);
    }
    let suppressions = suppressions.iter().map(|text| text.parse().unwrap());
    let mut findings = Findings::new(suppressions.collect());
    findings.add(app.findings, 1, None);
    findings.hazards()
}

#[test]
fn repeats_are_folded_into_the_first() {
    let hazards = left_by(&[]);
    let [found] = &hazards.found[..] else {
        panic!("{hazards:?}");
    };
    assert_eq!(found.count, 3);
    assert_eq!(
        found.first.parties[1].launch.as_ref().unwrap().number,
        Some(0)
    );
}

#[test]
fn a_suppression_needs_both_its_code_and_its_kernel_to_match() {
    for covering in ["unset", "unset:k", "unset:[j-l]*"] {
        let hazards = left_by(&[covering]);
        assert_eq!((hazards.has_certain(), hazards.suppressed), (false, 3));
    }
    assert!(left_by(&["race", "race:k", "unset:other"]).has_certain());
}

#[test]
fn a_wrong_code_is_answered_with_the_right_ones() {
    let error = "races:k".parse::<Suppression>().unwrap_err().to_string();
    assert!(
        error.contains("`races`") && error.contains("race, host_memory"),
        "{error}"
    );
}

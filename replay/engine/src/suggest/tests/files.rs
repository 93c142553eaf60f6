//! How suggested rules stand beside flags and earlier rules, and how they spell names.

use super::case::Case;
use crate::suggest::{Earlier, Suggester, Suggestion};
use crate::verdict::Status;

#[test]
fn the_rules_do_not_rely_on_the_flags_of_the_run() {
    let mut case = Case::new(&[1.0], &[1.0_f32.next_up()]);
    case.options.tolerance.ulp = Some(100);
    assert_eq!(case.limits(), "ulp = 2");
}

#[test]
fn earlier_rules_stay_and_what_they_accept_still_passes() {
    let earlier = "# Mine.\n[[rule]]\nscaled = 1e-9\nint_abs = 3";
    let small = [1.0, 1e-20];
    let case = Case::new(&small, &[1.0, 2e-20]).and("k", &[1.0], &[1.0_f32.next_up()]);
    let mut case = case.with_rules(earlier);
    let suggestion = case.suggest();
    assert!(suggestion.text.starts_with(earlier));
    assert!(suggestion.text.ends_with("ulp = 2\nscaled = 1e-9\n"));
    assert!(case.passes());
}

#[test]
fn a_rule_for_some_launches_is_not_undone() {
    let nudged = [1.0_f32.next_up()];
    for rule in ["abs = 1", "expect = 'differs'"] {
        let case = Case::new(&[1.0], &nudged).and("k", &[1.0], &nudged);
        let mut case = case.with_rules(&format!("[[rule]]\nlaunch = 0\n{rule}"));
        assert!(case.limits().ends_with(r#"launch = "1", ulp = 2"#));
    }
}

#[test]
fn a_rule_for_another_device_is_not_undone() {
    let case = Case::new(&[1.0], &[1.0_f32.next_up()]);
    let mut case = case.with_rules("[[rule]]\ndevice = 'other'\nabs = 1");
    assert!(case.limits().ends_with(r#"device = "fake", ulp = 2"#));
}

#[test]
fn the_rules_of_one_bundle_are_not_given_to_another() {
    let nudged = || Case::new(&[1.0], &[1.0_f32.next_up()]);
    let mut cases = [nudged().with_rules("[[rule]]\nint_abs = 9"), nudged()];
    let mut suggester = Suggester::default();
    for case in &mut cases {
        case.options.surveys = true;
        case.add_to(&mut suggester);
    }
    let suggestion = Suggestion::of(&suggester).unwrap();
    assert_eq!(suggestion.earlier, Earlier::LeftOut);
    assert!(!suggestion.text.contains("int_abs"));
}

#[test]
fn rules_that_are_one_array_are_not_continued() {
    let case = Case::new(&[1.0], &[1.0_f32.next_up()]);
    let mut case = case.with_rules("rule = [{ int_abs = 9 }]");
    assert_eq!(case.suggest().earlier, Earlier::LeftOut);
}

#[test]
fn a_kernels_name_is_only_text() {
    for name in [
        "k*",
        "k[0]?",
        "k\"\n[[rule]]\nabs = 9 #\\",
        " k\u{a0}\u{202e}",
    ] {
        let mut case = Case::of_kernel(name, &[1.0], &[1.0_f32.next_up()]);
        let text = case.suggest().text;
        assert!(!text.contains('\u{202e}'));
        let mut case = case.and("k0x", &[1.0], &[1.0_f32.next_up()]);
        assert_eq!(case.statuses(), [Status::Passed, Status::Failed], "{text}");
    }
}

/// Returns a case whose first two values are 1 ULP off, and whose other two are off by a factor.
fn with_a_rule_for_half(rule: &str, factor: f32) -> Case {
    let near = 1.0_f32.next_up();
    let case = Case::new(&[1.0; 4], &[near, near, factor, factor]);
    case.with_rules(&format!("[[rule]]\nargument = 'data[2-]'\n{rule}"))
}

#[test]
fn a_rule_for_a_range_is_neither_undone_nor_spread() {
    for (rule, factor) in [("rel = 0.2", 1.1), ("ulp = 0", 1.0), ("abs = 1e-4", 1.0002)] {
        let mut case = with_a_rule_for_half(rule, factor);
        let text = case.suggest().text;
        assert!(case.passes(), "{text}");
        case.outputs[0][0] = 1.00001;
        assert!(!case.passes(), "{text}");
    }
}

#[test]
fn a_range_that_must_be_exact_stays_so() {
    let mut case = with_a_rule_for_half("ulp = 0", 1.0);
    case.suggest();
    case.outputs[0][3] = 1.0_f32.next_up();
    assert!(!case.passes());
}

#[test]
fn a_stated_type_stays_with_the_kernels_that_were_selected() {
    let case = Case::of_kernel("a", &[1e3], &[1e3_f32.next_up()]).and("b", &[1.0], &[1.0]);
    let mut case = case.with_type("data=int");
    let input = case.bundle.open();
    let mut suggester = Suggester::new(&mut case.options);
    suggester.start_bundle(&input).unwrap();
    let first = input.bundle.manifest.entries()[0];
    let mut replay = case.replayer().replay(&input, first, &case.options);
    suggester.add(&mut replay.outcome);

    let text = Suggestion::of(&suggester).unwrap().text;
    let rule = "kernel = \"a\"\nargument = \"data\"\ntype = \"int\"";
    assert!(text.contains(rule), "{text}");
}

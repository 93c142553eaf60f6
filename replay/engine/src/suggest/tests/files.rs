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

//! The report as JUnit XML: a suite for each bundle, and a case for each launch.

use super::{label, text};
use crate::ui;
use anyhow::Result;
use clreplay_engine::Outcome;
use clreplay_engine::verdict::Status;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// Text that XML 1.0 can hold, and that a terminal would not act on.
fn inert(text: &str) -> String {
    ui::indent(text, 0).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(outcome: &Outcome, allow_unjudged: bool) -> TestCase {
    // Viewers show a skipped case as harmless, so only what leaves the exit status at 0 is skipped.
    let mut status = match outcome.status() {
        Status::Passed if outcome.failed_as_expected() => TestCaseStatus::skipped(),
        Status::Passed => TestCaseStatus::success(),
        _ if allow_unjudged && outcome.is_excusable() => TestCaseStatus::skipped(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let details = inert(&text::details(outcome));
    let message = format!(
        "{}: {}",
        text::verdict(outcome),
        details.lines().next().unwrap_or_default()
    );
    status
        .set_type(outcome.verdict.name())
        .set_message(message)
        .set_description(&details);
    let name = format!(
        "{} {}",
        text::kernel_name(&outcome.kernel),
        label(outcome.process, outcome.number)
    );
    let mut case = TestCase::new(inert(&name), status);
    case.set_classname(inert(&ui::escape(&outcome.bundle)));
    case.set_time(Duration::from_secs_f64(outcome.seconds.unwrap_or(0.0)));
    if outcome.verdict.status() == Status::Passed && !details.is_empty() {
        case.set_system_out(details);
    }
    case
}

pub fn document(outcomes: &[Outcome], errors: &[String], allow_unjudged: bool) -> Result<String> {
    let mut report = Report::new("clreplay");
    for outcomes in outcomes.chunk_by(|a, b| a.bundle == b.bundle) {
        let mut suite = TestSuite::new(inert(&ui::escape(&outcomes[0].bundle)));
        for (name, device) in [
            ("captured_on", &outcomes[0].captured_on),
            ("device", &outcomes[0].device),
        ] {
            suite.add_properties(
                device
                    .iter()
                    .map(|device| quick_junit::Property::new(name, inert(&device.to_string()))),
            );
        }
        suite.set_time(Duration::from_secs_f64(
            outcomes
                .iter()
                .filter_map(|it| it.seconds)
                .sum::<f64>()
                .abs(),
        ));
        suite.add_test_cases(outcomes.iter().map(|outcome| case(outcome, allow_unjudged)));
        report.add_test_suite(suite);
    }
    if !errors.is_empty() {
        let mut suite = TestSuite::new("clreplay");
        for (number, error) in (1..).zip(errors) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status
                .set_message(inert(error))
                .set_description(inert(error));
            let mut case = TestCase::new(format!("error {number}"), status);
            case.set_classname("clreplay");
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

//! The report as JUnit XML: a suite for each bundle, and a case for each launch.

use super::names::{label, test_name};
use super::text;
use crate::ui;
use anyhow::Result;
use clreplay_engine::internal::chain;
use clreplay_engine::{Outcome, Status};
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// The name of the report, and of the suite that holds the messages outside any launch.
const TOOL: &str = "clreplay";

/// Returns the XML for these launches, and for the errors and warnings that belong to none of them.
pub fn document(
    outcomes: &[Outcome],
    chains: &[chain::Report],
    errors: &[String],
    warnings: &[String],
    allow_unjudged: bool,
) -> Result<String> {
    let mut report = Report::new(TOOL);
    for of_one_bundle in outcomes.chunk_by(|a, b| a.bundle == b.bundle) {
        let mut suite = bundle_suite(of_one_bundle, allow_unjudged);
        let bundle = &of_one_bundle[0].bundle;
        add_chains(&mut suite, chains.iter().filter(|it| it.bundle == *bundle));
        report.add_test_suite(suite);
    }
    if !errors.is_empty() || !warnings.is_empty() {
        report.add_test_suite(message_suite(errors, warnings));
    }
    Ok(report.to_string()?)
}

/// Returns the suite for the launches of one bundle, of which there is at least one.
fn bundle_suite(outcomes: &[Outcome], allow_unjudged: bool) -> TestSuite {
    let first = &outcomes[0];
    let mut suite = TestSuite::new(suite_name(first));
    for (name, device) in [
        ("captured_on", &first.captured_on),
        ("device", &first.device),
    ] {
        if let Some(device) = device {
            suite.add_property(Property::new(name, xml_safe(&device.to_string())));
        }
    }
    suite.set_time(outcomes.iter().map(kernel_time).sum());
    for outcome in outcomes {
        suite.add_test_case(launch_case(outcome, allow_unjudged));
    }
    suite
}

/// Gives a suite the tables of its chains as its output, and their turning points as properties.
fn add_chains<'a>(suite: &mut TestSuite, chains: impl Iterator<Item = &'a chain::Report>) {
    let mut tables = Vec::new();
    for chain in chains {
        for (name, number) in [
            ("chain_first_difference", chain.growth.first_difference),
            (
                "chain_first_beyond_tolerance",
                chain.growth.first_beyond_tolerance,
            ),
        ] {
            if let Some(number) = number {
                suite.add_property(Property::new(name, label(chain.process, number)));
            }
        }
        tables.push(text::chain(chain));
    }
    if !tables.is_empty() {
        suite.set_system_out(xml_safe(&tables.join("\n\n")));
    }
}

fn suite_name(outcome: &Outcome) -> String {
    xml_safe(&ui::escape(&outcome.bundle))
}

fn launch_case(outcome: &Outcome, allow_unjudged: bool) -> TestCase {
    let details = xml_safe(&text::details(outcome));
    let first_line = details.lines().next().unwrap_or_default();
    let mut status = case_status(outcome, allow_unjudged);
    status.set_type(outcome.verdict.name());
    status.set_message(format!("{}: {first_line}", text::verdict(outcome)));
    status.set_description(&details);

    let kernel = test_name(&outcome.kernel);
    let label = label(outcome.process, outcome.number);
    let mut case = TestCase::new(xml_safe(&format!("{kernel} {label}")), status);
    case.set_classname(suite_name(outcome));
    case.set_time(kernel_time(outcome));
    if let Some(source) = outcome.further_reference() {
        case.add_property(Property::new(
            "reference_from",
            xml_safe(&source.to_string()),
        ));
    }
    // A success has no description, so its details go where viewers show a test's output.
    if outcome.verdict.status() == Status::Passed && !details.is_empty() {
        case.set_system_out(details);
    }
    case
}

/// Viewers show a skipped case as harmless, so only what leaves the exit status at 0 is skipped.
fn case_status(outcome: &Outcome, allow_unjudged: bool) -> TestCaseStatus {
    let is_allowed = outcome.failed_as_expected() || (allow_unjudged && outcome.is_excusable());
    if is_allowed {
        return TestCaseStatus::skipped();
    }
    match outcome.status() {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    }
}

/// Returns a suite with a case for each error, and with the warnings as its output.
fn message_suite(errors: &[String], warnings: &[String]) -> TestSuite {
    let mut suite = TestSuite::new(TOOL);
    if !warnings.is_empty() {
        let lines = warnings
            .iter()
            .map(|it| format!("warning: {}", ui::escape(it)));
        suite.set_system_err(xml_safe(&ui::join(lines, "\n")));
    }
    for (number, error) in (1..).zip(errors) {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(xml_safe(error));
        status.set_description(xml_safe(error));
        let mut case = TestCase::new(format!("error {number}"), status);
        case.set_classname(TOOL);
        suite.add_test_case(case);
    }
    suite
}

fn kernel_time(outcome: &Outcome) -> Duration {
    Duration::from_secs_f64(outcome.seconds.unwrap_or(0.0))
}

/// Returns a text that XML 1.0 can hold, and that a terminal would not act on.
fn xml_safe(text: &str) -> String {
    // These two are no control characters, but XML forbids them too.
    ui::indent(text, 0).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

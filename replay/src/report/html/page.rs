//! What the template `page.html` is filled with.

use super::figure::Figure;
use super::gallery::Gallery;
use crate::report::names::{kernel_name, label};
use crate::report::text;
use crate::{exit, ui};
use anyhow::Result;
use clreplay_engine::internal::chain;
use clreplay_engine::{Note, Outcome, Status};
use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;
use std::collections::BTreeSet;

/// The ending of this name makes the template escape every value as HTML.
const TEMPLATE_NAME: &str = "page.html";
const TEMPLATE: &str = include_str!("page.html");

#[derive(Serialize)]
struct Page<'a> {
    class: Class,
    status: u8,
    summary: String,
    /// The devices that launches were captured on and replayed on, and that of a further reference.
    devices: BTreeSet<(String, String, Option<String>)>,
    errors: Vec<String>,
    warnings: Vec<String>,
    /// The bundle and the table of each chain.
    chains: Vec<(String, String)>,
    launches: Vec<LaunchView<'a>>,
}

/// A status as a CSS class. Launches are listed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Class {
    Failed,
    Unjudged,
    Passed,
}

impl From<Status> for Class {
    fn from(status: Status) -> Class {
        match status {
            Status::Passed => Class::Passed,
            Status::NotJudged => Class::Unjudged,
            _ => Class::Failed,
        }
    }
}

#[derive(Serialize)]
struct LaunchView<'a> {
    /// Its position in the report, which names its anchor.
    id: usize,
    bundle: String,
    label: String,
    kernel: String,
    verdict: String,
    class: Class,
    time: String,
    /// Whether there is more to tell than its row in the table.
    has_section: bool,
    causes: Vec<String>,
    differences: Vec<DifferenceView<'a>>,
    remarks: Vec<String>,
    log: String,
}

#[derive(Serialize)]
struct DifferenceView<'a> {
    text: String,
    figure: Option<&'a Figure>,
    /// Whether any element differs that is not ignored, so that there is something to draw.
    differs: bool,
}

/// Returns the page for a run that ends with `status`.
pub fn page(
    outcomes: &[Outcome],
    chains: &[chain::Report],
    errors: &[String],
    warnings: &[String],
    status: Status,
    gallery: &Gallery,
) -> Result<String> {
    let mut launches = Vec::new();
    let mut devices = BTreeSet::new();
    for (position, outcome) in outcomes.iter().enumerate() {
        launches.push(launch_view(position, outcome, gallery));
        if let (Some(captured_on), Some(device)) = (&outcome.captured_on, &outcome.device) {
            let source = outcome.further_reference().map(ui::escape);
            devices.insert((ui::escape(captured_on), ui::escape(device), source));
        }
    }
    launches.sort_by_key(|launch| launch.class);

    let page = Page {
        class: status.into(),
        status: exit::code(status),
        summary: text::summary(outcomes),
        devices,
        errors: errors.iter().map(|error| ui::indent(error, 0)).collect(),
        warnings: warnings.iter().map(ui::escape).collect(),
        chains: (chains.iter())
            .map(|it| (ui::escape(&it.bundle), text::chain(it)))
            .collect(),
        launches,
    };
    Ok(Environment::new().render_named_str(TEMPLATE_NAME, TEMPLATE, Serde(page))?)
}

fn launch_view<'a>(position: usize, outcome: &Outcome, gallery: &'a Gallery) -> LaunchView<'a> {
    let mut differences = Vec::new();
    for (place, difference) in outcome.differences.iter().enumerate() {
        differences.push(DifferenceView {
            text: text::difference(difference),
            figure: gallery.figure(position, place),
            differs: difference.tally.differing > 0,
        });
    }
    // The launches that changed nothing share one warning, since there may be thousands.
    let has_own_note = !outcome.notes.iter().all(Note::is_about_idle_launch);
    let has_section = !outcome.is_unremarkable() || !differences.is_empty() || has_own_note;
    LaunchView {
        id: position,
        bundle: ui::escape(&outcome.bundle),
        label: label(outcome.process, outcome.number),
        kernel: kernel_name(&outcome.kernel),
        verdict: text::verdict(outcome),
        class: outcome.status().into(),
        time: text::kernel_time(outcome),
        has_section,
        causes: text::causes(outcome),
        differences,
        remarks: text::remarks(outcome),
        log: ui::indent(&outcome.log, 0),
    }
}

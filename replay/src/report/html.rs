//! The report as one web page, with no script and nothing to fetch.

use super::figures::{self, Figure};
use super::{label, text};
use crate::ui;
use anyhow::Result;
use clreplay_engine::Outcome;
use clreplay_engine::compare::{Check, MemoryState};
use clreplay_engine::verdict::Status;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// How many arguments get pictures: those of launches that fail, and those of launches that pass.
const FIGURES: [usize; 2] = [100, 20];

/// The pictures so far, by the position of the outcome and of its difference.
#[derive(Default)]
pub struct Gallery {
    figures: HashMap<(usize, usize), Figure>,
    drawn: [usize; 2],
}

impl Gallery {
    /// Draws the differences of the outcome at `position`, while its memory is at hand.
    pub fn add(
        &mut self,
        position: usize,
        replay: &clreplay_engine::Replay,
        checks: &[Check],
    ) -> Result<()> {
        let (Some(prepared), Some(outputs)) = (&replay.prepared, &replay.outputs) else {
            return Ok(());
        };
        let Some(reference) = prepared.reference() else {
            return Ok(());
        };
        let (outcome, launch) = (&replay.outcome, &prepared.launch);
        let sides = [&reference, outputs].map(MemoryState::from);
        let kind = usize::from(outcome.status() == Status::Passed);
        let differing = outcome
            .differences
            .iter()
            .enumerate()
            .filter(|(_, it)| it.tally.differing > 0);
        for (at, difference) in differing.take(FIGURES[kind] - self.drawn[kind]) {
            let check = difference
                .argument
                .map(|index| checks[index].clone())
                .unwrap_or_default();
            self.figures.insert(
                (position, at),
                figures::draw(launch, difference, &check, sides)?,
            );
            self.drawn[kind] += 1;
        }
        Ok(())
    }
}

fn class(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::NotJudged => "unjudged",
        _ => "failed",
    }
}

pub fn page(
    outcomes: &[Outcome],
    errors: &[String],
    warnings: &[String],
    status: Status,
    gallery: &Gallery,
) -> Result<String> {
    let launch = |(position, outcome): (usize, &Outcome)| {
        let differences = outcome.differences.iter().enumerate().map(|(at, difference)| {
            let figure = gallery.figures.get(&(position, at));
            json!({"text": text::difference(difference), "figure": figure, "differs": difference.tally.differing > 0})
        });
        json!({
            "id": position,
            "bundle": ui::escape(&outcome.bundle),
            "label": label(outcome.process, outcome.number),
            "kernel": text::kernel_name(&outcome.kernel),
            "verdict": text::verdict(outcome),
            "class": class(outcome.status()),
            "time": outcome.seconds.map(|seconds| ui::time(Duration::from_secs_f64(seconds))).unwrap_or_default(),
            "told": !outcome.is_unremarkable() || !outcome.differences.is_empty() || !outcome.notes.is_empty(),
            "before": text::causes(outcome),
            "differences": differences.collect::<Vec<_>>(),
            "after": text::remarks(outcome),
            "log": ui::indent(&outcome.log, 0),
        })
    };
    let mut launches: Vec<_> = outcomes.iter().enumerate().map(launch).collect();
    launches.sort_by_key(|it| {
        ["failed", "unjudged", "passed"]
            .iter()
            .position(|class| it["class"] == *class)
    });
    let devices = outcomes
        .iter()
        .filter_map(|it| Some([it.captured_on.as_ref()?, it.device.as_ref()?].map(ui::escape)));
    let context = json!({
        "class": class(status),
        "status": crate::exit::code(status),
        "summary": text::summary(outcomes),
        "devices": devices.collect::<BTreeSet<_>>(),
        "errors": errors.iter().map(|it| ui::indent(it, 0)).collect::<Vec<_>>(),
        "warnings": warnings.iter().map(ui::escape).collect::<Vec<_>>(),
        "launches": launches,
    });
    // The name's ending turns on HTML escaping.
    let template = ("page.html", include_str!("page.html"));
    Ok(minijinja::Environment::new().render_named_str(
        template.0,
        template.1,
        minijinja::value::Serde(context),
    )?)
}

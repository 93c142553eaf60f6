//! What `clreplay run` has found so far, and the reports that are written from it.

use super::args::Output;
use super::suggestion;
use crate::commands::reports::{write_json, write_report};
use crate::report::{html, junit};
use crate::{exit, stdout, ui};
use anyhow::Result;
use clreplay_engine::internal::chain;
use clreplay_engine::internal::suggest::{Suggester, Suggestion};
use clreplay_engine::{Input, Outcome, Status, Verdict};
use clreplay_format::bundle::Loss;
use std::collections::BTreeMap;
use std::path::Path;

/// Everything that goes into the reports and the exit status.
#[derive(Default)]
pub(super) struct Results {
    pub(super) outcomes: Vec<Outcome>,
    /// What came of each chain, under `--chain`.
    pub(super) chains: Vec<chain::Report>,
    /// The pictures of the HTML report.
    pub(super) gallery: html::Gallery,
    /// What `--suggest-rules` has gathered.
    pub(super) suggester: Option<Suggester>,
    /// The errors that belong to no launch.
    errors: Vec<String>,
    /// The status of each of those errors.
    error_statuses: Vec<Status>,
    warnings: Vec<String>,
    losses: Vec<BundleLoss>,
}

/// A loss that concerns the selection, as the JSON report has it.
#[derive(serde::Serialize)]
struct BundleLoss {
    bundle: String,
    #[serde(flatten)]
    loss: Loss,
}

impl Results {
    /// Prints an error, and keeps it for the reports and the exit status.
    pub(super) fn error(&mut self, error: impl Into<anyhow::Error>) {
        let error = error.into();
        let message = format!("{error:#}");
        ui::error(&message);
        self.errors.push(message);
        self.error_statuses.push(exit::status_of(&error));
    }

    /// Prints a warning, and keeps it for the reports.
    pub(super) fn warn(&mut self, warning: String) {
        ui::warn(&warning);
        self.warnings.push(warning);
    }

    /// Keeps a bundle's losses for the JSON report.
    pub(super) fn add_losses(&mut self, input: &Input, losses: Vec<Loss>) {
        for loss in losses {
            let bundle = input.name.display().to_string();
            self.losses.push(BundleLoss { bundle, loss });
        }
    }

    /// Returns the worst status of the launches and the errors.
    pub(super) fn status(&self, output: &Output) -> Status {
        let counts = |outcome: &&Outcome| !(output.allow_unjudged && outcome.is_excusable());
        let of_launches = self.outcomes.iter().filter(counts).map(Outcome::status);
        Status::worst(of_launches.chain(self.error_statuses.iter().copied()))
    }

    /// Writes each report that is asked for. One that cannot be written is an error, which does not
    /// stop the others. The JSON comes last, so that the status in it is the exit status.
    pub(super) fn write_reports(&mut self, output: &Output) {
        if let Some(path) = &output.suggest_rules
            && let Err(error) = self.write_rules(path)
        {
            self.error(error);
        }
        if let Err(error) = stdout::check() {
            self.error(error);
        }
        if let Some(path) = &output.junit
            && let Err(error) = self.write_junit(path, output)
        {
            self.error(error);
        }
        if let Some(path) = &output.html
            && let Err(error) = self.write_html(path, output)
        {
            self.error(error);
        }
        if let Some(path) = &output.json
            && let Err(error) = self.write_json(path, output)
        {
            self.error(error);
        }
    }

    /// Writes the suggested rules, unless no bundle was replayed. Such a file would lack the rules
    /// that the bundle has, and is not to take their place.
    fn write_rules(&mut self, path: &Path) -> Result<()> {
        let Some(rules) = self.suggester.as_ref().and_then(Suggestion::of) else {
            self.warn("no rules are suggested, since nothing was replayed".into());
            return Ok(());
        };
        for warning in suggestion::warnings(&rules) {
            self.warn(warning);
        }
        suggestion::write(path, &rules)
    }

    fn write_junit(&self, path: &Path, output: &Output) -> Result<()> {
        let document = junit::document(
            &self.outcomes,
            &self.chains,
            &self.errors,
            &self.warnings,
            output.allow_unjudged,
        )?;
        write_report(path, document.trim_end())
    }

    fn write_html(&self, path: &Path, output: &Output) -> Result<()> {
        let page = html::page(
            &self.outcomes,
            &self.chains,
            &self.errors,
            &self.warnings,
            self.status(output),
            &self.gallery,
        )?;
        write_report(path, &page)
    }

    fn write_json(&self, path: &Path, output: &Output) -> Result<()> {
        let mut report = serde_json::json!({
            "status": exit::code(self.status(output)),
            "summary": self.verdict_counts(),
            "errors": self.errors,
            "warnings": self.warnings,
            "losses": self.losses,
            "launches": self.outcomes,
        });
        if !self.chains.is_empty() {
            report["chains"] = serde_json::to_value(&self.chains)?;
        }
        write_json(path, &report)
    }

    /// Returns how many launches have each verdict.
    fn verdict_counts(&self) -> BTreeMap<Verdict, u64> {
        let mut counts = BTreeMap::new();
        for outcome in &self.outcomes {
            *counts.entry(outcome.verdict).or_default() += 1;
        }
        counts
    }
}

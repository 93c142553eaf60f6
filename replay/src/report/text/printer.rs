//! The lines that the terminal gets for each launch, as soon as it has been replayed.

use super::outcome::{details, kernel_time, verdict};
use crate::report::names::{kernel_name, label};
use crate::ui;
use clreplay_engine::{Outcome, Status};
use clreplay_format::bundle::IndexEntry;
use console::style;
use std::collections::HashSet;

/// A longer kernel name pushes its own verdict aside, rather than widen the whole column.
const MAX_KERNEL_WIDTH: usize = 40;
/// The length of the longest verdict, `build_failed`.
const VERDICT_WIDTH: usize = 12;

/// Words the launches of one bundle, in aligned columns, and says nothing twice.
pub struct Printer {
    label_width: usize,
    kernel_width: usize,
    /// Whether a launch that passes with nothing to tell gets a line too.
    lists_every_launch: bool,
    /// The lines that named the devices last.
    named_devices: String,
    /// The notes that have been printed.
    printed_notes: HashSet<String>,
}

impl Printer {
    /// Makes a printer whose columns fit these launches.
    pub fn new(entries: &[IndexEntry], lists_every_launch: bool) -> Printer {
        let mut label_width = 0;
        let mut kernel_width = 0;
        for entry in entries {
            label_width = label_width.max(label(entry.id.process, entry.id.number).len());
            kernel_width = kernel_width.max(kernel_name(entry.kernel).len());
        }
        Printer {
            label_width,
            kernel_width: kernel_width.min(MAX_KERNEL_WIDTH),
            lists_every_launch,
            named_devices: String::new(),
            printed_notes: HashSet::new(),
        }
    }

    /// Gives no further line to a launch that passes with nothing to tell.
    pub fn pass_over_unremarkable(&mut self) {
        self.lists_every_launch = false;
    }

    /// Returns the whole lines to print for a launch. There may be none.
    pub fn launch(&mut self, outcome: &Outcome) -> String {
        let mut text = self.devices_if_changed(outcome).unwrap_or_default();
        let has_new_note = self.remember_notes(outcome);
        if !self.lists_every_launch && outcome.is_unremarkable() && !has_new_note {
            return text;
        }

        text += &self.headline(outcome);
        text.push('\n');
        // The details start under the kernel's name.
        let indent = "  ".len() + self.label_width + "  ".len();
        for line in details(outcome).lines() {
            text += &ui::indent(line, indent);
            text.push('\n');
        }
        text
    }

    /// Names the devices, unless they are those of the launch before. The one that the reference
    /// comes from is named only if it is not the capturing one.
    fn devices_if_changed(&mut self, outcome: &Outcome) -> Option<String> {
        let captured_on = ui::escape(outcome.captured_on.as_ref()?);
        let replaying_on = ui::escape(outcome.device.as_ref()?);
        let mut lines = format!("captured on  {captured_on}\nreplaying on {replaying_on}\n");
        if let Some(source) = outcome.further_reference() {
            lines += &format!("reference of {}\n", ui::escape(source));
        }
        if self.named_devices == lines {
            return None;
        }
        self.named_devices.clone_from(&lines);
        Some(lines + "\n")
    }

    /// Remembers a launch's notes, and returns whether any of them is new.
    fn remember_notes(&mut self, outcome: &Outcome) -> bool {
        let known_before = self.printed_notes.len();
        let notes = outcome.notes.iter().map(ToString::to_string);
        self.printed_notes.extend(notes);
        self.printed_notes.len() > known_before
    }

    /// Returns a line such as `  #42  blur  identical     1.2 ms`.
    fn headline(&self, outcome: &Outcome) -> String {
        let Printer {
            label_width,
            kernel_width,
            ..
        } = *self;
        let label = label(outcome.process, outcome.number);
        let kernel = kernel_name(&outcome.kernel);
        let verdict = format!("{:VERDICT_WIDTH$}", verdict(outcome));
        let verdict = match outcome.status() {
            Status::Passed => style(verdict).green(),
            Status::NotJudged => style(verdict).yellow(),
            _ => style(verdict.to_uppercase()).red().bold(),
        };
        let time = kernel_time(outcome);
        let line = format!("  {label:label_width$}  {kernel:kernel_width$}  {verdict}  {time}");
        line.trim_end().into()
    }
}

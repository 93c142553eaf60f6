//! The table in which `pack` lists what a bundle would tell whoever receives it.

use super::names::kernel_name;
use crate::ui;
use clreplay_engine::internal::pack::{CodeKind, DisclosedProgram, Disclosure};
use clreplay_format::names::RULES;
use std::collections::BTreeSet;

/// The most items that are listed under one heading.
const SHOWN_ITEMS: usize = 20;

/// Returns the table, with a heading for each kind of thing.
pub fn table(disclosure: &Disclosure) -> String {
    let kernels: BTreeSet<_> = disclosure
        .kernels
        .iter()
        .map(|it| kernel_name(it))
        .collect();
    let kernel_names = ui::join_truncated(kernels, SHOWN_ITEMS);
    let programs = disclosure.programs.iter();
    let commands = disclosure.commands.iter();

    let mut table = Table::default();
    table.add(
        "launches",
        [format!("{} of {kernel_names}", disclosure.launches)],
    );
    table.add("source", programs.map(|(key, it)| program(key, it)));
    table.add("options", &disclosure.options);
    table.add("data", [data(disclosure)]);
    table.add_or_none("paths", &disclosure.paths);
    table.add_or_none("command line", commands.map(|it| ui::command_line(it)));
    table.add("device", &disclosure.devices);
    table.add("notes", &disclosure.notes);
    table.add("rules", disclosure.has_rules.then_some(RULES));
    ui::table(&table.rows)
}

fn program(key: &str, program: &DisclosedProgram) -> String {
    let kinds = program.kinds.iter().map(|kind| match kind {
        CodeKind::Source => "its whole source",
        CodeKind::Headers => "headers",
        CodeKind::Il => "SPIR-V",
        CodeKind::Binary => "a binary",
    });
    let kinds = ui::join(kinds, ", ");
    format!("program {key}: {kinds} ({})", ui::size(program.bytes))
}

fn data(disclosure: &Disclosure) -> String {
    match disclosure.memory_bytes {
        Some(bytes) => format!(
            "argument values, and {} of memory from before and after the launches",
            ui::size(bytes)
        ),
        None => "argument values, and hashes of memory".into(),
    }
}

/// Rows of a heading and an item. The heading stands only beside its first item.
#[derive(Default)]
struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Adds the items in alphabetical order. A heading without items is left out.
    fn add(&mut self, heading: &str, items: impl IntoIterator<Item = impl ToString>) {
        let sorted: BTreeSet<String> = items.into_iter().map(|it| it.to_string()).collect();
        let left_out = sorted.len().saturating_sub(SHOWN_ITEMS);
        let mut shown: Vec<String> = sorted.into_iter().take(SHOWN_ITEMS).collect();
        if left_out > 0 {
            shown.push(format!("and {left_out} more"));
        }
        for (place, item) in shown.into_iter().enumerate() {
            let heading = if place == 0 { heading } else { "" };
            self.rows
                .push(vec![format!("  {heading}"), ui::escape(item)]);
        }
    }

    /// Adds the items, or says that there are none: that is what the reader hopes to see.
    fn add_or_none(&mut self, heading: &str, items: impl IntoIterator<Item = impl ToString>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.add(heading, items);
        } else {
            self.add(heading, ["none"]);
        }
    }
}

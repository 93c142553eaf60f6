//! The running totals of calls and commands, over all processes.

use crate::trace::statistics::{Durations, Statistics};
use crate::trace::summary::{CallTotals, KernelTotals, TransferTotals};
use clreplay_format::kernel_name::{demangled, readable};
use clreplay_format::launch::LaunchId;
use clreplay_wire::trace::{CommandName, EntryPoint};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Host time, with a row for each entry point.
#[derive(Default)]
pub struct CallTable {
    rows: Vec<CallRow>,
}

struct CallRow {
    entry_point: EntryPoint,
    durations: Durations,
    failed: u64,
}

impl CallTable {
    /// Makes the rows. Every process has the same entry points, so only the first list counts.
    pub fn declare(&mut self, entry_points: Vec<EntryPoint>) {
        if !self.rows.is_empty() {
            return;
        }
        let new_row = |entry_point| CallRow {
            entry_point,
            durations: Durations::default(),
            failed: 0,
        };
        self.rows = entry_points.into_iter().map(new_row).collect();
    }

    /// Counts a call, and returns its entry point.
    pub fn add(&mut self, index: u16, duration: u64, failed: bool) -> Option<&EntryPoint> {
        let row = self.rows.get_mut(usize::from(index))?;
        row.durations.add(duration);
        row.failed += u64::from(failed);
        Some(&row.entry_point)
    }

    pub fn totals(&self) -> Vec<CallTotals> {
        let totals_of = |row: &CallRow| {
            Some(CallTotals {
                times: row.durations.statistics()?,
                name: row.entry_point.name.clone(),
                failed: row.failed,
            })
        };
        let mut totals: Vec<_> = self.rows.iter().filter_map(totals_of).collect();
        totals.sort_by_cached_key(|row| longest_first(&row.times, &row.name));
        totals
    }
}

/// Device time, with a row for each name of a command.
#[derive(Default)]
pub struct CommandTable {
    rows: Vec<CommandRow>,
    by_name: BTreeMap<CommandName, RowId>,
}

/// A row of the [`CommandTable`].
#[derive(Clone, Copy)]
pub struct RowId(usize);

struct CommandRow {
    name: CommandName,
    /// The name for people.
    title: String,
    durations: Durations,
    bytes: u64,
    slowest: Option<LaunchId>,
}

impl CommandTable {
    /// Returns the row for a name, which is made if no process has used the name yet.
    pub fn row_for(&mut self, name: CommandName) -> RowId {
        if let Some(&row) = self.by_name.get(&name) {
            return row;
        }
        let row = RowId(self.rows.len());
        self.by_name.insert(name.clone(), row);
        self.rows.push(CommandRow {
            title: title_of(&name, readable),
            name,
            durations: Durations::default(),
            bytes: 0,
            slowest: None,
        });
        row
    }

    pub fn title(&self, row: RowId) -> &str {
        &self.rows[row.0].title
    }

    /// Counts a command that has ended.
    pub fn add(&mut self, row: RowId, duration: u64, bytes: u64, launch: Option<LaunchId>) {
        let row = &mut self.rows[row.0];
        if duration >= row.durations.maximum() {
            row.slowest = launch;
        }
        row.durations.add(duration);
        row.bytes = row.bytes.saturating_add(bytes);
    }

    pub fn kernels(&self) -> Vec<KernelTotals> {
        let totals_of = |row: &CommandRow| match &row.name {
            CommandName::Kernel { function, .. } => Some(KernelTotals {
                times: row.durations.statistics()?,
                name: title_of(&row.name, demangled),
                readable_name: row.title.clone(),
                function: function.clone(),
                slowest: row.slowest,
            }),
            CommandName::Transfer(_) => None,
        };
        let mut totals: Vec<_> = self.rows.iter().filter_map(totals_of).collect();
        totals.sort_by_cached_key(|row| longest_first(&row.times, &row.name));
        totals
    }

    pub fn transfers(&self) -> Vec<TransferTotals> {
        let totals_of = |row: &CommandRow| match &row.name {
            CommandName::Transfer(name) => Some(TransferTotals {
                times: row.durations.statistics()?,
                name: name.clone(),
                bytes: row.bytes,
            }),
            CommandName::Kernel { .. } => None,
        };
        let mut totals: Vec<_> = self.rows.iter().filter_map(totals_of).collect();
        totals.sort_by_cached_key(|row| longest_first(&row.times, &row.name));
        totals
    }
}

/// Returns the key that sorts rows by their total time, and equal ones by their name.
fn longest_first(times: &Statistics, name: &str) -> (Reverse<u64>, String) {
    (Reverse(times.total), name.into())
}

/// Returns what a command is called. `spell` words the name of a kernel.
fn title_of(name: &CommandName, spell: fn(&str) -> Cow<'_, str>) -> String {
    match name {
        CommandName::Transfer(entry_point) => entry_point.clone(),
        CommandName::Kernel {
            function,
            work_size,
        } => match work_size {
            Some(work_size) => format!("{} {work_size}", spell(function)),
            None => spell(function).into(),
        },
    }
}

//! Prints what `--print` and `--stats` ask for, launch by launch, as it is read.

use super::request::Request;
use crate::report::show::{self, ValueTable};
use crate::stdout::{self, Stdout};
use crate::ui;
use anyhow::{Context, Result};
use clreplay_engine::Status;
use clreplay_engine::internal::launches::Launches;
use clreplay_engine::internal::values::{Listing, Scanner, ValueType};
use clreplay_format::bundle::{self, IndexEntry};
use clreplay_format::launch::LaunchId;
use std::io::{self, Write};

/// Why the values of a launch were not all printed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Stop {
    /// The launch is damaged. The next one may be whole.
    Unread(#[from] bundle::Error),
    /// Standard output takes no more.
    Unwritten(#[from] io::Error),
}

/// Prints the values of each launch, and stops as soon as nobody reads them.
pub fn print(launches: &Launches, entries: &[IndexEntry], request: &Request) -> Result<Status> {
    let mut printer = Printer {
        launches,
        request,
        scanner: Scanner::new(&launches.chunks),
        has_printed: false,
        has_met_bytes: false,
    };
    let mut status = Status::Passed;
    for entry in entries.iter().filter(|entry| !entry.id.build) {
        match printer.print_launch(entry.id) {
            Ok(()) => {}
            Err(Stop::Unread(error)) => {
                ui::error(error);
                status = Status::BadInput;
            }
            Err(Stop::Unwritten(error)) => {
                let written = stdout::ignoring_closed_pipe(Err(error));
                written.context("cannot write to standard output")?;
                break;
            }
        }
    }
    if printer.has_met_bytes {
        ui::say("`bytes` have no known type, so they may hide any value; --type states one");
    }
    Ok(status)
}

struct Printer<'a> {
    launches: &'a Launches<'a>,
    request: &'a Request,
    scanner: Scanner<'a>,
    has_printed: bool,
    /// Whether some statistics have been those of bytes of unknown type.
    has_met_bytes: bool,
}

impl Printer<'_> {
    fn print_launch(&mut self, id: LaunchId) -> Result<(), Stop> {
        let typed = self.launches.read(id)?;
        let launch = &typed.launch;
        let map = self.launches.map(&typed);
        let selected = self.request.select(id, &map);
        if selected.is_empty() && !self.request.stats {
            return Ok(());
        }

        let mut out = Stdout;
        let separator = if self.has_printed { "\n" } else { "" };
        self.has_printed = true;
        out.write_all(format!("{separator}{}\n", show::above_values(launch)).as_bytes())?;
        if self.request.stats {
            let statistics = self.scanner.statistics(launch, map.areas())?;
            let mut types = statistics.iter().map(|field| field.value_type);
            self.has_met_bytes |= types.any(|it| it == ValueType::Bytes);
            out.write_all(format!("{}\n", show::statistics_table(&statistics)).as_bytes())?;
        }

        let listing = Listing::new(launch, &self.launches.chunks);
        let mut table = ValueTable::new(&mut out);
        for selected in &selected {
            listing.each_row(selected, |row| table.add(row).map_err(Stop::Unwritten))?;
        }
        Ok(table.finish()?)
    }
}

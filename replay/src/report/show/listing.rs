//! The table of `show --print`, which may have more rows than memory holds.

use super::value;
use crate::ui;
use clreplay_engine::internal::values::Row;
use std::io::{self, Write};

/// How many rows wait to be printed, so that their columns are aligned with each other.
const ROWS_IN_PAGE: usize = 256;
/// What ends the row of a value that the launch changed.
const CHANGED: &str = "changed";

/// The place of a value, and what it was before and after.
type Cells = [String; 3];

/// A table that is printed a page at a time. A column widens when a page needs that.
pub struct ValueTable<'a> {
    out: &'a mut dyn Write,
    /// The rows that wait, each with whether its value changed.
    page: Vec<(Cells, bool)>,
    widths: [usize; 3],
    has_titles: bool,
}

impl<'a> ValueTable<'a> {
    /// Starts a table, which prints nothing unless it gets a row.
    pub fn new(out: &'a mut dyn Write) -> ValueTable<'a> {
        ValueTable {
            out,
            page: Vec::new(),
            widths: [0; 3],
            has_titles: false,
        }
    }

    /// Adds a row.
    pub fn add(&mut self, row: Row) -> io::Result<()> {
        let before = value::describe(row.before);
        let after = match row.after {
            Some(after) if row.is_changed() => value::describe(after),
            Some(_) => before.clone(),
            None => String::new(),
        };
        let cells = [ui::escape(row.name), before, after];
        self.page.push((cells, row.is_changed()));
        if self.page.len() == ROWS_IN_PAGE {
            self.print_page()?;
        }
        Ok(())
    }

    /// Prints the rows that still wait.
    pub fn finish(mut self) -> io::Result<()> {
        self.print_page()
    }

    fn print_page(&mut self) -> io::Result<()> {
        if !self.has_titles && !self.page.is_empty() {
            let has_after = self.page.iter().any(|([.., after], _)| !after.is_empty());
            let titles = ["place", "before", if has_after { "after" } else { "" }];
            self.page.insert(0, (titles.map(String::from), false));
            self.has_titles = true;
        }
        for (cells, _) in &self.page {
            for (width, cell) in self.widths.iter_mut().zip(cells) {
                *width = cell.chars().count().max(*width);
            }
        }

        let mut text = String::new();
        for (cells, is_changed) in self.page.drain(..) {
            text += "  ";
            for (cell, width) in cells.iter().zip(self.widths) {
                text += cell;
                text.extend(std::iter::repeat_n(' ', width + 2 - cell.chars().count()));
            }
            if is_changed {
                text += CHANGED;
            }
            text.truncate(text.trim_end().len());
            text.push('\n');
        }
        self.out.write_all(text.as_bytes())
    }
}

//! OLD

use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

pub use clreplay_format::text::*;

/// Prints a line of a command's result. A closed pipe is not our failure, and must not change the exit status.
pub fn out(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints a message about the work, on standard error.
pub fn say(message: impl Display) {
    let _ = writeln!(
        std::io::stderr(),
        "clreplay: {}",
        indent(&message.to_string(), 0)
    );
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {}", escape(message)));
}

pub fn error(message: impl Display) {
    let label = console::style("error:").red().bold().for_stderr();
    let _ = writeln!(
        std::io::stderr(),
        "clreplay: {label} {}",
        indent(&message.to_string(), 0)
    );
}

/// Rows in aligned columns. Cells must be plain already.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| console::measure_text_width(cell))
            .max()
    };
    let widths: Vec<_> = (0..).map_while(width).map(|width| width.min(60)).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| console::pad_str(cell, width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A bar on standard error, drawn only on a terminal. It counts items, or bytes if `in_bytes`.
pub fn progress(doing: &str, total: u64, in_bytes: bool) -> ProgressBar {
    let amount = if in_bytes {
        "{binary_bytes}/{binary_total_bytes}"
    } else {
        "{pos}/{len}"
    };
    let style = ProgressStyle::with_template(&format!(
        "{doing} {{bar:30}} {amount} {{elapsed}} {{wide_msg}}"
    ));
    let bar = ProgressBar::new(total).with_style(style.expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}

//! The terminal. Text from a bundle or an application goes through [`plain`] or [`lines`] before it is shown.

use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

/// Whether a terminal would act on the character, or reorder what follows it.
pub fn acts(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// One line with nothing that [`acts`].
pub fn plain(text: impl Display) -> String {
    text.to_string()
        .chars()
        .flat_map(|c| {
            if acts(c) {
                c.escape_default().collect()
            } else {
                vec![c]
            }
        })
        .collect()
}

/// Text of several lines, each made plain and indented.
pub fn lines(text: &str, indent: usize) -> String {
    let line = |line: &str| format!("{:indent$}{}", "", plain(line.replace('\t', "    ")));
    text.trim_end()
        .lines()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Prints a line of a command's result. A closed pipe is not our failure, and must not change the exit status.
pub fn out(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints a message about the work, on standard error.
pub fn say(message: impl Display) {
    let _ = writeln!(
        std::io::stderr(),
        "clreplay: {}",
        lines(&message.to_string(), 0)
    );
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {}", plain(message)));
}

pub fn error(message: impl Display) {
    let label = console::style("error:").red().bold().for_stderr();
    let _ = writeln!(
        std::io::stderr(),
        "clreplay: {label} {}",
        lines(&message.to_string(), 0)
    );
}

pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{seconds:.2} s"),
        seconds if seconds >= 1e-3 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{:.1} us", seconds * 1e6),
    }
}

/// `1 launch`, `2 launches`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!(
            "{number} {noun}{}",
            if noun.ends_with("ch") || noun.ends_with('s') {
                "es"
            } else {
                "s"
            }
        ),
    }
}

/// The first few items, and how many more there are.
pub fn some(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A word as it must be typed in a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), |quoted| quoted.into_owned())
}

pub fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

pub fn command_line(words: &[String]) -> String {
    words
        .iter()
        .map(|word| quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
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

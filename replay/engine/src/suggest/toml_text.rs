//! Lines of TOML, in which a name from an application is never anything but text.

use crate::rules::Tolerance;
use clreplay_format::select::Numbers;
use clreplay_format::text;

/// Comments are wrapped at this column.
const COMMENT_WIDTH: usize = 100;

/// The lines of one `[[rule]]`.
pub(super) struct Table(Vec<String>);

impl Table {
    pub fn new() -> Table {
        Table(vec!["[[rule]]".into()])
    }

    pub fn add_text(&mut self, key: &str, value: &str) {
        self.0.push(format!("{key} = {}", quoted(value)));
    }

    pub fn add_launches(&mut self, launches: &Numbers) {
        self.add_text("launch", &launches.to_string());
    }

    pub fn add_limits(&mut self, limits: Tolerance) {
        let written = limits.written_limits().into_iter();
        (self.0).extend(written.map(|(key, value)| format!("{key} = {value}")));
    }

    /// Returns the rule's text.
    pub fn active(&self) -> String {
        self.0.iter().map(|line| format!("{line}\n")).collect()
    }

    /// Returns the rule as a comment, for the user to take up.
    pub fn commented_out(&self) -> String {
        self.0.iter().map(|line| format!("# {line}\n")).collect()
    }
}

/// Returns a paragraph as the lines of a comment.
pub(super) fn comment(paragraph: &str) -> String {
    let mut lines = String::new();
    let mut line = String::from("#");
    for word in text::escape(paragraph).split(' ') {
        if line.len() > 1 && line.len() + 1 + word.len() > COMMENT_WIDTH {
            lines += &format!("{line}\n");
            line.truncate(1);
        }
        line += &format!(" {word}");
    }
    format!("{lines}{line}\n")
}

/// Returns a TOML string of printable ASCII. A terminal may show the file, and reading it turns
/// some other characters into spaces.
fn quoted(value: &str) -> String {
    let escaped = value.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08X}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

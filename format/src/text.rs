//! Text for people: reading what they saved, and wording amounts, lists and commands.
//!
//! Text from a bundle or an application goes through [`escape`] or [`indent`] before it is shown.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;
use unit_prefix::NumberPrefix;

/// Returns the text of a file that a person saved: in the encoding that its byte-order mark names,
/// or else as UTF-8, with U+FFFD for what is not valid.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}

/// Returns whether a file starts with a byte-order mark, and so names its own encoding.
pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// Returns the bytes after UTF-8's byte-order mark, for a text whose other bytes must stay as they
/// are.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Returns whether a terminal would act on the character, or reorder what follows it.
pub fn is_unsafe_char(c: char) -> bool {
    let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
    c.is_control() || changes_direction || breaks_line
}

/// Returns the text as one line, with an escape such as `\n` for each unsafe character.
pub fn escape(text: impl Display) -> String {
    let mut escaped = String::new();
    for c in text.to_string().chars() {
        if is_unsafe_char(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Returns a text of several lines, each escaped and indented by `width` spaces.
pub fn indent(text: &str, width: usize) -> String {
    let lines = text.trim_end().lines().map(|line| {
        let line = escape(line.replace('\t', "    "));
        format!("{:width$}{line}", "")
    });
    join(lines, "\n")
}

/// Words a number of bytes: `512 B`, `1.50 MiB`.
pub fn size(bytes: u64) -> String {
    match NumberPrefix::binary(bytes as f64) {
        NumberPrefix::Standalone(number) => format!("{number:.0} B"),
        NumberPrefix::Prefixed(prefix, number) => format!("{number:.2} {prefix}B"),
    }
}

/// Words a duration in the unit that suits it: `2.50 s`, `38.6 us`.
pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{seconds:.2} s"),
        seconds if seconds >= 1e-3 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{:.1} us", seconds * 1e6),
    }
}

/// Words a number of things: `1 launch`, `2 launches`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Returns the items with `separator` between them.
pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}

/// Lists at most `most` items, and says how many more there are: `a, b and 3 more`.
pub fn join_truncated(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = join(items.by_ref().take(most), ", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Returns a word as it must be typed in a shell.
pub fn quoted(word: &str) -> String {
    // Only a NUL cannot be quoted, and no real argument holds one.
    shlex::try_quote(word).unwrap_or(word.into()).into_owned()
}

/// Returns a path as it must be typed in a shell.
pub fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

/// Returns a command as it must be typed in a shell.
pub fn command_line(words: &[String]) -> String {
    join(words.iter().map(|word| quoted(word)), " ")
}

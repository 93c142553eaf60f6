//! Splitting a text of build options into options.
//!
//! OpenCL does not say how options are quoted. This follows what drivers do in common, which is
//! roughly what a shell does.

use crate::paths;
use std::ops::Range;

/// The flags whose value is a folder to search for headers.
const FOLDER_FLAGS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];
/// The flags whose value is a file to include.
const FILE_FLAGS: [&str; 2] = ["-include", "-imacros"];
const DEFINE_FLAG: &str = "-D";
const UNDEFINE_FLAG: &str = "-U";
const ESCAPED_QUOTE: &str = "\\\"";

/// One option, together with its value where that is a separate word.
#[derive(Debug, PartialEq)]
pub struct BuildOption {
    /// Where it stands in the text, so that everything else can be passed on untouched.
    pub span: Range<usize>,
    pub kind: OptionKind,
}

/// What an option means, as far as capture and replay need to know.
#[derive(Debug, PartialEq)]
pub enum OptionKind {
    /// `-I`, `-isystem`, `-iquote` or `-idirafter`, and the folder.
    Folder(&'static str, String),
    /// `-include` or `-imacros`, and the file.
    File(&'static str, String),
    /// What follows `-D`, with its quotes: drivers disagree on whether they belong to the value.
    Define(String),
    /// Any other word. `-U NAME` is given as the one word `-UNAME`.
    Other(String),
}

/// Returns the options in a text, in order.
pub fn split(text: &str) -> Vec<BuildOption> {
    let mut options = Vec::new();
    let mut words = word_spans(text).into_iter();
    while let Some(mut span) = words.next() {
        let word = without_enclosing('"', &text[span.clone()]);
        let Some((flag, mut value)) = split_flag(word) else {
            let kind = OptionKind::Other(word.into());
            options.push(BuildOption { span, kind });
            continue;
        };
        // `-I folder` means the same as `-Ifolder`.
        if value.is_empty()
            && let Some(next_word) = words.next()
        {
            span.end = next_word.end;
            value = &text[next_word];
        }
        let kind = match flag {
            DEFINE_FLAG => OptionKind::Define(value.into()),
            UNDEFINE_FLAG => OptionKind::Other(format!("{flag}{value}")),
            _ if FILE_FLAGS.contains(&flag) => OptionKind::File(flag, unquote(value)),
            _ => OptionKind::Folder(flag, unquote(value)),
        };
        options.push(BuildOption { span, kind });
    }
    options
}

/// Does the same for a build in the folder `working_dir`. On Windows a backslash escapes only a
/// quote. Any other is given as a slash, which means the same in a path there.
pub fn split_in(working_dir: &str, text: &str) -> Vec<BuildOption> {
    if !paths::is_windows(working_dir) {
        return split(text);
    }
    // The text keeps its length, so the spans hold for the given one.
    let pieces = text.split(ESCAPED_QUOTE).map(|it| it.replace('\\', "/"));
    split(&Vec::from_iter(pieces).join(ESCAPED_QUOTE))
}

/// Returns a word as a shell would pass it on, without its quotes and escapes.
pub fn unquote(word: &str) -> String {
    let mut plain = String::new();
    let mut chars = without_enclosing('\'', word).chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' => {}
            '\\' => {
                // Before anything else a backslash is itself, as in a path on Windows.
                let escaped = chars.next_if(|next| matches!(next, '"' | ' ' | '\\'));
                plain.push(escaped.unwrap_or('\\'));
            }
            _ => plain.push(c),
        }
    }
    plain
}

/// Returns the flag that a word starts with, and the rest of the word, if that flag takes a value.
fn split_flag(word: &str) -> Option<(&'static str, &str)> {
    let mut flags = FOLDER_FLAGS
        .into_iter()
        .chain(FILE_FLAGS)
        .chain([DEFINE_FLAG, UNDEFINE_FLAG]);
    flags.find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
}

/// Returns a word without the quotes at its two ends, if it has both.
fn without_enclosing(quote: char, word: &str) -> &str {
    let inside = word
        .strip_prefix(quote)
        .and_then(|it| it.strip_suffix(quote));
    inside.unwrap_or(word)
}

/// Returns where each word lies. A word ends at white space that is neither quoted nor escaped.
fn word_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut word_start = None;
    let mut open_quote = None;
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        if is_escaped {
            is_escaped = false;
            continue;
        }
        if c.is_ascii_whitespace() && open_quote.is_none() {
            if let Some(start) = word_start.take() {
                spans.push(start..at);
            }
            continue;
        }
        word_start.get_or_insert(at);
        match c {
            '\\' => is_escaped = true,
            _ if open_quote == Some(c) => open_quote = None,
            // A quote that is never closed is an ordinary character, as in `-I/home/o'neil`.
            '"' | '\'' if open_quote.is_none() && text[at + 1..].contains(c) => {
                open_quote = Some(c);
            }
            _ => {}
        }
    }
    if let Some(start) = word_start {
        spans.push(start..text.len());
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::OptionKind::{Define, Folder, Other};
    use super::*;

    fn kinds(text: &str) -> Vec<OptionKind> {
        split(text).into_iter().map(|option| option.kind).collect()
    }

    #[test]
    fn a_value_may_be_joined_to_its_flag_or_follow_it() {
        let folder = || Folder("-I", "src".into());
        assert_eq!(kinds("-Isrc -I src"), [folder(), folder()]);
    }

    #[test]
    fn quotes_and_escapes_keep_a_space_in_a_path() {
        let folder = || Folder("-I", "my src".into());
        let text = r#"-I "my src" -Imy\ src "-Imy src""#;
        assert_eq!(kinds(text), [folder(), folder(), folder()]);
    }

    #[test]
    fn a_quote_that_is_never_closed_does_not_swallow_the_next_option() {
        let expected = [Folder("-I", "o'neil".into()), Other("-w".into())];
        assert_eq!(kinds("-Io'neil -w"), expected);
    }

    #[test]
    fn a_definition_keeps_its_quotes() {
        assert_eq!(kinds(r#"-D A="b c""#), [Define(r#"A="b c""#.into())]);
    }
}

//! Splitting build options into words.

use std::ops::Range;

/// One option, together with its value where that is a separate word.
#[derive(Debug, PartialEq)]
pub struct BuildOption {
    /// Where it stands in the text, so that everything else can be passed on untouched.
    pub span: Range<usize>,
    pub kind: OptionKind,
}

#[derive(Debug, PartialEq)]
pub enum OptionKind {
    /// `-I`, `-isystem`, `-iquote` or `-idirafter`, and the folder.
    Folder(&'static str, String),
    /// `-include` or `-imacros`, and the file.
    File(&'static str, String),
    /// What follows `-D`, with its quotes: drivers disagree on whether they belong to the value.
    Define(String),
    Other(String),
}

/// The spans of words, which end at white space outside quotes.
fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut quote, mut escaped) = (Vec::new(), None, None, false);
    for (at, c) in text.char_indices() {
        if c.is_ascii_whitespace() && quote.is_none() && !escaped {
            words.extend(start.take().map(|start| start..at));
            continue;
        }
        start.get_or_insert(at);
        match quote {
            _ if escaped => {}
            Some(open) if open == c => quote = None,
            None if (c == '"' || c == '\'') && text[at + 1..].contains(c) => quote = Some(c),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

/// A word as a shell would pass it on.
pub fn unquote(word: &str) -> String {
    let word = word
        .strip_prefix('\'')
        .and_then(|word| word.strip_suffix('\''))
        .unwrap_or(word);
    let (mut plain, mut chars) = (String::new(), word.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => plain.push(
                chars
                    .next_if(|next| matches!(next, '"' | ' ' | '\\'))
                    .unwrap_or(c),
            ),
            '"' => {}
            _ => plain.push(c),
        }
    }
    plain
}

pub fn split(text: &str) -> Vec<BuildOption> {
    const WITH_VALUE: [&str; 8] = [
        "-I",
        "-isystem",
        "-iquote",
        "-idirafter",
        "-include",
        "-imacros",
        "-D",
        "-U",
    ];
    let mut options = Vec::new();
    let mut words = words(text).into_iter();
    while let Some(mut span) = words.next() {
        let word = &text[span.clone()];
        let word = word
            .strip_prefix('"')
            .and_then(|word| word.strip_suffix('"'))
            .unwrap_or(word);
        let Some((flag, mut value)) = WITH_VALUE
            .iter()
            .find_map(|&flag| Some((flag, word.strip_prefix(flag)?)))
        else {
            options.push(BuildOption {
                span,
                kind: OptionKind::Other(word.into()),
            });
            continue;
        };
        if value.is_empty()
            && let Some(next) = words.next()
        {
            span.end = next.end;
            value = &text[next];
        }
        let kind = match flag {
            "-D" => OptionKind::Define(value.into()),
            "-U" => OptionKind::Other(format!("-U{value}")),
            "-include" | "-imacros" => OptionKind::File(flag, unquote(value)),
            _ => OptionKind::Folder(flag, unquote(value)),
        };
        options.push(BuildOption { span, kind });
    }
    options
}

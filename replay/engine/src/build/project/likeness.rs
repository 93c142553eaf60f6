//! Tells whether two texts are the same, or may be versions of one file.

use clreplay_format::text::without_bom;
use clreplay_source::tokens::{self, clean, is_identifier};
use std::collections::HashSet;

/// From this [`likeness`] up, two texts may be versions of one file.
const MIN_LIKENESS: f64 = 0.5;
/// A file that is this many times as long as the recorded text, plus [`GROWTH_ALLOWANCE`], is not
/// taken for a version of it. That saves measuring the likeness of large files.
const MAX_GROWTH: usize = 4;
/// How many more bytes a file may have, so that a short text has room to grow.
const GROWTH_ALLOWANCE: usize = 4096;

/// Returns whether two texts differ at most in how an editor or a checkout has saved them.
pub(super) fn is_same_text(first: &[u8], second: &[u8]) -> bool {
    first == second || plain_bytes(first).eq(plain_bytes(second))
}

fn plain_bytes(text: &[u8]) -> impl Iterator<Item = &u8> {
    let text = without_bom(text).trim_ascii_end();
    text.iter().filter(|&&byte| byte != b'\r')
}

/// Returns whether `text` is enough like `recorded` to be taken for it, whatever its name.
pub(super) fn resembles(text: &[u8], recorded: &[u8]) -> bool {
    text.len() < MAX_GROWTH * recorded.len() + GROWTH_ALLOWANCE
        && likeness(recorded, text) >= MIN_LIKENESS
}

/// Returns whether a file that has the name of a recorded one may be a version of it: it resembles
/// it, or defines a macro or a function that it does.
pub(super) fn may_be_version_of(text: &[u8], recorded: &[u8]) -> bool {
    is_same_text(text, recorded)
        || resembles(text, recorded)
        || !definitions(text).is_disjoint(&definitions(recorded))
}

/// Returns the names of the functions and of the macros that a text defines.
pub(super) fn definitions(text: &[u8]) -> HashSet<String> {
    functions(text).into_iter().chain(macros(text)).collect()
}

/// Returns whether one of two texts has most of the other's definitions, or resembles it.
pub(super) fn is_close_to(text: &[u8], recorded: &[u8]) -> bool {
    let own = definitions(text);
    let others = definitions(recorded);
    let shared = own.intersection(&others).count();
    shared * 2 > own.len().min(others.len()) || resembles(text, recorded)
}

/// A `#define`.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Macro {
    pub(super) name: String,
    /// The tokens after the name.
    value: Vec<String>,
}

/// Returns each `#define` of a text.
pub(super) fn all_macros(text: &[u8]) -> Vec<Macro> {
    let cleaned = clean(text);
    let macros = tokens::defines(&cleaned).filter_map(|definition| {
        let mut words = tokens::tokens(definition).map(String::from);
        Some(Macro {
            name: words.next()?,
            value: words.collect(),
        })
    });
    macros.collect()
}

/// Returns the name of each macro that a text gives a value. One without a value is left out, since
/// unrelated headers of one name often have the same guard.
fn macros(text: &[u8]) -> impl Iterator<Item = String> {
    let all = all_macros(text).into_iter();
    all.filter(|it| !it.value.is_empty()).map(|it| it.name)
}

/// Returns the names in the conditions of a text's `#if`, `#ifdef` and the like.
pub(super) fn tested_names(text: &[u8]) -> HashSet<String> {
    let cleaned = clean(text);
    let conditions = cleaned.lines().filter_map(|line| {
        let mut words = tokens::tokens(line.trim_start().strip_prefix('#')?);
        let directive = words.next()?;
        (directive.starts_with("if") || directive.starts_with("elif")).then_some(words)
    });
    let names = conditions.flatten().filter(|token| is_identifier(token));
    names.map(String::from).collect()
}

/// Returns the names of the kernels that a text plainly defines.
pub(super) fn kernels(text: &[u8]) -> HashSet<String> {
    let cleaned = clean(text);
    let mut code = tokens::code(&cleaned).into_iter();
    let mut names = HashSet::new();
    while code.any(|token| matches!(token, "kernel" | "__kernel")) {
        let mut head = code.by_ref().take_while(|it| !matches!(*it, ";" | "{"));
        if head.any(|token| token == "void") {
            names.extend(head.next().map(String::from));
        }
    }
    &names & &functions(text)
}

/// Returns the lines of a text that are not blank, without the space around them.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = without_bom(text).split(|&byte| byte == b'\n');
    all.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

/// Returns the names of the functions that a text plainly defines.
pub(super) fn functions(text: &[u8]) -> HashSet<String> {
    let cleaned = clean(text);
    let mut names = HashSet::new();
    let mut depth = 0_usize;
    // The name before the last list in brackets, outside any function.
    let mut name = None;
    let mut previous = "";
    for token in tokens::code(&cleaned) {
        match token {
            "(" if depth == 0 && is_identifier(previous) && previous != "__attribute__" => {
                name = Some(previous);
            }
            "{" if depth == 0 && previous == ")" => names.extend(name.take().map(String::from)),
            ";" => name = None,
            _ => {}
        }
        match token {
            "(" | "{" => depth += 1,
            ")" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = token;
    }
    names
}

/// Returns the names and keywords in these texts, outside comments.
pub(super) fn words<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> HashSet<String> {
    let mut words = HashSet::new();
    for cleaned in texts.into_iter().map(clean) {
        let names = tokens::tokens(&cleaned).filter(|token| is_identifier(token));
        words.extend(names.map(String::from));
    }
    words
}

/// Returns whether `whole` holds all of `piece`, however the two were saved.
pub(super) fn holds(whole: &[u8], piece: &[u8]) -> bool {
    let whole: Vec<u8> = plain_bytes(whole).copied().collect();
    let piece: Vec<u8> = plain_bytes(piece).copied().collect();
    memchr::memmem::find(&whole, &piece).is_some()
}

/// Returns the share, from 0 to 1, of pairs of neighbouring tokens that two texts have in common.
fn likeness(first: &[u8], second: &[u8]) -> f64 {
    let first = clean(first);
    let second = clean(second);
    let first_pairs = token_pairs(&first);
    let second_pairs = token_pairs(&second);
    let shared = first_pairs.intersection(&second_pairs).count();
    let total = first_pairs.len() + second_pairs.len();
    2.0 * shared as f64 / total.max(1) as f64
}

fn token_pairs(text: &str) -> HashSet<(&str, &str)> {
    let successors = tokens::tokens(text).skip(1);
    tokens::tokens(text).zip(successors).collect()
}

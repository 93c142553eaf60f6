//! Rewrites the absolute paths in source text and in macros, so that they lead into the mirror.
//!
//! `#include "/usr/include/a.h"` loses its first slash. The compiler is then told to search the
//! mirror's root, where it finds `usr/include/a.h`.

use clreplay_format::program::{Blob, Source};
use clreplay_format::text::without_bom;
use clreplay_source::paths::normalize;
use clreplay_source::tokens::directive;
use std::collections::BTreeSet;

/// The bytes after which a slash may start a path.
const BEFORE_PATH: &[u8] = b"\"<'= \t(,";
/// The bytes that open a header's name in an `#include`.
const OPENING_QUOTES: &[u8] = b"\"<";
/// The bytes that end a path which is not in quotes.
const AFTER_BARE_PATH: &[u8] = b"\">' \t\r\n),\\";
/// The bytes that end a path in quotes, which may hold spaces.
const AFTER_QUOTED_PATH: &[u8] = b"\">\\";

/// The kind of text that a path stands in, which decides how sure we are that it is one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// An `#include`, where whatever is in quotes is a path.
    Include,
    /// A macro or a condition, where only what leads to a recorded header is taken for a path.
    Macro,
}

/// A rewriter of the texts of one source.
pub(super) struct Rewriter {
    /// The normalized paths of the recorded headers.
    header_paths: BTreeSet<String>,
    has_rewritten: bool,
}

impl Rewriter {
    pub(super) fn new(source: &Source) -> Rewriter {
        let embedded = source.embedded.iter();
        let absolute = embedded.filter(|header| header.path.starts_with('/'));
        let headers = source.headers.iter().chain(absolute);
        Rewriter {
            header_paths: headers.map(|header| normalize(&header.path)).collect(),
            has_rewritten: false,
        }
    }

    /// Returns whether any path has lost its slash, so that the mirror's root must be searched.
    pub(super) fn has_rewritten(&self) -> bool {
        self.has_rewritten
    }

    /// Rewrites the directives of a main text or a header. All other bytes stay as they are,
    /// whatever their encoding.
    pub(super) fn rewrite_file(&mut self, text: &[u8]) -> Blob {
        // A byte-order mark would hide a directive on the first line.
        let text = without_bom(text);
        let mut rewritten = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            match context_of(line) {
                Some(context) => rewritten.extend(self.rewrite(line, context)),
                None => rewritten.extend_from_slice(line),
            }
        }
        rewritten.into()
    }

    /// Rewrites a `-D` option, whose value an `#include` may use.
    pub(super) fn rewrite_define(&mut self, option: &str) -> String {
        let rewritten = self.rewrite(option.as_bytes(), Context::Macro);
        String::from_utf8(rewritten).expect("only slashes were removed")
    }

    fn rewrite(&mut self, text: &[u8], context: Context) -> Vec<u8> {
        let mut rewritten = Vec::with_capacity(text.len());
        for (at, &byte) in text.iter().enumerate() {
            if byte == b'/' && at > 0 && self.starts_path(text[at - 1], &text[at..], context) {
                self.has_rewritten = true;
            } else {
                rewritten.push(byte);
            }
        }
        rewritten
    }

    /// Returns whether the slash that opens `rest`, and follows `previous`, starts a header's path.
    fn starts_path(&self, previous: u8, rest: &[u8], context: Context) -> bool {
        if context == Context::Include && OPENING_QUOTES.contains(&previous) {
            return true;
        }
        let starts_comment = matches!(rest.get(1), Some(b'/' | b'*'));
        if !BEFORE_PATH.contains(&previous) || starts_comment {
            return false;
        }
        let bare = up_to_any(rest, AFTER_BARE_PATH);
        // In `a /tmp`, the slash divides.
        if previous.is_ascii_whitespace() && !bare[1..].contains(&b'/') {
            return false;
        }
        self.leads_to_header(bare) || self.leads_to_header(up_to_any(rest, AFTER_QUOTED_PATH))
    }

    /// Returns whether `path` is a recorded header, or a folder above one.
    fn leads_to_header(&self, path: &[u8]) -> bool {
        let path = normalize(&String::from_utf8_lossy(path));
        let folder = format!("{path}/");
        // In sorted order, whatever the folder holds comes straight after the folder's own path.
        let next = self.header_paths.range(folder.clone()..).next();
        self.header_paths.contains(&path) || next.is_some_and(|next| next.starts_with(&folder))
    }
}

/// Returns what kind of directive a line is, if it is one that can hold a header's path.
pub(super) fn context_of(line: &[u8]) -> Option<Context> {
    let line = String::from_utf8_lossy(line);
    let (name, _rest) = directive(&line)?;
    match name {
        "include" | "include_next" | "import" | "embed" => Some(Context::Include),
        "define" | "if" | "elif" => Some(Context::Macro),
        _ => None,
    }
}

/// Returns the start of `text`, up to the first byte that is one of `ends`.
fn up_to_any<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    let end = text.iter().position(|byte| ends.contains(byte));
    &text[..end.unwrap_or(text.len())]
}

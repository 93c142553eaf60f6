//! Restates a source from Windows in the paths of one tree, which the mirror can then lay out.
//!
//! Drives and shares become folders, and each backslash in a header's name a slash, which every
//! compiler takes. Paths keep their case: a capture records a header as its `#include` spells it.

use super::options::as_value;
use super::rewriter::{Context, context_of};
use clreplay_format::program::{Blob, Header, Source};
use clreplay_format::text::without_bom;
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{in_one_tree, is_windows, join};

/// The bytes that stand before and after a header's name.
const QUOTES: &[u8] = b"\"<>";

/// Returns a source and its options as they would be had they been captured in the tree.
pub(super) fn restate(source: &Source, options: &str) -> (Source, String) {
    let restater = Restater {
        working_dir: &source.working_dir,
        header_places: source
            .headers
            .iter()
            .map(|it| in_one_tree(&it.path))
            .collect(),
    };
    let header = |header: &Header| Header {
        path: restater.name(&header.path),
        text: restater.file(&header.text),
    };
    let restated = Source {
        text: restater.file(&source.text),
        working_dir: in_one_tree(&source.working_dir),
        headers: source.headers.iter().map(header).collect(),
        embedded: source.embedded.iter().map(header).collect(),
    };
    (restated, restater.options(options))
}

struct Restater<'a> {
    working_dir: &'a str,
    /// Where each recorded header lies in the tree.
    header_places: Vec<String>,
}

impl Restater<'_> {
    /// Restates the name of a file or a folder. A relative one stays relative.
    fn name(&self, name: &str) -> String {
        if is_windows(name) || name.starts_with(['\\', '/']) {
            return in_one_tree(&join(self.working_dir, name));
        }
        name.replace('\\', "/")
    }

    fn options(&self, given: &str) -> String {
        let mut text = String::new();
        let mut copied_up_to = 0;
        for option in options::split_in(self.working_dir, given) {
            let replacement = match &option.kind {
                OptionKind::Folder(flag, path) | OptionKind::File(flag, path) => {
                    format!("{flag} {}", as_value(self.name(path)))
                }
                OptionKind::Define(_) => {
                    let restated = self.line(given[option.span.clone()].as_bytes(), Context::Macro);
                    String::from_utf8_lossy(&restated).into_owned()
                }
                OptionKind::Other(_) => continue,
            };
            text.push_str(&given[copied_up_to..option.span.start]);
            text.push_str(&replacement);
            copied_up_to = option.span.end;
        }
        text + &given[copied_up_to..]
    }

    /// Restates the directives of a main text or a header.
    fn file(&self, text: &[u8]) -> Blob {
        let mut restated = Vec::with_capacity(text.len());
        for line in without_bom(text).split_inclusive(|&byte| byte == b'\n') {
            match context_of(line) {
                Some(context) => restated.extend(self.line(line, context)),
                None => restated.extend_from_slice(line),
            }
        }
        restated.into()
    }

    /// Restates each header's name that stands between quotes in a line.
    fn line(&self, line: &[u8], context: Context) -> Vec<u8> {
        let mut restated = Vec::with_capacity(line.len());
        let pieces = line.split_inclusive(|byte| QUOTES.contains(byte));
        for (place, piece) in pieces.enumerate() {
            let (inside, end) = piece.split_at(piece.len() - 1);
            let is_quoted = place > 0 && QUOTES.contains(&end[0]);
            let name = str::from_utf8(inside).ok().filter(|_| is_quoted);
            // In a macro, a backslash is more often an escape.
            let is_operand = context == Context::Include && place == 1;
            match name.map(|name| self.name(name)) {
                Some(name) if is_operand || self.is_header(&name) => restated.extend(name.bytes()),
                _ => restated.extend_from_slice(inside),
            }
            restated.extend_from_slice(end);
        }
        restated
    }

    /// Returns whether a restated name could be that of a recorded header.
    fn is_header(&self, name: &str) -> bool {
        let ending = format!("/{}", name.trim_start_matches(['.', '/']));
        self.header_places.iter().any(|it| it.ends_with(&ending))
    }
}

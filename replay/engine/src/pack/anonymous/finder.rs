//! Telling the absolute paths in a line of text from divisions and comments.
//!
//! A path that is missed gives a name away, and a division that is taken for a path breaks the
//! program. So where a slash may divide, only a path that is quoted, or known from the recording,
//! counts.

use clreplay_source::paths::normalize;
use clreplay_source::tokens::tokens;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

/// The bytes that may stand just before a path.
const BEFORE_PATH: &[u8] = b"\"<'`= \t(,:*";
/// The bytes that end a path.
const AFTER_PATH: &[u8] = b"\">'` \t\r\n),;:\\";
/// The bytes that end a path in quotes, which may hold spaces and commas.
const AFTER_QUOTED_PATH: &[u8] = b"\">\\\r\n";
/// The bytes after which C expects an operand, so that a slash cannot divide.
const BEFORE_OPERAND: &[u8] = b"=(,<";
/// Text that starts so is a path wherever it stands, and holds a user's name.
const HOME_FOLDERS: [&[u8]; 2] = [b"/home/", b"/Users/"];

/// The kind of a text, which decides whether a slash in it may divide.
#[derive(Clone, Copy, PartialEq)]
pub enum TextKind {
    /// Words for people, in which nothing divides.
    Prose,
    /// A `-D` option, whose value may be a path or an expression.
    Define,
    /// OpenCL C, in which only directives name paths.
    Code,
}

/// What is known of a recording that helps to find its paths.
#[derive(Default)]
pub struct PathFinder {
    /// The absolute paths that the recording names, and the folders above them.
    known_paths: BTreeSet<String>,
    /// The names of the programs' macros.
    macros: HashSet<String>,
}

/// Text that starts with a slash, and that may be a path.
struct Candidate<'a> {
    /// The part of the line that comes before it.
    before: &'a [u8],
    text: &'a [u8],
    /// The longest known path that it starts with.
    known_start: Option<&'a str>,
    is_quoted: bool,
    is_in_directive: bool,
}

impl PathFinder {
    /// Remembers a path and each folder above it. A relative path is passed over.
    pub fn learn_path(&mut self, path: &str) {
        if !path.starts_with('/') {
            return;
        }
        for spelling in [path, &normalize(path)] {
            let slashes = spelling.match_indices('/').map(|(at, _)| at);
            for end in slashes.chain([spelling.len()]) {
                let is_root = end <= 1;
                if !is_root {
                    self.known_paths.insert(spelling[..end].into());
                }
            }
        }
    }

    /// Remembers the macro that a definition, such as `WIDTH 4` or `WIDTH=4`, starts with.
    pub fn learn_macro(&mut self, definition: &str) {
        if let Some(name) = tokens(definition).next() {
            self.macros.insert(name.into());
        }
    }

    /// Returns where the absolute paths in a line lie, in order.
    pub fn find(&self, line: &[u8], kind: TextKind) -> Vec<Range<usize>> {
        let mut paths = Vec::new();
        let mut end_of_last = 0;
        for slash in memchr::memchr_iter(b'/', line) {
            if slash < end_of_last || !may_start_path(line, slash) {
                continue;
            }
            let candidate = self.candidate_at(line, slash);
            if self.is_path(&candidate, kind) {
                end_of_last = slash + candidate.text.len();
                paths.push(slash..end_of_last);
            }
        }
        paths
    }

    /// Returns the text from a slash to where a path that started there would end.
    fn candidate_at<'a>(&'a self, line: &'a [u8], slash: usize) -> Candidate<'a> {
        let (before, rest) = line.split_at(slash);
        let is_in_directive = line.trim_ascii_start().starts_with(b"#");
        let is_quoted = before.ends_with(b"\"") || (is_in_directive && before.ends_with(b"<"));
        let enders = if is_quoted {
            AFTER_QUOTED_PATH
        } else {
            AFTER_PATH
        };
        // A known path may hold spaces, so the search for the end starts after it.
        let known_start = self.longest_known_start(rest);
        let known_length = known_start.map_or(0, str::len);
        let further = rest[known_length..].iter();
        let length = known_length + further.take_while(|byte| !enders.contains(byte)).count();
        Candidate {
            before,
            text: &rest[..length],
            known_start,
            is_quoted,
            is_in_directive,
        }
    }

    /// Returns the longest known path that `text` starts with, in whole names.
    fn longest_known_start(&self, text: &[u8]) -> Option<&str> {
        let is_start = |path: &&String| match text.strip_prefix(path.as_bytes()) {
            Some([]) => true,
            Some([next, ..]) => *next == b'/' || AFTER_PATH.contains(next),
            None => false,
        };
        let starts = self.known_paths.iter().filter(is_start);
        starts.max_by_key(|path| path.len()).map(String::as_str)
    }

    fn is_path(&self, candidate: &Candidate, kind: TextKind) -> bool {
        let Candidate {
            text, known_start, ..
        } = *candidate;
        let is_in_known_folder = known_start.is_some_and(|path| has_two_names(path.as_bytes()));
        let is_in_home = HOME_FOLDERS.iter().any(|home| text.starts_with(home));
        if is_in_known_folder || is_in_home {
            return true;
        }

        let looks_like_path = has_two_names(text) || known_start.is_some();
        let is_in_place_for_path = match kind {
            TextKind::Prose => true,
            TextKind::Define => candidate.is_quoted || !self.may_divide(candidate),
            TextKind::Code => candidate.is_quoted && candidate.is_in_directive,
        };
        looks_like_path && is_in_place_for_path
    }

    /// Returns whether the candidate's slash follows an operand, or comes before a number, a
    /// bracket or a macro.
    fn may_divide(&self, candidate: &Candidate) -> bool {
        let mut backwards = candidate.before.trim_ascii_end().iter().rev();
        let previous = backwards.find(|&&byte| byte != b'\'');
        let follows_operand = previous.is_some_and(|byte| !BEFORE_OPERAND.contains(byte));

        let after_slash = String::from_utf8_lossy(&candidate.text[1..]);
        let precedes_operand = tokens(&after_slash).next().is_some_and(|token| {
            token.starts_with(|c: char| c.is_ascii_digit() || c == '(')
                || self.macros.contains(token)
        });
        follows_operand || precedes_operand
    }
}

/// Returns whether the bytes around a slash allow a path to start with it.
fn may_start_path(line: &[u8], slash: usize) -> bool {
    let before = &line[..slash];
    let starts_word = before.last().is_none_or(|byte| BEFORE_PATH.contains(byte));
    // As in `-I/usr/include` and `file:///home`.
    let follows_prefix = before.ends_with(b"-I") || before.ends_with(b"//");
    let is_followed_by_name = match line.get(slash + 1) {
        None => false,
        Some(b'/' | b'*') => false, // It starts a comment.
        Some(next) => !AFTER_PATH.contains(next),
    };
    (starts_word || follows_prefix) && is_followed_by_name
}

/// Returns whether an absolute path goes deeper than `/usr` does.
fn has_two_names(path: &[u8]) -> bool {
    path[1..].contains(&b'/')
}

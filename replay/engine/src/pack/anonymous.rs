//! Takes the capturing machine's paths out of a parcel.
//!
//! Each folder's name is replaced by a neutral one, the same wherever it stands. The tree keeps its shape, so every
//! `#include` and `-I` still leads to the file that it did.

use super::Parcel;
use anyhow::{Result, ensure};
use clreplay_format::program::{Blob, Code, Program, Role, Source};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{join, normalize};
use clreplay_source::tokens::{clean, directive, tokens};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::ops::Range;

const BEFORE_PATH: &[u8] = b"\"<'`= \t(,:*";
const AFTER_PATH: &[u8] = b"\">'` \t\r\n),;:\\";

/// What a text is, which decides whether a slash in it may divide.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Prose,
    /// A `-D` option.
    Define,
    Code,
}

#[derive(Default)]
struct Renamer {
    /// Absolute paths that the recording names, and the folders above them.
    known: BTreeSet<String>,
    /// What each name becomes.
    names: HashMap<String, String>,
    /// The names of the programs' macros.
    macros: HashSet<String>,
}

impl Renamer {
    fn learn(&mut self, path: &str) {
        for path in [path.to_owned(), normalize(path)]
            .iter()
            .filter(|_| path.starts_with('/'))
        {
            let ends = path
                .match_indices('/')
                .map(|(at, _)| at)
                .chain([path.len()]);
            self.known.extend(
                ends.filter(|&end| end > 1)
                    .map(|end| path[..end].to_owned()),
            );
        }
    }

    /// Whether the slash between `head` and `rest` follows an operand, or comes before a number or a macro.
    fn may_divide(&self, head: &[u8], rest: &[u8]) -> bool {
        let before = head
            .trim_ascii_end()
            .iter()
            .rev()
            .find(|byte| **byte != b'\'');
        let rest = String::from_utf8_lossy(rest);
        let is_operand = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit() || c == '(') || self.macros.contains(word)
        };
        before.is_some_and(|byte| !b"=(,<".contains(byte))
            || tokens(&rest).next().is_some_and(is_operand)
    }

    /// The absolute paths in a line. Where a slash may be a division, only a known or quoted path counts.
    fn find(&self, line: &[u8], kind: Kind) -> Vec<Range<usize>> {
        let (mut found, mut from) = (Vec::new(), 0);
        let is_directive = line.trim_ascii_start().starts_with(b"#");
        for at in memchr::memchr_iter(b'/', line) {
            let (head, rest) = line.split_at(at);
            let follows_mark = head.last().is_none_or(|byte| BEFORE_PATH.contains(byte));
            let starts = follows_mark || head.ends_with(b"-I") || head.ends_with(b"//");
            if at < from
                || !starts
                || rest
                    .get(1)
                    .is_none_or(|byte| b"/*".contains(byte) || AFTER_PATH.contains(byte))
            {
                continue;
            }
            // A known path may hold spaces, and a quoted one runs to its quote.
            let ends_at = |length: usize| {
                rest.get(length)
                    .is_none_or(|it| *it == b'/' || AFTER_PATH.contains(it))
            };
            let known = self
                .known
                .iter()
                .filter(|path| rest.starts_with(path.as_bytes()) && ends_at(path.len()));
            let known = known.max_by_key(|path| path.len());
            let is_quoted = head.ends_with(b"\"") || is_directive && head.ends_with(b"<");
            let (least, enders) = (
                known.map_or(0, String::len),
                if is_quoted { b"\">\\\r\n" } else { AFTER_PATH },
            );
            let length = least
                + rest[least..]
                    .iter()
                    .take_while(|byte| !enders.contains(byte))
                    .count();
            let is_deep = rest[1..length].contains(&b'/');
            let is_surely_one = known.is_some_and(|path| path[1..].contains('/'))
                || [&b"/home/"[..], b"/Users/"]
                    .iter()
                    .any(|home| rest.starts_with(home));
            let can_be_one = match kind {
                Kind::Prose => true,
                Kind::Define => is_quoted || !self.may_divide(head, &rest[1..length]),
                Kind::Code => is_directive && is_quoted,
            };
            if is_surely_one || can_be_one && (is_deep || known.is_some()) {
                from = at + length;
                found.push(at..from);
            }
        }
        found
    }

    fn path(&mut self, path: &str) -> String {
        let rename = |name: &str| {
            let neutral = if matches!(name, "" | "." | "..") {
                name.into()
            } else {
                format!("d{}_", self.names.len())
            };
            self.names.entry(name.into()).or_insert(neutral).clone()
        };
        path.split('/').map(rename).collect::<Vec<_>>().join("/")
    }

    fn text(&mut self, text: &[u8], kind: Kind) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let mut copied = 0;
            for span in self.find(line, kind) {
                out.extend(&line[copied..span.start]);
                copied = span.end;
                out.extend(self.path(&String::from_utf8_lossy(&line[span])).bytes());
            }
            out.extend(&line[copied..]);
        }
        out
    }

    fn prose(&mut self, text: &mut String) {
        *text = String::from_utf8_lossy(&self.text(text.as_bytes(), Kind::Prose)).into();
    }

    /// Learns a program's paths. Headers keep their own names, as do folders that a relative `#include` may name.
    fn study(&mut self, program: &Program) {
        for part in program.parts() {
            let Code::Source(source) = &part.code else {
                continue;
            };
            let mut spelled = Vec::new();
            self.learn(&source.working_dir);
            let headers = || source.headers.iter().chain(&source.embedded);
            headers().for_each(|header| self.learn(&header.path));
            for option in options::split(part.options.as_deref().unwrap_or_default()) {
                match option.kind {
                    OptionKind::Folder(_, path) | OptionKind::File(_, path) => {
                        self.learn(&join(&source.working_dir, &path))
                    }
                    OptionKind::Define(text) => {
                        self.macros
                            .extend(tokens(&options::unquote(&text)).next().map(String::from));
                        spelled.push(text);
                    }
                    OptionKind::Other(_) => {}
                }
            }
            for text in source.texts().map(clean) {
                spelled.extend(
                    text.lines()
                        .filter(|line| directive(line).is_some())
                        .map(String::from),
                );
            }
            for line in &mut spelled {
                if let Some(("define", rest)) = directive(line) {
                    self.macros.extend(tokens(rest).next().map(String::from));
                }
                self.find(line.as_bytes(), Kind::Prose)
                    .into_iter()
                    .rev()
                    .for_each(|span| line.replace_range(span, ""));
            }
            let is_spelled = |name: &str| {
                let is_whole = |line: &str, at: usize| {
                    let after = line[at + name.len()..].trim_start_matches(['"', '\'', '\\']);
                    let before = line[..at].chars().next_back();
                    before.is_none_or(|c| "\"<'= \t(,/".contains(c))
                        && (after.is_empty() || after.starts_with('/'))
                };
                spelled
                    .iter()
                    .any(|line| line.match_indices(name).any(|(at, _)| is_whole(line, at)))
            };
            let files = headers().filter_map(|header| header.path.rsplit('/').next());
            let names: BTreeSet<_> = headers()
                .flat_map(|header| header.path.split('/'))
                .collect();
            let kept = names
                .into_iter()
                .filter(|name| !name.is_empty() && is_spelled(name))
                .chain(files);
            self.names
                .extend(kept.map(|name| (name.into(), name.into())));
        }
    }

    fn options(&mut self, given: &str) -> String {
        let rename = |option: options::BuildOption| match option.kind {
            OptionKind::Folder(flag, path) | OptionKind::File(flag, path) => match self.path(&path)
            {
                path if path.contains([' ', '\t', '\'']) => format!("{flag} \"{path}\""),
                path => format!("{flag} {path}"),
            },
            OptionKind::Define(_) | OptionKind::Other(_) => {
                let kind = if matches!(option.kind, OptionKind::Define(_)) {
                    Kind::Define
                } else {
                    Kind::Prose
                };
                String::from_utf8_lossy(&self.text(given[option.span].as_bytes(), kind)).into()
            }
        };
        options::split(given)
            .into_iter()
            .map(rename)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn program(&mut self, program: &mut Program) -> Result<()> {
        let options = program.options.clone().unwrap_or_default();
        program.options = program
            .options
            .as_deref()
            .map(|options| self.options(options));
        match &mut program.code {
            Code::Source(source) => {
                let reached = headers_reached(source, &options).len();
                source.text = self.text(&source.text, Kind::Code).into();
                source.working_dir = self.path(&source.working_dir);
                for header in &mut source.headers {
                    header.path = self.path(&header.path);
                }
                for header in source
                    .embedded
                    .iter_mut()
                    .filter(|header| header.path.starts_with('/'))
                {
                    header.path = self.path(&header.path);
                }
                for header in source.headers.iter_mut().chain(&mut source.embedded) {
                    header.text = self.text(&header.text, Kind::Code).into();
                }
                ensure!(
                    headers_reached(source, program.options.as_deref().unwrap_or_default()).len()
                        == reached,
                    "its source puts paths together in a way that would not survive renaming the folders"
                );
                Ok(())
            }
            Code::Linked { inputs } => inputs.iter_mut().try_for_each(|input| self.program(input)),
            Code::Il { .. } | Code::Binary { .. } | Code::BuiltIn { .. } => Ok(()),
        }
    }
}

/// Those of its headers that a source includes.
pub fn headers_reached(source: &Source, options: &str) -> Vec<clreplay_format::program::Header> {
    let files: HashMap<_, _> = source
        .headers
        .iter()
        .map(|it| (normalize(&it.path), &it.text))
        .collect();
    source.find_headers(options, &mut |path| {
        files.get(&normalize(path)).map(|&text| text.clone())
    })
}

/// `None` if it names no folder.
pub fn program(program: &Program) -> Result<Option<Program>> {
    let (mut renamer, mut program) = (Renamer::default(), program.clone());
    renamer.study(&program);
    renamer.program(&mut program)?;
    Ok(renamer
        .names
        .iter()
        .any(|(old, new)| old != new)
        .then_some(program))
}

/// Returns the paths that remain in compiled code, which cannot be edited.
pub fn parcel(parcel: &mut Parcel) -> Result<BTreeSet<String>> {
    let (mut renamer, manifest) = (Renamer::default(), &mut parcel.manifest);
    let commands = manifest
        .processes
        .iter_mut()
        .map(|process| &mut process.command)
        .chain([&mut manifest.command]);
    commands
        .flat_map(std::mem::take)
        .for_each(|word| renamer.learn(&word));
    manifest
        .processes
        .iter_mut()
        .for_each(|process| process.pid = 0);
    parcel
        .programs
        .values()
        .for_each(|program| renamer.study(program));
    let mut remaining = BTreeSet::new();
    for program in parcel.programs.values_mut() {
        renamer.program(program)?;
        let Ok(_) = program.try_map(&mut |role, blob: &Blob| {
            if matches!(role, Role::Il | Role::Binary) {
                for text in blob
                    .split(|byte| !(b' '..=b'~').contains(byte))
                    .filter(|text| text.len() > 8)
                {
                    let paths = renamer
                        .find(text, Kind::Prose)
                        .into_iter()
                        .filter(|span| span.len() > 8);
                    remaining.extend(
                        paths.map(|span| String::from_utf8_lossy(&text[span]).into_owned()),
                    );
                }
            }
            Ok::<_, Infallible>(())
        });
    }
    for launch in &mut parcel.launches {
        for gap in &mut launch.gaps {
            let mut text = gap.to_string();
            renamer.prose(&mut text);
            *gap = text.into();
        }
        for doubt in &mut launch.doubts {
            let mut text = doubt.to_string();
            renamer.prose(&mut text);
            *doubt = text.into();
        }
    }
    manifest
        .notes
        .iter_mut()
        .for_each(|text| renamer.prose(text));
    parcel.rules = parcel
        .rules
        .as_ref()
        .map(|rules| renamer.text(rules, Kind::Prose));
    Ok(remaining)
}

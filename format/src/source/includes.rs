//! Finds the headers that a source includes.
//!
//! It follows every `#include` that some device or option could make active, so that a bundle builds on other
//! vendors' drivers too, and it opens no file that no `#include` names.

use super::macros::Macros;
use super::options::{self, OptionKind};
use super::tokens::{clean, directive, live_lines, without_trigraphs};
use crate::limits;
use crate::program::{Blob, Header, Source};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

/// `path` without `.` and `..`, as an absolute path. Links are not followed.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

/// `name` as seen from `folder`.
pub fn join(folder: &str, name: &str) -> String {
    if name.starts_with('/') {
        name.into()
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// An `#include`: the folder of the file that holds it, what follows the directive, and whether it is `#include_next`.
type Include = (Option<Rc<str>>, String, bool);

struct Scanner<'a> {
    source: &'a Source,
    read: &'a mut dyn FnMut(&str) -> Option<Blob>,
    folders: Vec<String>,
    macros: Macros,
    includes: BTreeSet<Include>,
    tried: HashSet<Include>,
    known: HashSet<String>,
    found: Vec<Header>,
    bytes: u64,
}

/// The headers that `source`, built in its working directory with `options`, may read. `read` takes absolute paths.
pub fn find(
    source: &Source,
    options: &str,
    read: &mut dyn FnMut(&str) -> Option<Blob>,
) -> Vec<Header> {
    let mut scanner = Scanner {
        source,
        read,
        folders: Vec::new(),
        macros: Macros::default(),
        includes: BTreeSet::new(),
        tried: HashSet::new(),
        known: HashSet::new(),
        found: Vec::new(),
        bytes: 0,
    };
    for option in options::split(options) {
        match option.kind {
            OptionKind::Folder(_, folder) => {
                scanner.folders.push(join(&source.working_dir, &folder))
            }
            OptionKind::File(_, file) => drop(scanner.includes.insert((
                None,
                format!("\"{file}\""),
                false,
            ))),
            OptionKind::Define(text) => {
                let unquoted = options::unquote(&text);
                [&text, &unquoted]
                    .iter()
                    .for_each(|text| scanner.macros.define(&text.replacen('=', " ", 1)));
            }
            OptionKind::Other(_) => {}
        }
    }
    scanner.scan(&source.text, None);
    source
        .embedded
        .iter()
        .for_each(|header| scanner.scan(&header.text, None));
    // A header may define the macro that names another, so go round until nothing is new.
    loop {
        let before = scanner.found.len();
        for (folder, text, next) in scanner.includes.clone() {
            let texts = if text.starts_with(['"', '<']) {
                vec![text]
            } else {
                scanner.macros.expansions(&text)
            };
            texts
                .into_iter()
                .for_each(|text| scanner.follow((folder.clone(), text, next)));
        }
        if scanner.found.len() == before {
            scanner.found.sort_by(|a, b| a.path.cmp(&b.path));
            return scanner.found;
        }
    }
}

impl Scanner<'_> {
    fn scan(&mut self, text: &[u8], folder: Option<&str>) {
        let folder = folder.map(Rc::from);
        let mut add = |text: &str, next| {
            self.includes
                .insert((folder.clone(), text.trim().into(), next))
        };
        // Compilers differ on trigraphs, so both readings count.
        let readings = [
            Some(clean(text)),
            without_trigraphs(text).as_deref().map(clean),
        ];
        for (name, rest) in readings
            .iter()
            .flatten()
            .flat_map(|text| live_lines(text))
            .filter_map(directive)
        {
            match name {
                "include" | "import" | "embed" | "include_next" => {
                    drop(add(rest, name == "include_next"))
                }
                "define" => self.macros.define(rest),
                "if" | "elif" => {
                    let operands = rest
                        .split("__has_include")
                        .skip(1)
                        .filter_map(|test| test.split_once('('));
                    operands.for_each(|(_, operand)| {
                        _ = add(operand.split(')').next().unwrap_or_default(), false)
                    });
                }
                _ => {}
            }
        }
    }

    fn follow(&mut self, include: Include) {
        if !self.tried.insert(include.clone()) {
            return;
        }
        let (beside, text, next) = include;
        let (name, beside) = match (text.strip_prefix('"'), text.strip_prefix('<')) {
            (Some(rest), _) => (rest.split('"').next(), beside),
            (_, Some(rest)) => (rest.split('>').next(), None),
            _ => return,
        };
        let name = name.unwrap_or_default();
        if !next && beside.is_some_and(|folder| self.take(join(&folder, name))) {
            return;
        }
        if self
            .source
            .embedded
            .iter()
            .any(|header| header.path == name)
        {
            return;
        }
        // Drivers search the working directory too, some before the -I folders and some after.
        self.take(join(&self.source.working_dir, name));
        for folder in self.folders.clone() {
            if self.take(join(&folder, name)) && !next {
                return;
            }
        }
    }

    /// Whether the file exists.
    fn take(&mut self, path: String) -> bool {
        let normal = normalize(&path);
        if self.known.contains(&normal) {
            return true;
        }
        if self.found.len() >= limits::PROGRAM_FILES || self.bytes > limits::PROGRAM_BYTES {
            return false;
        }
        let Some(text) = (self.read)(&path) else {
            return false;
        };
        self.known.insert(normal.clone());
        self.bytes += text.len() as u64;
        self.scan(&text, Some(parent(&path)));
        // A path through `..` is kept as written: replay must make the folders that it passes through.
        self.found.push(Header {
            path: if path.contains("/../") { path } else { normal },
            text,
        });
        true
    }
}

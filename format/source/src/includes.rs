//! Finds the headers that a source includes.
//!
//! The search follows every `#include` that some device or option could make active, so that a
//! bundle builds on other vendors' drivers too. It opens no file that no `#include` names.

use crate::macros::Macros;
use crate::options::{self, OptionKind};
use crate::paths::{join, normalize, parent, steps_up};
use crate::tokens::{clean, directive, live_lines, without_trigraphs};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// Reads the file at an absolute path, or returns `None` if there is none.
pub type ReadFile<'a> = dyn FnMut(&str) -> Option<Arc<[u8]>> + 'a;

/// A search for the headers of one source.
pub struct Search<'a> {
    /// The text that is compiled.
    pub text: &'a [u8],
    /// The name and text of each header that was handed to `clCompileProgram`.
    pub embedded: Vec<(&'a str, &'a [u8])>,
    /// The build options, which may name folders, files and macros.
    pub options: &'a str,
    /// The folder in which relative paths start.
    pub working_dir: &'a str,
    /// No file is read once this many have been found.
    pub max_files: usize,
    /// No file is read once those that were found hold more bytes than this.
    pub max_bytes: u64,
}

/// A header that the search read.
pub struct Found {
    /// The absolute path. One that passes through `..` is kept as written, since a replay must
    /// make the folders on the way.
    pub path: String,
    pub text: Arc<[u8]>,
}

impl Search<'_> {
    /// Returns the headers that the build may read, sorted by path.
    pub fn run(&self, read: &mut ReadFile) -> Vec<Found> {
        let mut scanner = Scanner {
            search: self,
            read,
            folders: Vec::new(),
            macros: Macros::default(),
            includes: BTreeSet::new(),
            followed: HashSet::new(),
            found_paths: HashSet::new(),
            found: Vec::new(),
            found_bytes: 0,
        };
        scanner.scan_options();
        scanner.scan(self.text, None);
        for (_, text) in &self.embedded {
            scanner.scan(text, None);
        }
        scanner.follow_all();

        let mut found = scanner.found;
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found
    }
}

/// One `#include`, or something else that makes the compiler look for a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Include {
    /// The folder of the file that holds the directive, if that file is on disk.
    folder: Option<Rc<str>>,
    /// What follows the directive: `"name"`, `<name>`, or macros that expand to either.
    operand: String,
    /// Whether it is `#include_next`, which looks past the first file of its name.
    is_next: bool,
}

/// The state of a search.
struct Scanner<'a, 'r> {
    search: &'a Search<'a>,
    read: &'a mut ReadFile<'r>,
    /// The folders that the options name, in their order.
    folders: Vec<String>,
    /// Every definition of every macro seen so far.
    macros: Macros,
    /// Every include seen so far, as it is written.
    includes: BTreeSet<Include>,
    /// The includes that have been looked up, with their macros expanded.
    followed: HashSet<Include>,
    /// The normalized paths of `found`.
    found_paths: HashSet<String>,
    found: Vec<Found>,
    found_bytes: u64,
}

impl Scanner<'_, '_> {
    /// Notes the folders, forced includes and macros of the build options.
    fn scan_options(&mut self) {
        for option in options::split_in(self.search.working_dir, self.search.options) {
            match option.kind {
                OptionKind::Folder(_, folder) => {
                    self.folders.push(join(self.search.working_dir, &folder));
                }
                OptionKind::File(_, file) => self.note_include(&format!("\"{file}\""), None, false),
                OptionKind::Define(text) => {
                    // Drivers disagree on whether quotes belong to the value, so both count.
                    let unquoted = options::unquote(&text);
                    self.macros.define(&text.replacen('=', " ", 1));
                    self.macros.define(&unquoted.replacen('=', " ", 1));
                }
                OptionKind::Other(_) => {}
            }
        }
    }

    /// Notes the includes and macros of a text that lies in `folder`.
    fn scan(&mut self, text: &[u8], folder: Option<&str>) {
        let folder = folder.map(Rc::from);
        self.scan_cleaned(&clean(text), folder.as_ref());
        // Compilers differ on trigraphs, so both readings count.
        if let Some(replaced) = without_trigraphs(text) {
            self.scan_cleaned(&clean(&replaced), folder.as_ref());
        }
    }

    fn scan_cleaned(&mut self, cleaned: &str, folder: Option<&Rc<str>>) {
        for (name, rest) in live_lines(cleaned).filter_map(directive) {
            match name {
                "include" | "import" | "embed" | "include_next" => {
                    let is_next = name == "include_next";
                    self.note_include(rest, folder, is_next);
                }
                "define" => self.macros.define(rest),
                "if" | "elif" => {
                    for operand in has_include_operands(rest) {
                        self.note_include(operand, folder, false);
                    }
                }
                _ => {}
            }
        }
    }

    fn note_include(&mut self, operand: &str, folder: Option<&Rc<str>>, is_next: bool) {
        self.includes.insert(Include {
            folder: folder.cloned(),
            operand: operand.trim().into(),
            is_next,
        });
    }

    /// Follows every include. A header may define the macro that names another, so this goes
    /// round until it finds nothing new.
    fn follow_all(&mut self) {
        loop {
            let found_before = self.found.len();
            for include in self.includes.clone() {
                for operand in self.spellings(&include.operand) {
                    self.follow(Include {
                        operand,
                        ..include.clone()
                    });
                }
            }
            if self.found.len() == found_before {
                return;
            }
        }
    }

    /// Returns every text that an include's operand could stand for.
    fn spellings(&self, operand: &str) -> Vec<String> {
        if operand.starts_with(['"', '<']) {
            vec![operand.into()]
        } else {
            self.macros.expansions(operand)
        }
    }

    /// Looks for an include's file wherever some driver would.
    fn follow(&mut self, include: Include) {
        if !self.followed.insert(include.clone()) {
            return;
        }
        let Some(name) = file_name(&include.operand) else {
            return;
        };

        // A name in quotes is first looked for beside the file that includes it.
        if include.operand.starts_with('"')
            && !include.is_next
            && let Some(folder) = &include.folder
            && self.add_if_present(join(folder, name))
        {
            return;
        }
        let mut embedded_names = self.search.embedded.iter().map(|(name, _)| *name);
        if embedded_names.any(|embedded| embedded == name) {
            return;
        }
        // Drivers search the working directory too, some before the -I folders and some after.
        self.add_if_present(join(self.search.working_dir, name));
        for folder in self.folders.clone() {
            let is_present = self.add_if_present(join(&folder, name));
            if is_present && !include.is_next {
                return;
            }
        }
    }

    /// Reads and scans the file, unless that has been done. Returns whether it exists.
    fn add_if_present(&mut self, path: String) -> bool {
        let normalized = normalize(&path);
        if self.found_paths.contains(&normalized) {
            return true;
        }
        if self.found.len() >= self.search.max_files || self.found_bytes > self.search.max_bytes {
            return false;
        }
        let Some(text) = (self.read)(&path) else {
            return false;
        };
        self.found_paths.insert(normalized.clone());
        self.found_bytes += text.len() as u64;
        self.scan(&text, Some(parent(&path)));

        let path = if steps_up(&path) { path } else { normalized };
        self.found.push(Found { path, text });
        true
    }
}

/// Returns the name in `"name"` or `<name>`.
fn file_name(operand: &str) -> Option<&str> {
    if let Some(rest) = operand.strip_prefix('"') {
        return rest.split('"').next();
    }
    operand.strip_prefix('<')?.split('>').next()
}

/// Returns what each `__has_include(...)` in a condition asks about.
fn has_include_operands(condition: &str) -> impl Iterator<Item = &str> {
    condition.split("__has_include").skip(1).filter_map(|test| {
        let (_, inside) = test.split_once('(')?;
        inside.split(')').next()
    })
}

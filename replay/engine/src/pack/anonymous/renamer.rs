//! Rewriting the paths in programs and texts, so that each folder gets one neutral name.

use super::finder::{PathFinder, TextKind};
use super::kept_names::kept_names;
use clreplay_format::program::{Code, Program, Role, Source};
use clreplay_format::text;
use clreplay_source::options::{self, BuildOption, OptionKind};
use clreplay_source::paths::join;
use clreplay_source::tokens::{clean, directive};
use std::collections::HashMap;

/// Shorter runs of printable bytes in compiled code look like paths by chance.
const MIN_COMPILED_PATH_BYTES: usize = 9;

/// The error of a program that would no longer find all its headers once its folders were renamed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("its source puts paths together in a way that would not survive renaming the folders")]
pub struct Unrenamable;

/// The new name of each folder. It must study every program before it renames in any.
#[derive(Default)]
pub struct Renamer {
    finder: PathFinder,
    /// What each name becomes. A name that must be kept maps to itself.
    new_names: HashMap<String, String>,
}

impl Renamer {
    /// Remembers a path, so that it is recognised wherever it stands.
    pub fn learn_path(&mut self, path: &str) {
        self.finder.learn_path(path);
    }

    /// Learns a program's paths and macros, and which of its names must be kept.
    pub fn study(&mut self, program: &Program) {
        for part in program.parts() {
            let Code::Source(source) = &part.code else {
                continue;
            };
            self.study_source(source, part.options_text());
            for name in kept_names(source, part.options_text(), &self.finder) {
                self.new_names.insert(name.clone(), name);
            }
        }
    }

    fn study_source(&mut self, source: &Source, options: &str) {
        self.finder.learn_path(&source.working_dir);
        for header in source.all_headers() {
            self.finder.learn_path(&header.path);
        }
        for option in options::split(options) {
            match option.kind {
                OptionKind::Folder(_, path) | OptionKind::File(_, path) => {
                    self.finder.learn_path(&join(&source.working_dir, &path));
                }
                OptionKind::Define(definition) => {
                    self.finder.learn_macro(&options::unquote(&definition));
                }
                OptionKind::Other(_) => {}
            }
        }
        for text in source.texts().map(clean) {
            for (name, definition) in text.lines().filter_map(directive) {
                if name == "define" {
                    self.finder.learn_macro(definition);
                }
            }
        }
    }

    /// Returns whether any name has been changed.
    pub fn has_renamed_anything(&self) -> bool {
        self.new_names.iter().any(|(old, new)| old != new)
    }

    /// Renames the folders in a program's options, headers and text.
    pub fn rename_in_program(&mut self, program: &mut Program) -> Result<(), Unrenamable> {
        let old_options = program.options_text().to_owned();
        let new_options = self.rename_in_options(&old_options);
        match &mut program.code {
            Code::Source(source) => {
                let reached_before = source.headers_reached(&old_options).len();
                self.rename_in_source(source);
                if source.headers_reached(&new_options).len() != reached_before {
                    return Err(Unrenamable);
                }
            }
            Code::Linked { inputs } => {
                for input in inputs {
                    self.rename_in_program(input)?;
                }
            }
            Code::Il { .. } | Code::Binary { .. } | Code::BuiltIn { .. } => {}
        }
        if let Some(options) = &mut program.options {
            *options = new_options;
        }
        Ok(())
    }

    fn rename_in_source(&mut self, source: &mut Source) {
        source.text = self.rename_in(&source.text, TextKind::Code).into();
        source.working_dir = self.rename_path(&source.working_dir);
        for header in &mut source.headers {
            header.path = self.rename_path(&header.path);
        }
        for header in &mut source.embedded {
            // A relative name is only what an `#include` spells, and stays as that does.
            if header.path.starts_with('/') {
                header.path = self.rename_path(&header.path);
            }
        }
        for header in source.headers.iter_mut().chain(&mut source.embedded) {
            header.text = self.rename_in(&header.text, TextKind::Code).into();
        }
    }

    fn rename_in_options(&mut self, all_options: &str) -> String {
        let options = options::split(all_options).into_iter();
        let renamed = options.map(|option| self.rename_in_option(option, all_options));
        text::join(renamed, " ")
    }

    fn rename_in_option(&mut self, option: BuildOption, all_options: &str) -> String {
        let kind = match option.kind {
            OptionKind::Folder(flag, path) | OptionKind::File(flag, path) => {
                let path = self.rename_path(&path);
                // A name that was kept may hold what would end a word.
                if path.contains([' ', '\t', '\'']) {
                    return format!("{flag} \"{path}\"");
                }
                return format!("{flag} {path}");
            }
            OptionKind::Define(_) => TextKind::Define,
            OptionKind::Other(_) => TextKind::Prose,
        };
        let renamed = self.rename_in(all_options[option.span].as_bytes(), kind);
        String::from_utf8_lossy(&renamed).into()
    }

    /// Returns a sentence with the folders of its paths renamed.
    pub fn rename_in_sentence(&mut self, sentence: &str) -> String {
        String::from_utf8_lossy(&self.rename_in_prose(sentence.as_bytes())).into()
    }

    /// Returns a file that is not code with the folders of its paths renamed.
    pub fn rename_in_prose(&mut self, text: &[u8]) -> Vec<u8> {
        self.rename_in(text, TextKind::Prose)
    }

    fn rename_in(&mut self, text: &[u8], kind: TextKind) -> Vec<u8> {
        let mut renamed = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let mut copied = 0;
            for path in self.finder.find(line, kind) {
                renamed.extend(&line[copied..path.start]);
                copied = path.end;
                let new_path = self.rename_path(&String::from_utf8_lossy(&line[path]));
                renamed.extend(new_path.as_bytes());
            }
            renamed.extend(&line[copied..]);
        }
        renamed
    }

    fn rename_path(&mut self, path: &str) -> String {
        let names = path.split('/').map(|name| self.new_name(name));
        text::join(names, "/")
    }

    /// Returns what a name becomes, and makes one up if the name is new.
    fn new_name(&mut self, name: &str) -> String {
        let number = self.new_names.len();
        let new_name = self.new_names.entry(name.into()).or_insert_with(|| {
            let is_neutral = matches!(name, "" | "." | "..");
            if is_neutral {
                name.into()
            } else {
                format!("d{number}_")
            }
        });
        new_name.clone()
    }

    /// Returns the paths that stand as strings in a program's SPIR-V or device binaries.
    pub fn paths_in_compiled_code(&self, program: &Program) -> Vec<String> {
        let is_unprintable = |byte: &u8| !(b' '..=b'~').contains(byte);
        let mut paths = Vec::new();
        for (role, file) in program.files() {
            if !matches!(role, Role::Il | Role::Binary) {
                continue;
            }
            for string in file.split(is_unprintable) {
                for path in self.finder.find(string, TextKind::Prose) {
                    if path.len() >= MIN_COMPILED_PATH_BYTES {
                        paths.push(String::from_utf8_lossy(&string[path]).into());
                    }
                }
            }
        }
        paths
    }
}

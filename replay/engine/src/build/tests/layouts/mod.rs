//! Which header `--source` builds, for the ways in which projects are laid out and then edited.
//!
//! Each test captures a program from real files, changes those, and looks at what is built.

mod a_file;
mod a_file_that_is_left_out;
mod a_folder;
mod a_generated_header;
mod a_joined_header;
mod a_namesake;

use super::support::{Folder, binary, edit, headers, linked, program, texts, with_source};
use crate::build::edits::Edited;
use crate::build::{EditError, Edits};
use clreplay_format::program::{Code, Program, Source};
use std::fs;

const KERNEL: &str = "#include \"k.h\"\nkernel void k(global int *p) { *p = K; }";
const RECORDED: &str = "#define K 3";
const EDITED: &str = "#define K 4";

/// A project in the folder `app` of a temporary folder, and a program that was captured from it.
struct Checkout {
    folder: Folder,
    recorded: Program,
}

impl Checkout {
    /// Captures [`KERNEL`], which lies in `app/kernels/k.cl`, with [`RECORDED`] at each of the
    /// `headers`. All paths start in the temporary folder, for which `$` stands in the options.
    fn captured(working_dir: &str, options: &str, headers: &[&str]) -> Checkout {
        let mut files = vec![("app/kernels/k.cl", KERNEL)];
        files.extend(headers.iter().map(|&path| (path, RECORDED)));
        let folder = Folder::with(&files);
        let options = options.replace('$', &folder.path().display().to_string());
        let recorded = capture(KERNEL, &folder.name_of(working_dir), &options);
        Checkout { folder, recorded }
    }

    /// Captures the usual layout: the header is `include/k.h`, and the application runs at the top.
    fn usual() -> Checkout {
        Checkout::captured("app", "-I include", &["app/include/k.h"])
    }

    fn write(self, path: &str, text: &str) -> Checkout {
        self.folder.write(path, text);
        self
    }

    fn delete(self, path: &str) -> Checkout {
        fs::remove_file(self.folder.file(path)).unwrap();
        self
    }

    fn rename(self, from: &str, to: &str) -> Checkout {
        fs::rename(self.folder.file(from), self.folder.file(to)).unwrap();
        self
    }

    fn edits(&self, source: &str) -> Edits {
        with_source(self.folder.file(source))
    }

    fn search(&self, source: &str) -> Result<Edited, EditError> {
        edit(&self.edits(source), self.recorded.clone())
    }

    /// Returns the texts of the headers that are built, and the notes without the temporary folder.
    #[track_caller]
    fn built(&self, source: &str) -> (Vec<String>, Vec<String>) {
        let edited = self.search(source).unwrap();
        let headers = texts(&edited.program).into_iter().skip(1).map(String::from);
        let prefix = self.folder.name_of("");
        let notes = edited.provenance.notes.iter();
        let notes = notes.map(|note| note.to_string().replace(&prefix, ""));
        (headers.collect(), notes.collect())
    }

    #[track_caller]
    fn builds_without_note(&self, source: &str, header: &str) {
        assert_eq!(self.built(source), (vec![header.into()], vec![]));
    }

    /// Asserts that `header` is built, that a note starts with `note`, and that it may pass.
    #[track_caller]
    fn builds_with_note(&self, source: &str, header: &str, note: &str) {
        let (headers, notes) = self.built(source);
        assert_eq!(headers, [header]);
        assert!(notes.iter().any(|it| it.starts_with(note)), "{notes:?}");
        assert!(!self.search(source).unwrap().provenance.may_hide_edit());
    }

    /// Asserts that the launch may not pass, and that a note names `file`.
    #[track_caller]
    fn withholds_pass(&self, source: &str, file: &str) {
        let (_, notes) = self.built(source);
        assert!(notes.iter().any(|it| it.contains(file)), "{notes:?}");
        assert!(self.search(source).unwrap().provenance.may_hide_edit());
    }

    #[track_caller]
    fn cannot_tell(&self, source: &str, files: [&str; 2]) {
        let Err(EditError::Ambiguous { candidates, .. }) = self.search(source) else {
            panic!("it built {:?}", self.built(source));
        };
        assert_eq!(candidates, files.map(|file| self.folder.file(file)));
    }
}

/// Records a text as capture does, with the headers that are on disk.
fn capture(text: &str, working_dir: &str, options: &str) -> Program {
    let mut source = Source::new(text.as_bytes().into());
    source.working_dir = working_dir.into();
    source.headers = source.find_headers(options, &mut |path| Some(fs::read(path).ok()?.into()));
    program(Code::Source(source), options)
}

const FILE: &str = "app/kernels/k.cl";

#[test]
fn a_new_header_above_the_include_folder_is_stored_once() {
    for source in ["app", FILE] {
        let checkout = Checkout::captured("app", "-I kernels", &["app/kernels/k.h"])
            .write("app/new.h", "new")
            .write(FILE, &format!("#include \"../new.h\"\n{KERNEL}"));
        let edited = checkout.search(source).unwrap();
        let Code::Source(source) = &edited.program.code else {
            unreachable!("it was captured from source");
        };
        let paths: Vec<_> = source.headers.iter().map(|it| it.path.clone()).collect();
        let expected = ["app/kernels/../new.h", "app/kernels/k.h"];
        assert_eq!(paths, expected.map(|it| checkout.folder.name_of(it)));
    }
}

//! Which header `--source` builds, for the ways in which projects are laid out and then edited.
//!
//! Each test captures a program from real files, changes those, and looks at what is built.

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

mod a_file {
    use super::*;

    #[test]
    fn gets_todays_header_from_a_relative_or_an_absolute_folder() {
        for options in ["-I include", "-I $/app/include", "-I kernels/../include"] {
            Checkout::captured("app", options, &["app/include/k.h"])
                .write("app/include/k.h", EDITED)
                .builds_without_note(FILE, EDITED);
        }
    }

    #[test]
    fn gets_todays_header_from_the_working_directory() {
        Checkout::captured("app", "", &["app/k.h"])
            .write("app/k.h", EDITED)
            .builds_without_note(FILE, EDITED);
    }

    #[test]
    fn gets_the_header_of_a_project_that_has_moved() {
        Checkout::usual()
            .rename("app", "renamed")
            .write("renamed/include/k.h", EDITED)
            .builds_without_note("renamed/kernels/k.cl", EDITED);
    }

    #[test]
    fn gets_the_header_of_its_own_checkout() {
        Checkout::usual()
            .write("second/kernels/k.cl", KERNEL)
            .write("second/include/k.h", EDITED)
            .builds_without_note("second/kernels/k.cl", EDITED);
    }

    #[test]
    fn gets_the_original_of_a_header_that_was_read_from_the_builds_copy() {
        let copies = ["app/include/k.h", "app/build/include/k.h"];
        Checkout::captured("app/build", "-I include", &copies)
            .write("app/include/k.h", EDITED)
            .builds_without_note(FILE, EDITED);
    }

    #[test]
    fn gets_a_new_header_that_shadows_the_recorded_one() {
        Checkout::captured("app", "-I local -I include", &["app/include/k.h"])
            .write("app/local/k.h", EDITED)
            .builds_without_note(FILE, EDITED);
    }

    #[test]
    fn prefers_an_edited_header_beside_it() {
        Checkout::captured("app/run", "-I $/app/include", &["app/include/k.h"])
            .write("app/k.cl", KERNEL)
            .write("app/k.h", EDITED)
            .builds_without_note("app/k.cl", EDITED);
    }

    #[test]
    fn does_not_prefer_an_unedited_header_beside_it_to_an_edited_one() {
        Checkout::usual()
            .write("app/kernels/k.h", RECORDED)
            .write("app/include/k.h", EDITED)
            .cannot_tell(FILE, ["app/kernels/k.h", "app/include/k.h"]);
    }

    #[test]
    fn does_not_take_an_installed_copy_for_an_edited_original() {
        let copies = ["prefix/share/k.h", "app/kernels/common/k.h"];
        Checkout::captured("run", "-I $/prefix/share", &copies)
            .write(copies[1], EDITED)
            .cannot_tell(FILE, copies);
    }

    #[test]
    fn gets_the_recorded_header_with_a_note_far_from_any_project() {
        let note = "app/include/k.h is not beside or above try/k.cl";
        Checkout::usual()
            .write("try/k.cl", KERNEL)
            .builds_with_note("try/k.cl", RECORDED, note);
    }

    #[test]
    fn does_not_pass_where_the_header_was_deleted() {
        Checkout::usual()
            .delete("app/include/k.h")
            .withholds_pass(FILE, "app/include/k.h has gone");
    }

    #[test]
    fn does_not_pass_where_a_distant_header_has_changed() {
        Checkout::usual()
            .write("try/k.cl", KERNEL)
            .write("app/include/k.h", EDITED)
            .withholds_pass("try/k.cl", "today's app/include/k.h differs");
    }

    #[test]
    fn never_builds_a_private_file_that_a_bundle_calls_a_header() {
        let checkout = Checkout::captured("app", "-include keys/secret", &["app/keys/secret"])
            .write("app/keys/secret", "password");
        assert_eq!(checkout.built(FILE).0, [RECORDED]);
    }

    #[test]
    fn replaces_an_embedded_header_that_lies_beside_it() {
        let mut checkout = Checkout::captured("app", "", &[]);
        let mut source = Source::new(KERNEL.as_bytes().into());
        source.embedded = headers(&[("k.h", RECORDED)]);
        checkout.recorded = program(Code::Source(source), "");
        checkout.builds_with_note(FILE, RECORDED, "k.h is not beside or above");
        checkout
            .write("app/kernels/k.h", EDITED)
            .builds_without_note(FILE, EDITED);
    }
}

mod a_folder {
    use super::*;

    /// Captures a program that read its header from a copy in the folder where it ran.
    fn run_from(folder: &str, options: &str, copy: &str) -> Checkout {
        Checkout::captured(folder, options, &["app/include/k.h", copy])
    }

    #[test]
    fn builds_a_header_that_has_identical_copies() {
        run_from("app/build", "-I include", "app/build/include/k.h")
            .write("app/vendor/k.h", &format!("{RECORDED}\r\n"))
            .builds_without_note("app", RECORDED);
    }

    #[test]
    fn does_not_take_the_copy_that_the_application_read_for_an_edited_original() {
        for (working_dir, options, copy) in [
            ("app/build", "-I include", "app/build/include/k.h"),
            ("app", "-I stage/include", "app/stage/include/k.h"),
            ("app", "-I install/share", "app/install/share/k.h"),
            ("app/run", "", "app/run/k.h"),
        ] {
            run_from(working_dir, options, copy)
                .write("app/include/k.h", EDITED)
                .cannot_tell("app", [copy, "app/include/k.h"]);
        }
    }

    #[test]
    fn takes_the_header_that_an_include_folder_settles() {
        let checkout = run_from("app/run", "", "app/run/k.h").write("app/include/k.h", EDITED);
        let mut edits = checkout.edits("app");
        edits.add_options = Some(format!("-I {}", checkout.folder.name_of("app/include")));
        let edited = edit(&edits, checkout.recorded).unwrap();
        // The working directory has it too, since some drivers look there first.
        assert_eq!(texts(&edited.program), [KERNEL, EDITED, EDITED]);
    }

    #[test]
    fn is_not_troubled_by_stale_copies_that_the_application_never_read() {
        Checkout::usual()
            .write("app/build/include/k.h", "#define K 2")
            .write("app/vendor/include/k.h", RECORDED)
            .write("app/include/k.h", EDITED)
            .rename("app", "renamed")
            .builds_without_note("renamed", EDITED);
    }

    #[test]
    fn notes_a_variant_of_the_header() {
        let note = "app/include/k.h was used, and not the similar app/other/k.h";
        Checkout::usual()
            .write("app/other/k.h", EDITED)
            .builds_with_note("app", RECORDED, note);
    }

    #[test]
    fn takes_the_header_beside_the_main_file_and_not_another_samples() {
        Checkout::captured("app/kernels", "", &["app/kernels/k.h"])
            .write("app/sample/k.h", EDITED)
            .builds_with_note("app", RECORDED, "app/kernels/k.h was used");
    }

    #[test]
    fn notes_a_header_that_only_a_build_makes() {
        Checkout::captured("app", "-I build", &["app/build/k.h"]).builds_with_note(
            "app",
            RECORDED,
            "app/build/k.h was used, and seems to be made by a build",
        );
    }

    #[test]
    fn notes_a_header_that_has_moved() {
        Checkout::usual()
            .rename("app/include", "app/headers")
            .builds_with_note("app", RECORDED, "app/include/k.h has gone from its folder");
    }

    #[test]
    fn does_not_take_a_builds_copy_for_a_deleted_header() {
        let checkout = Checkout::usual()
            .write("app/build/include/k.h", RECORDED)
            .delete("app/include/k.h");
        assert!(checkout.built("app").0.is_empty());
    }

    #[test]
    fn does_not_pass_where_a_moved_project_has_lost_its_only_header() {
        Checkout::usual()
            .delete("app/include/k.h")
            .rename("app", "renamed")
            .withholds_pass("renamed", "app/include/k.h has gone");
    }

    #[test]
    fn does_not_take_a_builds_copy_for_a_file_whose_kernel_was_renamed() {
        Checkout::usual()
            .write("app/build/k.cl", KERNEL)
            .write(FILE, &KERNEL.replace("void k", "void renamed"))
            .cannot_tell("app", ["app/build/k.cl", FILE]);
    }

    #[test]
    fn gets_todays_header_from_a_hidden_folder() {
        Checkout::captured("app", "-I .deps", &["app/.deps/k.h"])
            .write("app/.deps/k.h", EDITED)
            .builds_without_note("app", EDITED);
    }

    #[test]
    fn gets_todays_header_from_beside_the_folder() {
        let note = "app/include/k.h is not in app/kernels, and was used as it is today";
        Checkout::usual()
            .write("app/kernels/host/k.h", "int unrelated;")
            .write("app/include/k.h", EDITED)
            .builds_with_note("app/kernels", EDITED, note);
    }

    #[test]
    fn is_not_troubled_by_copies_of_a_header_that_is_not_included_any_more() {
        let checkout = run_from("app/run", "", "app/run/k.h")
            .write("app/include/k.h", EDITED)
            .write(FILE, "kernel void k(global int *p) { *p = 3 + 3 + 3 + 3; }");
        assert!(checkout.built("app").0.is_empty());
    }
}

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

mod a_file_that_is_left_out {
    use super::*;

    const CALLER: &str = "int scale(int x);\nkernel void k(global int *p) { *p = scale(*p); }";
    const LIBRARY: &str = "int scale(int x) { return x * 3; }";
    const WITH_DEFAULT: &str =
        "#ifndef K\n#define K 3\n#endif\nkernel void k(global int *p) { *p = K; }";

    fn linked_with(library: Program) -> Checkout {
        Checkout {
            folder: Folder::with(&[(FILE, CALLER), ("app/kernels/scale.cl", LIBRARY)]),
            recorded: linked([capture(CALLER, "", ""), library]),
        }
    }

    #[test]
    fn is_built_if_it_still_defines_a_linked_parts_functions() {
        let rewritten = "int scale(int n) { int sum = 0; while (n-- > 0) sum += 4; return sum; }";
        linked_with(capture(LIBRARY, "", ""))
            .write("app/kernels/scale.cl", rewritten)
            .builds_without_note("app", rewritten);
    }

    #[test]
    fn withholds_a_pass_if_it_is_an_edited_part_beside_the_named_file() {
        let checkout = linked_with(capture(LIBRARY, "", ""));
        checkout.builds_with_note(FILE, LIBRARY, "another linked part was built as it was");
        checkout
            .write("app/kernels/scale.cl", &LIBRARY.replace('3', "4"))
            .withholds_pass(FILE, "app/kernels/scale.cl");
    }

    #[test]
    fn withholds_a_pass_if_it_defines_what_a_compiled_part_supplies() {
        let checkout = linked_with(binary(""));
        checkout.withholds_pass("app", "app/kernels/scale.cl");
        let without_source = checkout.delete("app/kernels/scale.cl");
        let provenance = without_source.search("app").unwrap().provenance;
        assert_eq!(provenance.notes.len(), 1);
        assert!(!provenance.may_hide_edit());
    }

    #[test]
    fn withholds_a_pass_if_it_was_joined_to_the_main_file_and_has_changed() {
        let checkout = Checkout {
            folder: Folder::with(&[(FILE, WITH_DEFAULT), ("app/config.cl", RECORDED)]),
            recorded: capture(&format!("{RECORDED}\n{WITH_DEFAULT}"), "", ""),
        };
        let provenance = checkout.search("app").unwrap().provenance;
        assert!(provenance.seems_partial && !provenance.may_hide_edit());
        checkout
            .write("app/config.cl", EDITED)
            .withholds_pass("app", "app/config.cl");
    }
}

//! Finding today's source in a project's folder.

use super::support::{
    Folder, binary, edit, from_source, headers, linked, program, source, texts, with_source,
};
use crate::build::edits::Edited;
use crate::build::{EditError, Sought, SourceNote};
use clreplay_format::program::{Code, Program};

const RECORDED: &str = "kernel void k(global int *p) { *p = 1; }";
const TODAYS: &str = "kernel void k(global int *p) { *p = 2; }";
const STALE: &str = "kernel void k(global int *p) { *p = 3; }";
/// A main text that includes `a.h`.
const INCLUDER: &str = "#include \"a.h\"\nkernel void k(global int *p) { *p = A; }";

fn search(project: &Folder, recorded: Program) -> Result<Edited, EditError> {
    edit(&with_source(project.path()), recorded)
}

/// Searches the files for the kernel of [`RECORDED`], and returns the text that was chosen.
fn main_text_among(files: &[(&str, &str)]) -> String {
    let edited = search(&Folder::with(files), from_source(RECORDED, "", &[])).unwrap();
    texts(&edited.program)[0].into()
}

/// Makes a program of [`INCLUDER`], whose header was recorded in `folder`.
fn including_from(folder: &str) -> Program {
    let header = format!("{folder}/a.h");
    from_source(
        INCLUDER,
        &format!("-I {folder}"),
        &[(&header, "recorded a")],
    )
}

#[test]
fn the_main_file_is_the_one_that_defines_the_kernel() {
    let project = Folder::with(&[
        ("src/any_name.cl", TODAYS),
        ("k.cl", "kernel void other() { k(0); }"),
    ]);
    let edited = search(&project, from_source(RECORDED, "", &[])).unwrap();
    assert_eq!(texts(&edited.program), [TODAYS]);
    assert_eq!(
        edited.provenance.files,
        [project.name_of("src/any_name.cl")]
    );
    assert_eq!(edited.provenance.notes, []);
}

#[test]
fn an_unchanged_project_gives_the_recorded_program() {
    let recorded = from_source(RECORDED, "-w", &[]);
    let edited = search(&Folder::with(&[("k.cl", RECORDED)]), recorded.clone()).unwrap();
    assert_eq!(*edited.program, recorded);
}

#[test]
fn two_definitions_are_an_error_even_if_one_is_the_recorded_text() {
    let project = Folder::with(&[("build/k.cl", RECORDED), ("src/k.cl", TODAYS)]);
    let error = search(&project, from_source(RECORDED, "", &[])).unwrap_err();
    let expected = format!(
        "--source cannot tell which of {}, {} is the source of k; pass a narrower folder, or a file",
        project.name_of("build/k.cl"),
        project.name_of("src/k.cl")
    );
    assert_eq!(error.to_string(), expected);
}

#[test]
fn identical_copies_count_as_one_file() {
    assert_eq!(
        main_text_among(&[("build/k.cl", TODAYS), ("src/k.cl", TODAYS)]),
        TODAYS
    );
}

#[test]
fn hidden_folders_are_not_searched() {
    assert_eq!(
        main_text_among(&[(".cache/k.cl", STALE), ("k.cl", TODAYS)]),
        TODAYS
    );
}

#[test]
fn bundles_are_not_searched() {
    let files = [
        ("tests/bundle.json", "{}"),
        ("tests/programs/k.cl", STALE),
        ("k.cl", TODAYS),
    ];
    assert_eq!(main_text_among(&files), TODAYS);
}

#[test]
fn a_file_with_another_extension_is_not_a_main_file() {
    assert_eq!(
        main_text_among(&[("k.cl.orig", STALE), ("k.CL", TODAYS)]),
        TODAYS
    );
}

#[test]
fn a_host_function_of_the_same_name_is_not_the_kernel() {
    let files = [
        ("host.h", "inline void k(int *p) { *p = 3; }"),
        ("k.cl", TODAYS),
    ];
    assert_eq!(main_text_among(&files), TODAYS);
}

#[test]
fn a_project_without_the_kernel_is_an_error() {
    let project = Folder::with(&[("k.cl", "kernel void other(global int *p) { *p = 1; }")]);
    let result = search(&project, from_source(RECORDED, "", &[]));
    assert!(matches!(result, Err(EditError::KernelNotInProject { .. })));
}

#[test]
fn a_binary_cannot_be_looked_for() {
    let result = search(&Folder::with(&[("k.cl", TODAYS)]), binary(""));
    assert!(matches!(result, Err(EditError::NoRecordedSource { .. })));
}

#[test]
fn a_kernel_that_a_macro_names_is_found_by_likeness() {
    let recorded = "kernel void NAME(global int *p) { p[0] = 1; p[1] = p[2] + p[3]; }";
    let todays = "kernel void NAME(global int *p) { p[0] = 2; p[1] = p[2] + p[3]; }";
    let project = Folder::with(&[
        ("a.cl", "float twice(float x) { return x + x; }"),
        ("b.cl", todays),
    ]);
    let edited = search(&project, from_source(recorded, "-DNAME=k", &[])).unwrap();
    assert_eq!(texts(&edited.program), [todays]);
}

#[test]
fn a_kernel_in_a_header_needs_no_main_file() {
    let generated = "#include \"k.h\"";
    let recorded = from_source(generated, "", &[("/captured/app/k.h", RECORDED)]);
    let project = Folder::with(&[("k.h", TODAYS)]);
    let edited = search(&project, recorded).unwrap();
    assert_eq!(texts(&edited.program), [generated, TODAYS]);
    let project = project.path().into();
    assert_eq!(
        edited.provenance.notes,
        [SourceNote::MainTextKept { project }]
    );
}

#[test]
fn a_kernel_in_a_header_that_the_project_lacks_is_an_error() {
    let main = "#include \"k.h\"";
    let recorded = from_source(main, "", &[("/captured/app/k.h", RECORDED)]);
    let result = search(&Folder::with(&[("main.cl", main)]), recorded);
    assert!(matches!(result, Err(EditError::KernelNotInProject { .. })));
}

#[test]
fn a_header_is_the_file_whose_path_ends_most_like_the_recorded_one() {
    let project = Folder::with(&[
        ("k.cl", INCLUDER),
        ("inc/a.h", "today's a"),
        ("other/a.h", "unrelated"),
    ]);
    let edited = search(&project, including_from("/captured/app/inc")).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "today's a"]);
}

#[test]
fn two_headers_that_fit_equally_well_are_an_error() {
    let project = Folder::with(&[("k.cl", INCLUDER), ("x/a.h", "one"), ("y/a.h", "another")]);
    let Err(EditError::Ambiguous { sought, .. }) =
        search(&project, including_from("/captured/inc"))
    else {
        panic!("one of them was chosen");
    };
    assert_eq!(sought, Sought::Header("/captured/inc/a.h".into()));
}

#[test]
fn a_librarys_header_comes_from_the_bundle_with_a_note() {
    let project = Folder::with(&[("k.cl", INCLUDER)]);
    let edited = search(&project, including_from("/captured/library")).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "recorded a"]);
    let note = SourceNote::HeaderKept {
        header: "/captured/library/a.h".into(),
        project: project.path().into(),
    };
    assert_eq!(edited.provenance.notes, [note]);
}

#[test]
fn a_header_that_lay_in_the_projects_folder_is_deleted() {
    let project = Folder::with(&[("k.cl", INCLUDER)]);
    let edited = search(&project, including_from(&project.name_of("inc"))).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER]);
    let note = SourceNote::HeaderDeleted {
        header: project.name_of("inc/a.h"),
        project: project.path().into(),
    };
    assert_eq!(edited.provenance.notes, [note]);
}

#[test]
fn a_header_that_lay_in_a_hidden_folder_of_the_project_is_not_deleted() {
    let project = Folder::with(&[("k.cl", INCLUDER)]);
    let edited = search(&project, including_from(&project.name_of(".deps"))).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "recorded a"]);
}

/// Returns today's texts of a program that includes `a.h` from `/captured/app/inc` and `b.h` from
/// `folder`. The project has `a.h` at `path_of_a`, and has no `b.h`.
fn texts_without_b(folder: &str, path_of_a: &str) -> Vec<String> {
    let main = format!("#include \"b.h\"\n{INCLUDER}");
    let b = format!("{folder}/b.h");
    let files = [("/captured/app/inc/a.h", "recorded a"), (&b, "recorded b")];
    let recorded = from_source(&main, &format!("-I /captured/app/inc -I {folder}"), &files);
    let project = Folder::with(&[("k.cl", &main), (path_of_a, "today's a")]);
    let edited = search(&project, recorded).unwrap();
    let mut headers: Vec<String> = texts(&edited.program)[1..]
        .iter()
        .map(|&text| text.into())
        .collect();
    headers.sort();
    headers
}

#[test]
fn a_header_that_lay_beside_a_found_one_is_deleted() {
    assert_eq!(
        texts_without_b("/captured/app/inc", "moved/a.h"),
        ["today's a"]
    );
}

#[test]
fn a_found_header_shows_where_a_moved_project_was() {
    assert_eq!(
        texts_without_b("/captured/app/gen", "inc/a.h"),
        ["today's a"]
    );
}

#[test]
fn a_header_outside_where_a_moved_project_was_is_kept() {
    assert_eq!(
        texts_without_b("/captured/lib", "inc/a.h"),
        ["recorded b", "today's a"]
    );
}

#[test]
fn a_header_that_is_included_only_today_is_found() {
    let project = Folder::with(&[("k.cl", INCLUDER), ("a.h", "new a")]);
    let edited = search(&project, from_source(RECORDED, "", &[])).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "new a"]);
}

#[test]
fn an_embedded_header_is_replaced_too() {
    let mut source = source(INCLUDER, &[]);
    source.embedded = headers(&[("a.h", "recorded a")]);
    let project = Folder::with(&[("k.cl", INCLUDER), ("a.h", "today's a")]);
    let edited = search(&project, program(Code::Source(source), "")).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "today's a"]);
}

#[test]
fn every_part_of_a_linked_program_is_replaced() {
    let recorded_helper = "float scale(float x, float y) { return x * y + 1; }";
    let todays_helper = "float scale(float x, float y) { return x * y + 2; }";
    let parts = [recorded_helper, RECORDED].map(|text| from_source(text, "", &[]));
    let project = Folder::with(&[("helper.cl", todays_helper), ("k.cl", TODAYS)]);
    let edited = search(&project, linked(parts)).unwrap();
    assert_eq!(texts(&edited.program), [todays_helper, TODAYS]);
}

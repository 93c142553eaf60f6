//! Other options, and a single file in place of the main text.

use super::support::{Folder, binary, edit, from_source, linked, texts, with_source};
use crate::build::{EditError, Edits, ProjectCache};
use std::sync::Arc;

const RECORDED: &str = "kernel void k(global int *p) { *p = 1; }";
const EDITED: &str = "kernel void k(global int *p) { *p = 2; }";
const INCLUDER: &str = "#include \"a.h\"\nkernel void k(global int *p) { *p = A; }";
const RECORDED_HEADER: [(&str, &str); 1] = [("/captured/inc/a.h", "recorded a")];

fn replacing(options: &str) -> Edits {
    Edits {
        options: Some(options.into()),
        ..Edits::default()
    }
}

fn adding(options: &str) -> Edits {
    Edits {
        add_options: Some(options.into()),
        ..Edits::default()
    }
}

/// Returns what the edits make of the recorded options.
fn options_after(edits: &Edits, recorded: &str) -> String {
    let edited = edit(edits, from_source(RECORDED, recorded, &[])).unwrap();
    edited.program.options_text().into()
}

/// Returns whether `file` seems to be a part of the `recorded` text that it replaces.
fn seems_partial(recorded: &str, file: &str) -> bool {
    let folder = Folder::with(&[("k.cl", file)]);
    let edited = edit(
        &with_source(folder.file("k.cl")),
        from_source(recorded, "", &[]),
    );
    edited.unwrap().provenance.seems_partial
}

#[test]
fn without_edits_the_recorded_program_itself_is_returned() {
    let recorded = Arc::new(from_source(RECORDED, "-w", &[]));
    let edited = Edits::default().edit(&recorded, "k", &mut ProjectCache::default());
    assert!(Arc::ptr_eq(&edited.unwrap().program, &recorded));
}

#[test]
fn added_options_follow_the_recorded_ones() {
    assert_eq!(options_after(&adding("-DB"), "-DA -w"), "-DA -w -DB");
}

#[test]
fn replacing_the_options_keeps_the_recorded_include_folders() {
    let options = options_after(&replacing("-DB"), "-DA -I /captured/inc -w");
    assert_eq!(options, "-DB -I /captured/inc");
}

#[test]
fn an_untrusted_option_is_an_error_even_without_edits() {
    let result = edit(&Edits::default(), from_source(RECORDED, "-save-temps", &[]));
    assert!(matches!(result, Err(EditError::UntrustedOption(_))));
}

#[test]
fn an_untrusted_option_passes_with_consent() {
    let trusting = Edits {
        trust_options: true,
        ..Edits::default()
    };
    assert_eq!(options_after(&trusting, "-save-temps"), "-save-temps");
}

#[test]
fn an_untrusted_option_that_is_replaced_needs_no_consent() {
    assert_eq!(options_after(&replacing("-w"), "-save-temps"), "-w");
}

#[test]
fn an_untrusted_include_folder_needs_consent_even_when_the_options_are_replaced() {
    let result = edit(
        &replacing("-w"),
        from_source(RECORDED, "-I \"a -o out\"", &[]),
    );
    assert!(matches!(result, Err(EditError::UntrustedOption(_))));
}

#[test]
fn the_users_own_options_are_not_checked() {
    assert_eq!(options_after(&adding("-save-temps"), ""), "-save-temps");
}

#[test]
fn options_for_a_binary_are_an_error() {
    let result = edit(&adding("-DA"), binary(""));
    assert!(matches!(result, Err(EditError::AlreadyCompiled { .. })));
}

#[test]
fn the_users_include_folder_is_searched_before_the_recorded_ones() {
    let folder = Folder::with(&[("inc/a.h", "the user's a")]);
    let include = folder.name_of("inc");
    let recorded = from_source(INCLUDER, "-I /captured/inc", &RECORDED_HEADER);
    let edited = edit(&adding(&format!("-I {include}")), recorded).unwrap();
    assert_eq!(
        edited.program.options_text(),
        format!("-I \"{include}\" -I /captured/inc")
    );
    assert_eq!(texts(&edited.program)[1], "the user's a");
}

#[test]
fn typing_a_recorded_folder_that_is_not_here_still_finds_the_bundles_header() {
    let recorded = from_source(INCLUDER, "-I /captured/inc", &RECORDED_HEADER);
    let edited = edit(&replacing("-I /captured/inc"), recorded).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "recorded a"]);
}

#[test]
fn a_file_takes_the_place_of_a_binary() {
    let folder = Folder::with(&[("k.cl", EDITED)]);
    let edited = edit(&with_source(folder.file("k.cl")), binary("")).unwrap();
    assert_eq!(texts(&edited.program), [EDITED]);
}

#[test]
fn a_missing_file_is_an_error() {
    let folder = Folder::with(&[]);
    let result = edit(
        &with_source(folder.file("k.cl")),
        from_source(RECORDED, "", &[]),
    );
    assert!(matches!(result, Err(EditError::Unreadable { .. })));
}

#[test]
fn a_header_beside_the_file_wins_over_the_bundles() {
    let folder = Folder::with(&[("k.cl", INCLUDER), ("a.h", "the user's a")]);
    let recorded = from_source(INCLUDER, "-I /captured/inc", &RECORDED_HEADER);
    let edited = edit(&with_source(folder.file("k.cl")), recorded).unwrap();
    assert_eq!(texts(&edited.program), [INCLUDER, "the user's a"]);
    assert_eq!(
        edited.provenance.files,
        [folder.name_of("k.cl"), folder.name_of("a.h")]
    );
}

#[test]
fn a_file_replaces_only_the_linked_part_that_defines_the_kernel() {
    let caller = "void helper(global int *p) { k(p); }";
    let parts = [caller, RECORDED].map(|text| from_source(text, "", &[]));
    let folder = Folder::with(&[("k.cl", EDITED)]);
    let edited = edit(&with_source(folder.file("k.cl")), linked(parts)).unwrap();
    assert_eq!(texts(&edited.program), [caller, EDITED]);
}

#[test]
fn a_linked_program_that_never_names_the_kernel_is_an_error() {
    let folder = Folder::with(&[("k.cl", EDITED)]);
    let result = edit(
        &with_source(folder.file("k.cl")),
        linked([binary(""), binary("")]),
    );
    assert!(matches!(
        result,
        Err(EditError::UnknownPart { parts: 2, .. })
    ));
}

#[test]
fn a_variable_that_an_edit_adds_is_noticed() {
    let folder = Folder::with(&[("k.cl", &format!("global int count;\n{EDITED}"))]);
    let recorded = from_source(RECORDED, "-cl-std=CL2.0", &[]);
    assert!(
        edit(&with_source(folder.file("k.cl")), recorded)
            .unwrap()
            .program
            .variables
    );
}

#[test]
fn an_edited_copy_of_the_whole_text_does_not_seem_partial() {
    assert!(!seems_partial(RECORDED, EDITED));
}

#[test]
fn a_file_that_starts_inside_the_recorded_text_seems_partial() {
    assert!(seems_partial(&format!("#define A 1\n{RECORDED}"), RECORDED));
}

#[test]
fn a_file_of_less_than_half_the_length_seems_partial() {
    assert!(seems_partial(&RECORDED.repeat(3), EDITED));
}

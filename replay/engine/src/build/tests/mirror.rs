//! Laying headers out, and making paths lead to them.

use super::support::{Folder, WORKING_DIR, headers, source};
use crate::build::{Mirror, MirrorError};
use clreplay_format::program::Source;
use std::fs;

const LIBRARY_HEADER: [(&str, &str); 1] = [("/captured/lib/a.h", "int a;")];

fn mirror(text: &str, options: &str) -> Mirror {
    Mirror::new(&source(text, &LIBRARY_HEADER), Some(options)).unwrap()
}

fn rewritten_text(text: &str) -> String {
    String::from_utf8(mirror(text, "").text.to_vec()).unwrap()
}

/// Returns what the given options have become, without those that the mirror appends.
fn rewritten_options(options: &str) -> String {
    let all = mirror("", options).options.unwrap();
    let (given, _appended) = all.split_once(" -I . -DCLREPLAY_HEADERS_").unwrap();
    given.into()
}

fn with_embedded(files: &[(&str, &str)]) -> Mirror {
    let mut source = source("", &[]);
    source.embedded = headers(files);
    Mirror::new(&source, None).unwrap()
}

#[test]
fn a_source_without_headers_keeps_its_options() {
    let mirror = Mirror::new(&source("", &[]), Some("-w  -DA=1")).unwrap();
    assert_eq!(mirror.options.as_deref(), Some("-w  -DA=1"));
}

#[test]
fn null_options_stay_null() {
    assert_eq!(Mirror::new(&source("", &[]), None).unwrap().options, None);
}

#[test]
fn an_absolute_include_folder_becomes_relative_to_the_working_directory() {
    assert_eq!(
        rewritten_options("-w -I/captured/lib -g"),
        "-w -I ../lib -g"
    );
}

#[test]
fn an_include_folder_cannot_climb_out_of_the_root() {
    assert_eq!(rewritten_options("-I ../../../../etc"), "-I ../../etc");
}

#[test]
fn a_folder_with_a_space_is_quoted() {
    assert_eq!(
        rewritten_options("-I \"/captured/my lib\""),
        "-I \"../my lib\""
    );
}

#[test]
fn a_folder_that_looks_like_an_option_gets_a_leading_dot() {
    assert_eq!(rewritten_options("-I /captured/app/-load"), "-I ./-load");
}

#[test]
fn a_forced_include_becomes_relative_only_if_it_is_absolute() {
    assert_eq!(
        rewritten_options("-include /captured/lib/a.h -include b.h"),
        "-include ../lib/a.h -include b.h"
    );
}

#[test]
fn a_macro_loses_its_slash_only_if_it_leads_to_a_header() {
    assert_eq!(
        rewritten_options("-DLIB=/captured/lib -DLOG=/var/log"),
        "-DLIB=captured/lib -DLOG=/var/log"
    );
}

#[test]
fn a_path_that_rewriting_would_turn_into_an_option_is_refused() {
    let source = source("", &[("/-load/h", "")]);
    let result = Mirror::new(&source, Some("-D \"A=x /-load/h\""));
    assert!(matches!(result, Err(MirrorError::PathBecomesOption(_))));
}

#[test]
fn an_absolute_include_is_searched_for_from_the_root() {
    let mirror = mirror("#include \"/captured/lib/a.h\"\n", "");
    assert_eq!(&*mirror.text, b"#include \"captured/lib/a.h\"\n");
    assert!(mirror.options.unwrap().ends_with(" -I ../.."));
}

#[test]
fn an_absolute_include_that_was_not_recorded_cannot_reach_this_machine() {
    assert_eq!(
        rewritten_text("#include </etc/passwd>"),
        "#include <etc/passwd>"
    );
}

#[test]
fn a_byte_order_mark_does_not_hide_the_first_directive() {
    assert_eq!(rewritten_text("\u{feff}#include </a.h>"), "#include <a.h>");
}

#[test]
fn a_division_is_not_a_path() {
    let text = "#define RATIO total /captured\n";
    assert_eq!(rewritten_text(text), text);
}

#[test]
fn a_comment_is_not_a_path() {
    let text = "#define A 1 //captured/lib\n";
    assert_eq!(rewritten_text(text), text);
}

#[test]
fn a_path_outside_a_directive_is_left_alone() {
    let text = "printf(\"/captured/lib/a.h\");\n";
    assert_eq!(rewritten_text(text), text);
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    let latin1 = b"#define NAME \"caf\xe9\"\n";
    let mirror = Mirror::new(&Source::new(latin1.as_slice().into()), None).unwrap();
    assert_eq!(&*mirror.text, latin1);
}

#[test]
fn the_options_change_with_a_headers_text_and_otherwise_do_not() {
    let options = |text| {
        Mirror::new(&source("", &[("/a.h", text)]), None)
            .unwrap()
            .options
    };
    assert_eq!(options("int a;"), options("int a;"));
    assert_ne!(options("int a;"), options("int b;"));
}

#[test]
fn the_options_change_with_an_embedded_header_too() {
    let options = |text| with_embedded(&[("a.h", text)]).options;
    assert_ne!(options("int a;"), options("int b;"));
}

#[test]
fn embedded_headers_with_plain_names_stay_embedded() {
    let mirror = with_embedded(&[("sub/a.h", "int a;")]);
    assert_eq!(mirror.embedded, headers(&[("sub/a.h", "int a;")]));
    assert!(mirror.files.is_empty());
}

#[test]
fn one_embedded_name_that_climbs_makes_files_of_them_all() {
    let mirror = with_embedded(&[("../../a.h", ""), ("b.h", "")]);
    assert!(mirror.embedded.is_empty());
    let paths: Vec<_> = mirror.files.keys().collect();
    assert_eq!(
        paths,
        ["/clreplay-embedded/_/_/b.h", "/clreplay-embedded/a.h"]
    );
    assert!(
        mirror
            .options
            .unwrap()
            .starts_with("-I clreplay-embedded/_/_ ")
    );
}

#[test]
fn of_two_embedded_headers_with_one_absolute_name_the_first_counts() {
    let mirror = with_embedded(&[("/a.h", "first"), ("/a.h", "second")]);
    assert_eq!(&*mirror.files["/clreplay-embedded/a.h"], b"first");
}

#[test]
fn writing_makes_every_folder_that_a_recorded_path_passes_through() {
    let source = source("", &[("/captured/build/../lib/a.h", "int a;")]);
    let root = Folder::with(&[]);
    let working_dir = Mirror::new(&source, None)
        .unwrap()
        .write(root.path())
        .unwrap();

    assert_eq!(working_dir, root.file(WORKING_DIR.trim_start_matches('/')));
    let through_build = working_dir.join("../build/../lib/a.h");
    assert_eq!(fs::read_to_string(through_build).unwrap(), "int a;");
}

#[test]
fn an_include_of_a_recorded_header_is_contained() {
    let machine = Folder::with(&[]);
    let mirror = mirror("#include \"../lib/a.h\"", "");
    assert!(mirror.check_contained(&machine.file("root")).is_ok());
}

#[test]
fn an_include_that_climbs_to_a_file_of_this_machine_is_refused() {
    let machine = Folder::with(&[("local.h", "")]);
    let mirror = mirror("#include \"../../../local.h\"", "");
    let error = mirror.check_contained(&machine.file("root")).unwrap_err();
    let path = machine.name_of("local.h");
    assert_eq!(
        error.to_string(),
        format!("its source includes {path}, which is outside the bundle")
    );
}

//! Laying out the headers of a source that was captured on Windows.

use super::support::{Folder, source};
use crate::build::Mirror;
use clreplay_format::program::Source;

const HEADERS: [(&str, &str); 3] = [
    (r"C:\app\sub\a.h", "#include \"..\\b.h\"\r\n"),
    (r"C:\app\sub\..\b.h", "int b;\r\n"),
    (r"\\host\src\my lib\c.h", "int c;\r\n"),
];

fn from_windows(text: &str) -> Source {
    Source {
        working_dir: r"C:\app".into(),
        ..source(text, &HEADERS)
    }
}

fn restated_text(text: &str) -> String {
    let mirror = Mirror::new(&from_windows(text), None).unwrap();
    String::from_utf8(mirror.text.to_vec()).unwrap()
}

/// Returns what the given options have become, without those that the mirror appends.
fn restated_options(options: &str) -> String {
    let mirror = Mirror::new(&from_windows(""), Some(options)).unwrap();
    let all = mirror.options.unwrap();
    let (given, _appended) = all.split_once(" -I . -D").unwrap();
    given.into()
}

#[test]
fn drives_and_shares_become_folders() {
    let root = Folder::with(&[]);
    let mirror = Mirror::new(&from_windows(""), None).unwrap();
    assert_eq!(mirror.write(root.path()).unwrap(), root.file("C/app"));
    for file in ["C/app/sub/a.h", "C/app/b.h", "UNC/host/src/my lib/c.h"] {
        assert!(root.file(file).is_file(), "{file}");
    }
}

#[test]
fn include_folders_lead_into_the_mirror() {
    assert_eq!(
        restated_options(r"-Isub\ -w -I c:\lib"),
        "-I sub -w -I ../lib"
    );
    assert_eq!(
        restated_options(r#"-I "\\host\src\my lib""#),
        r#"-I "../../UNC/host/src/my lib""#
    );
}

#[test]
fn an_included_name_gets_slashes() {
    assert_eq!(
        restated_text(r#"#include "sub\a.h""#),
        r#"#include "sub/a.h""#
    );
    assert_eq!(
        restated_text(r"#include <C:\app\b.h>"),
        "#include <C/app/b.h>"
    );
}

#[test]
fn a_macro_is_restated_only_where_it_names_a_header() {
    assert_eq!(
        restated_text(r#"#define A "sub\a.h""#),
        r#"#define A "sub/a.h""#
    );
    assert_eq!(restated_options(r#"-DA="sub\a.h""#), r#"-DA="sub/a.h""#);
    let message = "#define SAY(a, b) if (a < b) printf(\"%d\\n\", \\\r\n";
    assert_eq!(restated_text(message), message);
}

#[test]
fn the_search_for_headers_reads_names_as_windows_does() {
    let source = from_windows("#include \"sub\\a.h\"\n#include <c.h>\n");
    let reached = source.headers_reached(r#"-I "\\host\src\my lib""#);
    assert_eq!(reached.len(), HEADERS.len());
}

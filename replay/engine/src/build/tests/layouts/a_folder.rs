//! The files that are built where `--source` names a folder.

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
fn reads_files_that_were_saved_as_utf16() {
    let checkout = Checkout::usual();
    for (path, text) in [(FILE, KERNEL), ("app/include/k.h", EDITED)] {
        let marked = format!("\u{feff}{text}");
        let bytes: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(checkout.folder.file(path), bytes).unwrap();
    }
    checkout.builds_without_note("app", EDITED);
    checkout.builds_without_note(FILE, EDITED);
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

//! The headers that are built where `--source` names a file.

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

//! An unedited header in the project, while the one that the application read has been edited.

use super::*;

const COPIES: [&str; 2] = ["app/include/k.h", "common/include/k.h"];

#[test]
fn is_not_built_in_place_of_the_edited_header() {
    for (working_dir, options) in [("", "-I common/include"), ("app", "-I ../common/include")] {
        let checkout = Checkout::captured(working_dir, options, &COPIES);
        checkout.builds_without_note("app", RECORDED);
        let checkout = checkout.write(COPIES[1], EDITED);
        for source in ["app", "app/kernels", FILE] {
            checkout.cannot_tell(source, COPIES);
        }
    }
}

#[test]
fn is_built_if_the_edit_is_another_checkouts() {
    Checkout::captured("", "-I app/include", &["app/include/k.h"])
        .write("second/kernels/k.cl", KERNEL)
        .write("second/include/k.h", RECORDED)
        .write("app/include/k.h", EDITED)
        .builds_with_note("second", RECORDED, "second/include/k.h was used");
}

#[test]
fn is_built_if_only_a_builds_copy_has_changed() {
    let copies = ["app/include/k.h", "build/stage/include/k.h"];
    Checkout::captured("", "-I build/stage/include", &copies)
        .write(copies[1], EDITED)
        .builds_without_note("app", RECORDED);
}

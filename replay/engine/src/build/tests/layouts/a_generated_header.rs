//! A header that a build writes, in a project that nobody has edited.

use super::*;

const BUILT: &str = "app/build/gen/k.h";

#[test]
fn is_no_copy_of_a_tests_or_an_examples_header() {
    for namesake in ["app/tests/k.h", "app/examples/gen/k.h"] {
        Checkout::captured("app", "-I build/gen", &[BUILT])
            .write(namesake, EDITED)
            .builds_with_note("app", RECORDED, "app/build/gen/k.h was used, and not");
    }
}

#[test]
fn is_no_copy_of_a_header_that_shares_one_macro_of_many() {
    let generated = "#define K 3\n#define WIDTH 640\n#define HEIGHT 480";
    let other = "#define K 1\nint twice(int x) { return x + x; }\n#define NAME other";
    let mut checkout = Checkout::captured("app", "", &[]).write(BUILT, generated);
    checkout.recorded = capture(KERNEL, &checkout.folder.name_of("app"), "-I build/gen");
    let checkout = checkout.write("app/other/k.h", other);
    checkout.builds_with_note("app", generated, "app/build/gen/k.h was used, and not");
}

#[test]
fn is_built_as_recorded_where_only_a_tests_header_has_its_name() {
    let checkout = Checkout::captured("app", "-I build/gen", &[BUILT])
        .delete(BUILT)
        .write("app/kernels/tests/k.h", EDITED);
    checkout.builds_with_note(FILE, RECORDED, "app/build/gen/k.h is not beside");
    checkout
        .write("app/kernels/common/k.h", EDITED)
        .withholds_pass(FILE, "app/kernels/common/k.h");
}

#[test]
fn is_built_as_recorded_in_a_clean_checkout_that_has_its_folder() {
    for (folder, sign, text) in [
        ("gen", "app/gen/README", ""),
        ("include", "app/include/.gitkeep", ""),
        ("include", "app/include/k.h.in", "#define K @K@"),
        ("include", "app/.gitignore", "*.o\n/include/k.h\n"),
        ("include", "app/.gitignore", "\u{feff}k.h\r\n"),
    ] {
        let header = format!("app/{folder}/k.h");
        let checkout = Checkout::captured("app", &format!("-I {folder}"), &[&header])
            .delete(&header)
            .write(sign, text);
        for source in ["app/kernels", FILE] {
            checkout.builds_with_note(source, RECORDED, &format!("{header} is not"));
        }
    }
}

//! Macros that the application puts before the main file, from a header or of its own making.

use super::*;

const WITH_DEFAULTS: &str = "#ifndef K\n#define K 3\n#endif\n\
    #ifdef FAST\n#define STEP 2\n#else\n#define STEP 1\n#endif\n\
    kernel void k(global int *p) { *p = K * STEP; }";
const CONFIG: &str = "app/kernels/config.h";

fn joined_to(prelude: &str) -> Checkout {
    Checkout {
        folder: Folder::with(&[(FILE, WITH_DEFAULTS)]),
        recorded: capture(&format!("{prelude}\n{WITH_DEFAULTS}"), "", ""),
    }
}

#[track_caller]
fn assert_may_pass(checkout: &Checkout) {
    for source in ["app", FILE] {
        assert_eq!(checkout.built(source), (vec![], vec![]));
    }
}

#[test]
fn withholds_a_pass_once_it_sets_a_macro_otherwise() {
    for (recorded, edited) in [
        (RECORDED, EDITED),
        ("#define K 32", "#define K 3"),
        ("#define SLOW", "#define FAST"),
        ("// #define FAST", "#define FAST"),
        (RECORDED, "#define K 3\n#define FAST"),
    ] {
        let checkout = joined_to(recorded).write(CONFIG, recorded);
        assert_may_pass(&checkout);
        let checkout = checkout.write(CONFIG, edited);
        checkout.withholds_pass("app", CONFIG);
        checkout.withholds_pass(FILE, CONFIG);
    }
}

#[test]
fn withholds_a_pass_from_a_folder_that_was_not_named() {
    let config = "app/kernels/include/config.h";
    joined_to(RECORDED)
        .write("app/kernels/stage/config.h", RECORDED)
        .write(config, EDITED)
        .withholds_pass(FILE, config);
}

#[test]
fn is_not_another_kernels_file() {
    let other = "#ifndef K\n#define K 8\n#endif\nkernel void other(global int *p) { *p = K; }";
    assert_may_pass(&joined_to(RECORDED).write("app/kernels/other.cl", other));
}

#[test]
fn is_not_a_hosts_header_that_has_the_recorded_value() {
    let host = "#define K 3\nint launch(void);";
    assert_may_pass(&joined_to(RECORDED).write("app/kernels/host.h", host));
}

#[test]
fn is_not_a_variant_of_a_header_that_is_still_as_recorded() {
    let checkout = joined_to("#define SLOW")
        .write(CONFIG, "#define SLOW")
        .write("app/kernels/fast.h", "#define FAST");
    assert_may_pass(&checkout);
}

#[test]
fn is_not_a_dump_of_the_joined_text() {
    let checkout = joined_to("#define K 5");
    let dump = format!("#define K 5\n{WITH_DEFAULTS}");
    let checkout = checkout.write("app/kernels/dump.cl", &dump);
    assert_eq!(checkout.built(FILE), (vec![], vec![]));
}

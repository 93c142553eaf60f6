//! Linked and joined programs, of which `--source` may miss a part.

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

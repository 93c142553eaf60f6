//! `--source` never passes on yesterday's header in silence, in any command or report.

use super::support::junit_cases;
use crate::harness::Sandbox;

const FILL: &str = "#include \"value.h\"
kernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }
";
const EDITED_HEADER: &str = "#define VALUE 6\n";

/// Returns a sandbox with the bundle `b` of `kernels/fill.cl`, whose header `value.h` is in
/// `include`. The application read it from a copy of that folder at `copy`, if there is one.
fn captured(copy: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("out", [0; 256]);
    sandbox.write("kernels/fill.cl", FILL);
    let folder = copy.unwrap_or("include");
    for folder in ["include", folder] {
        sandbox.write(&format!("{folder}/value.h"), "#define VALUE 5\n");
    }
    sandbox.capture_steps("b", &format!("kernels/fill.cl fill -I{folder} 64 out"));
    sandbox
}

fn builds_the_edited_header(source: &str) {
    let sandbox = captured(None);
    let replay = format!("b --source {source}");
    sandbox.clreplay(&replay).exits(0);
    sandbox.write("include/value.h", EDITED_HEADER);
    sandbox.clreplay(&replay).exits(1).says("expected 5  got 6");
}

test_cases! {
    mod a_header_in_another_folder_is_todays_for;
    a_file => builds_the_edited_header("kernels/fill.cl");
    a_folder => builds_the_edited_header("kernels");
}

#[test]
fn a_builds_copy_of_an_edited_header_is_an_error_that_an_include_folder_settles() {
    let sandbox = captured(Some("build/include"));
    sandbox.clreplay("b --source .").exits(0);
    sandbox.write("include/value.h", EDITED_HEADER);
    sandbox
        .clreplay("b --source .")
        .exits(2)
        .says("cannot tell which of ./build/include/value.h, ./include/value.h");
    sandbox
        .clreplay("b --source . --add-options -Iinclude")
        .exits(1)
        .says("expected 5  got 6");
}

/// What each command says once the header has been moved and edited.
const MISSED_EDIT: &str = "today's headers/value.h differs from it";

fn with_moved_header() -> Sandbox {
    let sandbox = captured(None);
    sandbox.shell("rm -r include").exits(0);
    sandbox.write("headers/value.h", EDITED_HEADER);
    sandbox
}

#[test]
fn an_edit_that_is_not_built_is_named_in_each_report() {
    let sandbox = with_moved_header();
    let report = sandbox.report("b --source kernels/fill.cl --junit junit.xml", 125);
    let launch = &report["launches"][0];
    assert_eq!(launch["verdict"], "unsupported");
    assert!(launch["notes"][0].as_str().unwrap().contains(MISSED_EDIT));
    assert_eq!(junit_cases(&sandbox, "junit.xml"), ["b fill #0 error"]);
    assert!(
        sandbox
            .read_to_string("junit.xml")
            .contains("headers/value.h")
    );
}

fn is_not_judged(command: &str) {
    with_moved_header()
        .clreplay(&format!("{command} --source kernels/fill.cl"))
        .exits(125)
        .says(MISSED_EDIT);
}

test_cases! {
    mod an_edit_that_is_not_built_gives_125_in;
    run => is_not_judged("run b");
    accept => is_not_judged("accept b");
    bench => is_not_judged("bench b --repeat 1");
    export => is_not_judged("export b -o exported");
    diagnose => is_not_judged("diagnose b --repeat 2");
    reduce => is_not_judged("reduce b -o small");
}

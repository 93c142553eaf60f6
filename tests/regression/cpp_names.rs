//! Kernels with C++ names: people read and select them demangled, and programs get them mangled.

use super::support::{SCALE_STEP, junit_cases};
use super::{NUDGE, SCALE, each};
use crate::harness::{Sandbox, app};
use serde_json::json;

/// The name that SYCL gives the kernel of a function object.
const MANGLED: &str = "_ZTSN2md4AxpyIfLi4EEE";
const DEMANGLED: &str = "md::Axpy<float, 4>";

/// Returns a sandbox, and an application that launches [`SCALE`] as `scale` and then as `name`.
fn with_kernel_named(name: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::with_scale_files();
    sandbox.write("named.cl", SCALE.replace("scale", name));
    sandbox.write("other_out", [0; 256]);
    let named_step = format!("named.cl {name} '' 64 in other_out count");
    let application = format!("{} {SCALE_STEP} + {named_step}", app("steps"));
    (sandbox, application)
}

#[test]
fn text_for_people_has_the_demangled_name() {
    let (sandbox, application) = with_kernel_named(MANGLED);
    sandbox
        .clreplay(&format!("capture -o b -- {application}"))
        .exits(0);
    for line in [
        format!("list -- {application}"),
        format!("capture -o none -k typo -- {application}"),
        "show b".into(),
        "show b -k typo".into(),
        "b --html b.html".into(),
        "bench b -n 1 --repeat 1".into(),
        "pack b -o b.zip".into(),
    ] {
        let ran = sandbox.clreplay(&line).says(DEMANGLED);
        assert!(!ran.stdout.contains("  _ZTS"), "{line}: {}", ran.stdout);
    }
    assert!(sandbox.read_to_string("b.html").contains("md::Axpy&lt;"));
}

#[test]
fn either_form_selects_and_files_keep_the_mangled_one() {
    let (sandbox, application) = with_kernel_named(MANGLED);
    let capture = format!("capture -o b -k 'typo,{DEMANGLED}' -- {application}");
    sandbox.clreplay(&capture).exits(0);
    for flags in [
        String::new(),
        format!("-k '{DEMANGLED}'"),
        format!("-k {MANGLED}"),
    ] {
        let report = sandbox.report(&format!("b {flags}"), 0);
        assert_eq!(each(&report["launches"], "kernel"), json!([MANGLED]));
    }

    sandbox.clreplay("b --junit b.xml --dump d").exits(0);
    assert_eq!(
        junit_cases(&sandbox, "b.xml"),
        [format!("b {MANGLED} #1 passed")]
    );
    assert!(sandbox.path(&format!("d/1-{MANGLED}")).is_dir());
}

#[test]
fn a_rule_takes_either_form() {
    let (sandbox, application) = with_kernel_named(MANGLED);
    let capture = format!("capture -o b -n 1 -- {application}");
    sandbox.clreplay(&capture).exits(0);
    for (pattern, status) in [(MANGLED, 0), ("md::Axpy<*>", 0), ("md::Other*", 1)] {
        let rules = format!("[[rule]]\nkernel = '{pattern}'\nabs = 1e-3");
        sandbox.write("b/clreplay.toml", rules);
        sandbox.clreplay(&format!("b {NUDGE}")).exits(status);
    }
}

#[test]
fn a_name_on_which_the_demangler_never_ends_stays_mangled() {
    let endless = format!("_Z1f{}", "1aIL".repeat(40));
    let (sandbox, application) = with_kernel_named(&endless);
    let capture = format!("capture -o b -- {application}");
    sandbox.clreplay(&capture).exits(0);
    sandbox.clreplay("show b").exits(0).says(&endless);
}

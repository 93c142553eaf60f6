//! When types are worked out, and that they stay with their launches.

use super::{describe, stored_types};
use crate::harness::{Driver, Sandbox, app, register};

const SOURCE: &str = "
typedef struct { char kind; MORE float mass; } Body;
kernel void k(global Body *bodies) { bodies[0].mass = MASS; SET }";
const STEP: &str = "k.cl k '-DMASS=1.5f -DMORE= -DSET=' 1 bodies";
const BODY: &str = "8: .kind char at 0, .mass float at 4";
const NUDGE: &str = "--options '-DMASS=1.5000001f -DMORE= -DSET='";

fn with_bodies() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", SOURCE);
    sandbox.write("bodies", [0; 64]);
    sandbox.capture_steps("b", STEP);
    sandbox
}

fn stored(sandbox: &Sandbox, bundle: &str) -> String {
    describe(stored_types(sandbox, bundle)[0].as_ref())
}

#[test]
fn types_survive_packing_and_accepting() {
    let mut sandbox = with_bodies();
    sandbox.clreplay("pack b --anonymize -o b.zip").exits(0);
    assert_eq!(stored(&sandbox, "b.zip"), BODY);

    sandbox.switch_to(&[Driver::Rusticl]);
    sandbox.clreplay(&format!("accept b {NUDGE}")).exits(0);
    assert_eq!(stored(&sandbox, "b"), BODY);
    assert_eq!(sandbox.files("b/types").len(), 1);
}

#[test]
fn a_bundle_without_types_gets_them_at_replay() {
    let sandbox = with_bodies();
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest.as_object_mut().unwrap().remove("types").unwrap();
    });
    assert_eq!(stored(&sandbox, "b"), "bytes");
    let verdicts = sandbox.verdicts(&format!("b {NUDGE} --ulp 1"), 0);
    assert_eq!(verdicts, [(0, "close".into())]);
}

#[test]
fn a_member_that_an_edit_puts_in_the_padding_is_compared() {
    let options = "--options '-DMASS=1.5f -DMORE=char/**/flag; -DSET=bodies[0].flag=1;'";
    let verdicts = with_bodies().verdicts(&format!("b {options}"), 1);
    assert_eq!(verdicts, [(0, "differs".into())]);
}

#[test]
fn a_member_that_another_device_puts_in_the_padding_is_compared() {
    let mut sandbox = Sandbox::new();
    // Only PoCL has that extension.
    let choice = "#ifdef cl_khr_fp64\n#define MORE\n#define SET\n#else\n#define MORE char flag;\n\
                  #define SET bodies[0].flag = 1;\n#endif";
    sandbox.write("k.cl", format!("{choice}{SOURCE}"));
    sandbox.write("bodies", [0; 64]);
    sandbox.capture_steps("b", "k.cl k -DMASS=1.5f 1 bodies");
    sandbox.switch_to(&[Driver::Rusticl]);
    let run = sandbox.clreplay("b").exits(1);
    assert!(!run.stdout.contains("--type"), "{}", run.stdout);
    run.says("the struct of `bodies` is not laid out as it was captured");
}

#[test]
fn a_rule_that_an_edit_would_turn_to_other_values_is_refused() {
    let sandbox = with_bodies();
    let with_flag = SOURCE.replace("MORE", "char flag;");
    sandbox.write("more.cl", with_flag.replace("MASS", "2.5f"));
    for rules in [
        "[[rule]]\nargument = 'bodies[4-]'\nignore = true",
        "[[rule]]\nargument = 'bodies'\nignore = true\n\
         [[rule]]\nargument = 'bodies.mass'\nignore = false",
    ] {
        sandbox.write("b/clreplay.toml", rules);
        sandbox.clreplay(&format!("b {NUDGE}")).exits(1);
        let run = sandbox.clreplay("b --source more.cl");
        run.exits(2).says("names other values in k");
    }
}

#[test]
fn an_export_does_not_count_bytes_where_only_a_device_could_tell_the_struct() {
    let mut sandbox = with_bodies();
    let rule = "[[rule]]\nargument = 'bodies[4-]'\nignore = true";
    sandbox.write("b/clreplay.toml", rule);
    sandbox.switch_to(&[]);
    sandbox.clreplay("export b -o as-recorded").exits(0);
    let edited = sandbox.clreplay(&format!("export b -o edited {NUDGE}"));
    edited.exits(2).says("only a device can tell");
}

#[test]
fn a_missing_file_of_types_is_damage() {
    let sandbox = with_bodies();
    std::fs::remove_dir_all(sandbox.path("b/types")).unwrap();
    sandbox.clreplay("verify b").exits(2).says("types");
}

#[test]
fn a_source_that_spells_its_types_out_needs_no_compiler() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global float4 *out) { out[0] = 1; }");
    sandbox.write("out", [0; 16]);
    sandbox.capture_steps("b", "k.cl k '' 1 out");
    assert_eq!(stored(&sandbox, "b"), "16: float4 at 0");
    assert_eq!(sandbox.files("b/types"), [""; 0]);
}

#[test]
fn no_other_device_is_asked_in_place_of_the_capturing_one() {
    // Only the application has PoCL.
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    sandbox.write("k.cl", SOURCE);
    sandbox.write("bodies", [0; 64]);
    std::fs::create_dir(sandbox.path("vendors")).unwrap();
    let vendors = register(&sandbox.path("vendors"), &[Driver::Pocl]);
    let steps = app("steps");
    let application = format!("env OCL_ICD_VENDORS={vendors} {steps} {STEP}");
    sandbox
        .capture("-o b", &application)
        .exits(0)
        .says("not all types are stored");
    assert_eq!(stored(&sandbox, "b"), "bytes");
}

//! `clreplay accept --per-device`, and what the other commands make of its references.

use super::support::{SCALE, SCALE_STEP, each};
use crate::harness::{CLREPLAY, Driver, Sandbox, repository};
use serde_json::{Value, json};

const RUSTICL: &str = "llvmpipe";

/// Returns [`SCALE`] with another `count` on any driver but PoCL, as another compiler's arithmetic
/// may give other results.
fn source() -> String {
    format!("#ifndef POCL_DEVICE_ADDRESS_BITS\n#define COUNT 8\n#endif\n{SCALE}")
}

/// Returns a sandbox with both drivers, and the bundle `b` of two launches. It was captured on PoCL
/// and has rusticl's references too.
fn with_two_references() -> Sandbox {
    let mut sandbox = Sandbox::with_scale_files();
    sandbox.write("src/scale.cl", source());
    let half_step = "src/scale.cl scale '' 32 out in count";
    sandbox.capture_steps("b", &format!("{SCALE_STEP} + {half_step}"));
    sandbox.switch_to(&[Driver::Pocl, Driver::Rusticl]);
    sandbox.clreplay(&format!("b -d {RUSTICL}")).exits(1);
    sandbox
        .clreplay(&format!("accept b --per-device -d {RUSTICL} --source src"))
        .exits(0)
        .says("accepted this device's outputs for 2 launches");
    sandbox
}

#[test]
fn each_of_two_drivers_is_held_to_its_own_outputs_and_the_reports_say_so() {
    let sandbox = with_two_references();
    for (device, others_count) in [("pocl", 8), (RUSTICL, 7)] {
        let report = sandbox.report(&format!("b -j 2 -d {device}"), 0);
        assert_eq!(report["summary"], json!({"identical": 2}));
        let launches = &report["launches"];
        assert_eq!(each(launches, "reference_from"), each(launches, "device"));

        let other = SCALE.replace("= COUNT", &format!("= {others_count}"));
        sandbox.write("other.cl", other);
        sandbox
            .clreplay(&format!("b -d {device} --source other.cl"))
            .exits(1);
    }
    sandbox
        .clreplay(&format!(
            "b -d {RUSTICL} --html page.html --junit junit.xml"
        ))
        .exits(0)
        .says("reference of llvmpipe");
    let page = sandbox.read_to_string("page.html");
    assert!(page.contains("reference of<td>llvmpipe"));
    let junit = sandbox.read_to_string("junit.xml");
    assert!(junit.contains(r#"name="reference_from" value="llvmpipe"#));
}

#[test]
fn a_new_program_drops_the_other_drivers_references_and_their_memory() {
    let sandbox = with_two_references();
    let chunks = sandbox.files("b/chunks").len();
    sandbox.write("src/scale.cl", source() + "// edited\n");
    sandbox
        .clreplay(&format!("accept b --per-device -d {RUSTICL} --source src"))
        .exits(2)
        .says("accept the edit without --per-device first");
    sandbox
        .clreplay("accept b --source src")
        .exits(0)
        .says("dropped the reference of llvmpipe")
        .says("from 2 launches");
    assert!(sandbox.files("b/chunks").len() < chunks);
    sandbox.clreplay("verify b").exits(0);
    sandbox.clreplay(&format!("b -d {RUSTICL}")).exits(1);
}

#[test]
fn show_and_pack_name_the_further_device_and_diff_compares_the_captures() {
    let sandbox = with_two_references();
    let shown = sandbox.report("show b", 0);
    let name = &shown["launches"][0]["references"][0]["device"]["name"];
    assert!(name.as_str().unwrap().contains(RUSTICL), "{shown}");
    sandbox
        .clreplay("show b")
        .says("further reference: llvmpipe");
    sandbox.clreplay("pack b -o b.zip").exits(0).says(RUSTICL);
    sandbox.clreplay(&format!("b.zip -d {RUSTICL}")).exits(0);
    sandbox.clreplay("diff b b.zip").exits(0);
}

#[test]
fn bench_diagnose_and_reduce_hold_a_driver_to_its_own_outputs() {
    let sandbox = with_two_references();
    let on_rusticl = format!("b -n 0 -d {RUSTICL}");
    sandbox.clreplay(&format!("bench {on_rusticl}")).exits(0);
    let diagnosis = sandbox
        .clreplay(&format!("diagnose {on_rusticl} --repeat 2"))
        .says("Reference of");
    let lists_differences = diagnosis.stdout.contains("against the recording");
    assert!(!lists_differences, "{diagnosis}");
    sandbox
        .clreplay(&format!("reduce b -d {RUSTICL} -o small"))
        .exits(125)
        .says("none fails");
}

#[test]
fn an_export_holds_the_reference_of_the_device_that_it_is_for() {
    let sandbox = with_two_references();
    sandbox
        .clreplay("export b -o own")
        .exits(0)
        .says("for another device's, export with --device");
    sandbox
        .clreplay(&format!("export b -o further -d {RUSTICL}"))
        .exits(0);
    let run = |folder, device| format!("cd {folder}; cc main.c -lOpenCL; ./a.out {device}");
    sandbox.shell(&run("own", "pocl")).exits(0);
    sandbox.shell(&run("further", RUSTICL)).exits(0);
    sandbox.shell(&run("further", "pocl")).exits(1);
}

#[test]
fn a_damaged_chunk_of_a_further_reference_is_no_pass() {
    let sandbox = with_two_references();
    let shown = sandbox.report("show b", 0);
    let counts = &shown["launches"][0]["references"][0]["after"][2][0];
    let name = counts.as_str().unwrap();
    sandbox.write(&format!("b/chunks/{}/{name}.zst", &name[..2]), "");
    sandbox.clreplay("verify b").exits(2);
    sandbox.clreplay(&format!("b -n 0 -d {RUSTICL}")).exits(2);
}

/// Returns a sandbox on rusticl with `old`, a bundle of format 1 that has a launch, a failed build
/// and a loss.
fn with_format_1() -> Sandbox {
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    let frozen = repository("fixtures/format-1/plain");
    sandbox
        .run("cp", &["-r", frozen.to_str().unwrap(), "old"])
        .exits(0);

    let mut build = sandbox.json("old/launches/0-000000.json");
    build["kernel"] = "".into();
    build["work"] = json!({"global": [], "local": null, "offset": null});
    build["arguments"] = json!([]);
    build["allocations"] = json!([]);
    build["finished"] = false.into();
    sandbox.write("old/launches/0-build-000000.json", build.to_string());
    sandbox.edit_json("old/bundle.json", |manifest| {
        let entry = json!({"process": 0, "name": "", "program": build["program"], "launches": "0"});
        manifest["kernels"].as_array_mut().unwrap().push(entry);
        manifest["notes"] = json!(["--max-size left out 16 selected launches"]);
    });
    sandbox
}

/// Returns what `show` tells of a bundle, but for what `accept --per-device` is to change.
fn lasting_facts(sandbox: &Sandbox, bundle: &str) -> Value {
    let mut shown = sandbox.report(&format!("show {bundle}"), 0);
    shown["format"].take();
    for launch in shown["launches"].as_array_mut().unwrap() {
        launch.as_object_mut().unwrap().remove("references");
    }
    shown
}

#[test]
fn a_bundle_of_format_1_is_upgraded_without_loss_wherever_that_is_killed() {
    let sandbox = with_format_1();
    let facts = lasting_facts(&sandbox, "old");
    for nth in 1.. {
        let strace = format!("strace -o /dev/null -e 'inject=/^rename:signal=KILL:when={nth}'");
        let accept = format!("{strace} {CLREPLAY} accept b --per-device --repeat 2");
        let finished = sandbox.shell(&format!("rm -rf b; cp -r old b; {accept}; true"));
        assert_eq!(lasting_facts(&sandbox, "b"), facts);
        sandbox.clreplay("verify b").exits(0);
        if finished.status == 0 {
            finished.says("the bundle was upgraded");
            break;
        }
        finished.exits(137);
    }
    assert_eq!(sandbox.files("b/launches"), ["b/launches/0-000000.json"]);
    sandbox.clreplay("b -n 0").says("reference of llvmpipe");
}

//! What format 2 adds to a bundle, and how the two formats live side by side.

use super::fact_strategies::{capabilities, coded, command, contents, identity, type_table, view};
use super::strategies::{bare_launch, fixed_cases};
use super::support::{LAUNCH, MANIFEST, assert_refused, frozen, sample, set_json, with_copy};
use crate::harness::{Driver, Sandbox, app};
use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::launch::{Argument, Device, Launch, Reference, Value};
use clreplay_format::memory::{Access, Allocation, CHUNK, Storage};
use clreplay_format::types::{Parameter, Types};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use serde_json::json;
use std::path::Path;

fn launches_of(path: &Path) -> Vec<Launch> {
    let bundle = Bundle::open(path).unwrap();
    let entries = bundle.manifest.entries();
    let launches = entries.iter().map(|entry| bundle.launch(entry.id).unwrap());
    launches.collect()
}

/// Returns a sandbox that holds a copy of the sample `later_facts` as `b`.
fn with_later_facts() -> Sandbox {
    let sandbox = Sandbox::new();
    let copy = ["-r", &sample("later_facts"), "b"];
    sandbox.run("cp", &copy).exits(0);
    sandbox
}

prop_compose! {
    /// A launch on one buffer, with its identity, its codes and its device's capabilities.
    fn described_launch()(
        mut launch in bare_launch(),
        (size, seed) in (1..20 * CHUNK as u64, any::<u64>()),
        (identity, view) in (option::of(identity()), option::of(view())),
        capabilities in option::of(capabilities()),
        (gap, doubt) in (coded(), coded()),
    ) -> Launch {
        launch.allocations.push(Allocation {
            storage: Storage::Buffer,
            access: Access::ReadWrite,
            size,
            identity,
            before: contents(size, seed),
            after: launch.finished.then(|| contents(size, !seed)),
        });
        let value = Value::Buffer { allocation: 0, offset: 0, size };
        launch.arguments.push(Argument { view, ..value.into() });
        launch.capabilities = capabilities.map(Into::into);
        launch.gaps.push(gap.into());
        launch.doubts.push(doubt.into());
        launch
    }
}

proptest! {
    #![proptest_config(fixed_cases())]

    #[test]
    fn every_fact_survives_the_bundle(
        mut launch in described_launch(),
        commands in option::of(vec(command(), 0..5)),
        table in type_table(),
        references in vec((option::of(capabilities()), any::<u64>()), 0..3),
    ) {
        launch.commands = commands;
        let parameter = Parameter { of_type: Some(table.len() - 1), ..Parameter::default() };
        let kernels = [(launch.kernel.clone(), vec![parameter])].into();
        launch.types = Some(Types { table, kernels }.into());
        for (index, (capabilities, seed)) in references.into_iter().enumerate() {
            launch.references.push(Reference {
                device: Device { driver: index.to_string(), ..Device::default() },
                capabilities: capabilities.map(Into::into),
                after: vec![contents(launch.allocations[0].size, seed)],
            });
        }

        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::create(folder.path(), Manifest::default()).unwrap();
        writer.add_launch(&launch).unwrap();
        writer.publish().unwrap();
        prop_assert_eq!(launches_of(folder.path()), [launch]);
    }
}

#[test]
fn the_samples_of_format_2_are_intact_and_replay() {
    let sandbox = Sandbox::new();
    sandbox.clreplay(&format!("verify {}", sample(""))).exits(0);
    for name in ["objects", "later_facts", "from_windows"] {
        let verdicts = sandbox.verdicts(&sample(name), 0);
        assert!(verdicts.iter().all(|(_, it)| it == "identical"), "{name}");
    }
    let verdicts = sandbox.verdicts(&sample("failed_build"), 1);
    assert_eq!(verdicts, [(0, "build_failed".into())]);
}

#[test]
fn a_source_from_windows_builds_on_another_driver_and_in_an_export() {
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    let bundle = sample("from_windows");
    sandbox.clreplay(&bundle).exits(0);
    let export = format!("clreplay export {bundle} --format c -o c");
    let script = format!("{export}; cd c; cc main.c -lOpenCL; ./a.out");
    sandbox.shell(&script).exits(0).says("PASSED");
}

#[test]
fn pack_carries_every_fact() {
    let sandbox = with_later_facts();
    sandbox.clreplay("pack b -o b.zip").exits(0);
    sandbox.clreplay("verify b.zip").exits(0);
    let packed = launches_of(&sandbox.path("b.zip"));
    assert_eq!(packed, launches_of(&sandbox.path("b")));
}

#[test]
fn accept_carries_every_fact_of_a_launch_that_gets_new_outputs() {
    let sandbox = with_later_facts();
    set_json(&sandbox, LAUNCH, "/allocations/1/after", json!([null]));
    // A doubt would excuse the difference, and nothing would be accepted.
    set_json(&sandbox, LAUNCH, "/doubts", json!([]));
    sandbox.clreplay("accept b").exits(0);
    sandbox.clreplay("verify b").exits(0);

    let [accepted] = launches_of(&sandbox.path("b")).try_into().unwrap();
    let [mut expected] = launches_of(sample("later_facts").as_ref())
        .try_into()
        .unwrap();
    expected.doubts.clear();
    expected.device = accepted.device.clone();
    expected.capabilities = accepted.capabilities.clone();
    assert_eq!(accepted, expected);
}

#[test]
fn verify_reads_the_memory_of_commands_and_of_further_references() {
    let [launch] = launches_of(sample("later_facts").as_ref())
        .try_into()
        .unwrap();
    let mut commands = launch.commands.iter().flatten();
    let written = commands.find_map(|it| it.change.data()).unwrap()[0];
    for chunk in [written, launch.references[0].after[1][0]] {
        let name = chunk.unwrap().to_string();
        let sandbox = with_later_facts();
        sandbox.shell(&format!("rm b/chunks/*/{name}.zst")).exits(0);
        sandbox.clreplay("verify b").exits(2).says(&name);
    }
}

/// Changes one value in the first launch of `later_facts`, or in its types, and expects a refusal.
fn assert_contradiction(folder: &str, pointer: &str, value: serde_json::Value, words: &str) {
    let sandbox = with_later_facts();
    let files = sandbox.files(&format!("b/{folder}"));
    set_json(&sandbox, &files[0], pointer, value);
    assert_refused(&sandbox, "b", &[words]);
}

fn assert_bad_launch(pointer: &str, value: serde_json::Value, words: &str) {
    assert_contradiction("launches", pointer, value, words);
}

fn assert_bad_types(pointer: &str, value: serde_json::Value, words: &str) {
    assert_contradiction("types", pointer, value, words);
}

test_cases! {
    mod a_bundle_is_refused_for;
    memory_outside_its_object =>
        assert_bad_launch("/allocations/0/identity/offset", json!(1 << 20), "outside its object");
    a_device_that_is_missing => assert_bad_launch("/capabilities", json!("0"), "is missing");
    a_key_that_leads_outside => assert_bad_launch("/capabilities", json!("../bundle"), "not a name");
    a_command_without_bytes =>
        assert_bad_launch("/commands/0/target/size", json!(0), "impossible range");
    an_empty_pattern => assert_bad_launch("/commands/2/change/pattern", json!(""), "pattern");
    a_copy_of_another_size =>
        assert_bad_launch("/commands/3/change/source/size", json!(1), "as many bytes");
    rows_that_overlap =>
        assert_bad_launch("/commands/3/target/strides/0/pitch", json!(1), "overlap");
    a_reference_that_lacks_memory =>
        assert_bad_launch("/references/0/after", json!([]), "each allocation");
    a_type_that_contains_itself =>
        assert_bad_types("/table/4/form/fields/0/type", json!(4), "does not come before it");
    a_field_outside_its_struct =>
        assert_bad_types("/table/4/form/fields/1/offset", json!(99), "out of its place");
    an_array_of_another_size => assert_bad_types("/table/2/form/length", json!(9), "a size");
    too_few_parameters => assert_bad_types("/kernels/target", json!([]), "0 parameters");
}

#[test]
fn show_gives_gaps_as_sentences_and_their_codes_apart() {
    let sandbox = with_later_facts();
    let gap = json!({"code": "of_a_later_release", "text": "it uses a flux"});
    sandbox.edit_json(LAUNCH, |launch| launch["gaps"] = json!([gap]));
    assert_eq!(sandbox.verdicts("b", 125), [(0, "unsupported".into())]);

    sandbox.clreplay("pack b --anonymize -o b.zip").exits(0);
    sandbox.clreplay("show b.zip --json shown.json").exits(0);
    let launch = &sandbox.json("shown.json")["launches"][0];
    assert_eq!(launch["gaps"], json!(["it uses a flux"]));
    assert_eq!(launch["coded_gaps"], json!([gap]));
}

#[test]
fn a_build_is_stored_apart_from_launches_and_shown_as_format_1_has_it() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k() { no }");
    sandbox.capture("-o b", &format!("{} k.cl k '' 64 out", app("steps")));
    assert_eq!(sandbox.files("b/builds"), ["b/builds/0-000000.json"]);
    let manifest = sandbox.json(MANIFEST);
    assert_eq!(manifest["kernels"], json!([]));
    assert_eq!(manifest["builds"][0]["builds"], "0");

    sandbox.clreplay("show b --json shown.json").exits(0);
    assert_eq!(sandbox.json("shown.json")["launches"][0]["kernel"], "");
}

#[test]
fn pack_turns_every_bundle_of_format_1_into_format_2_without_loss() {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(frozen("")).unwrap() {
        let original = entry.unwrap().path();
        let zip = format!("{}.zip", original.file_name().unwrap().display());
        let pack = format!("pack {} -o {zip}", original.display());
        sandbox.clreplay(&pack).exits(0);
        let packed = sandbox.path(&zip);
        assert_eq!(Bundle::open(&packed).unwrap().manifest.format, 2);
        assert_eq!(launches_of(&packed), launches_of(&original));
    }
}

#[test]
fn accept_keeps_a_bundle_in_format_1() {
    let sandbox = with_copy("plain");
    let files = sandbox.files("b");
    let manifest = sandbox.read(MANIFEST);
    let mut expected = sandbox.json(LAUNCH);
    set_json(&sandbox, LAUNCH, "/allocations/1/after", json!([null]));
    sandbox.clreplay("accept b").exits(0);

    let accepted = sandbox.json(LAUNCH);
    expected["device"] = accepted["device"].clone();
    assert_eq!(accepted, expected);
    assert_eq!(sandbox.read(MANIFEST), manifest);
    assert_eq!(sandbox.files("b"), files);
}

#[test]
fn format_1_has_none_of_the_new_fields() {
    let sandbox = with_copy("plain");
    sandbox.edit_json(LAUNCH, |launch| launch["commands"] = json!([]));
    assert_refused(&sandbox, "b", &["unknown field `commands`"]);
}

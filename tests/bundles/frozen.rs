//! The bundles in `fixtures/format-1` are never changed or removed: every later release must
//! replay them.

use super::support::{frozen, with_copy};
use crate::harness::{Driver, Sandbox, app, code_blocks};
use serde_json::Value;
use std::collections::BTreeSet;

/// Returns the verdict that Debian's PoCL must give a launch of a replay's JSON report.
fn verdict_on_pocl(launch: &Value) -> &'static str {
    let path = launch["bundle"].as_str().unwrap();
    let is_pocl_3 = launch["device"]["driver"]
        .as_str()
        .unwrap()
        .starts_with("3.");
    match path.rsplit('/').next().unwrap() {
        "unfinished" => "unchecked",
        "built_in" | "gap" | "spirv_with_specialization" => "unsupported",
        // PoCL loads a binary only if the same release made it for the same kind of processor,
        // which is what the device's version names.
        "binary" if !is_built_alike(&launch["captured_on"], &launch["device"]) => "unsupported",
        "usm_pointer_in_struct" if is_pocl_3 => "unsupported",
        // PoCL 3 does not keep such a variable from one launch to the next.
        "program_scope_variable" if is_pocl_3 && launch["number"] != 0 => "unsupported",
        _ => "identical",
    }
}

fn is_built_alike(one: &Value, other: &Value) -> bool {
    one["driver"] == other["driver"] && one["version"] == other["version"]
}

#[test]
fn frozen_bundles_are_intact() {
    let all = frozen("");
    Sandbox::new().clreplay(&format!("verify {all}")).exits(0);
}

#[test]
fn frozen_bundles_replay() {
    let report = Sandbox::new().report(&frozen(""), 125);
    let launches = report["launches"].as_array().unwrap();
    assert!(launches.len() >= 30);
    let unexpected: Value = launches
        .iter()
        .filter(|launch| launch["verdict"] != verdict_on_pocl(launch))
        .cloned()
        .collect();
    assert_eq!(unexpected, Value::Array(Vec::new()), "{unexpected:#}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_frozen_binary_replays_on_the_release_that_made_it() {
    let mut sandbox = Sandbox::new();
    // This has PoCL take any newer processor for the kind that the binary was made for.
    sandbox.set("POCL_KERNELLIB_NAME", "avx2");
    sandbox.clreplay(&format!("{} --json report.json", frozen("binary")));
    let launch = &sandbox.json("report.json")["launches"][0];
    if launch["device"]["driver"] == launch["captured_on"]["driver"] {
        assert_eq!(launch["verdict"], "identical", "{launch:#}");
    } else {
        assert_eq!(launch["verdict"], "unsupported", "{launch:#}");
    }
}

#[test]
fn a_frozen_binary_is_unsupported_on_another_driver() {
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    let verdicts = sandbox.verdicts(&frozen("binary"), 125);
    assert_eq!(verdicts, [(0, "unsupported".into())]);
}

#[test]
#[ignore = "needs SPIR-V and program-scope variables, from conda-forge"]
fn frozen_bundles_replay_on_intel() {
    let names = [
        "spirv_with_specialization",
        "program_scope_variable",
        "usm_pointer_in_struct",
        "image_2d_over_released_buffer",
    ];
    Sandbox::on(&[Driver::Intel])
        .clreplay(&names.map(frozen).join(" "))
        .exits(0)
        .says("6 identical");
}

/// Returns what `show` says of a frozen bundle, without the heading, which names its path.
fn show_launches(name: &str) -> String {
    let command = format!("show {}", frozen(name));
    let shown = Sandbox::new().clreplay(&command).exits(0).stdout;
    let (_heading, launches) = shown.split_once("\n\n").unwrap();
    launches.to_owned()
}

#[test]
fn show_describes_every_kind_of_argument() {
    let names = [
        "by_value_arguments",
        "local_memory_and_offsets",
        "sub_buffers",
        "normalized_sampler_to_image",
        "svm_pointers_in_memory",
        "compiled_and_linked",
    ];
    insta::assert_snapshot!(names.map(show_launches).join("\n"));
}

/// Stores each chunk of `b` again, shuffled at the stride that is its argument. The ninth byte of a
/// chunk's file is its stride.
const SHUFFLE: &str = "
import pathlib, sys, zstandard
stride = int(sys.argv[1])
for path in pathlib.Path('b/chunks').rglob('*.zst'):
    file = path.read_bytes()
    planes = b''.join(zstandard.decompress(file[9:])[lane::stride] for lane in range(stride))
    path.write_bytes(file[:8] + bytes([stride]) + zstandard.compress(planes))
";

fn verify_shuffled(stride: u8, status: i32) {
    let sandbox = with_copy("plain");
    sandbox.write("shuffle.py", SHUFFLE);
    sandbox
        .shell(&format!("/usr/bin/python3 shuffle.py {stride}"))
        .exits(0);
    sandbox.clreplay("verify b").exits(status);
}

test_cases! {
    mod a_shuffled_chunk;
    is_read_at_a_stride_of_2 => verify_shuffled(2, 0);
    is_read_at_a_stride_of_8 => verify_shuffled(8, 0);
    is_refused_at_a_stride_of_3 => verify_shuffled(3, 2);
}

/// Returns the 3 MiB of floats that `workloads big 3` makes from a seed: the top `bits` bits of
/// each step of its random generator, divided by `scale`.
fn workload_floats(seed: u64, bits: u32, scale: f32) -> Vec<u8> {
    const MULTIPLIER: u64 = 6364136223846793005;
    const INCREMENT: u64 = 1442695040888963407;
    let mut state = seed;
    let mut bytes = Vec::new();
    while bytes.len() < 3 << 20 {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let value = (state >> (u64::BITS - bits)) as f32 / scale;
        bytes.extend(value.to_le_bytes());
    }
    bytes
}

#[test]
fn the_reader_in_the_format_page_recovers_a_buffer() {
    /// Where a chunk's file says how it is laid out.
    const LAYOUT_BYTE: usize = 8;
    const BY_PALETTE: u8 = 0;
    const SHUFFLED_BY_WORDS: u8 = 4;

    let sandbox = Sandbox::new();
    sandbox.write("read.py", &code_blocks("docs/format.md", "python")[0]);
    let workloads = app("workloads");
    sandbox
        .clreplay(&format!("capture -o b -- {workloads} big 3"))
        .exits(0);
    sandbox
        .shell("/usr/bin/python3 read.py b 0 > a.bin; /usr/bin/python3 read.py b 1 > b.bin")
        .exits(0);
    // `assert_eq!` would print megabytes.
    assert!(sandbox.read("a.bin") == workload_floats(1, 24, 16777216.0));
    assert!(sandbox.read("b.bin") == workload_floats(2, 8, 255.0));

    // The two buffers have put both layouts to the test.
    let chunks = sandbox.files("b/chunks");
    let layouts: BTreeSet<u8> = chunks
        .iter()
        .map(|chunk| sandbox.read(chunk)[LAYOUT_BYTE])
        .collect();
    assert_eq!(layouts, [BY_PALETTE, SHUFFLED_BY_WORDS].into());
}

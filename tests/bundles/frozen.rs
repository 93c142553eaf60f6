//! The bundles in `fixtures/format-1` are never changed or removed: every later release must replay them.

use crate::harness::{Driver, Sandbox, code_blocks, repository};

fn frozen(name: &str) -> String {
    repository("fixtures/format-1")
        .join(name)
        .display()
        .to_string()
}

#[test]
fn frozen_bundles_replay() {
    let sandbox = Sandbox::new();
    sandbox.clreplay(&format!("verify {}", frozen(""))).exits(0);
    sandbox
        .clreplay(&format!("{} --json report.json", frozen("")))
        .exits(125);
    let report = sandbox.json("report.json");
    let launches = report["launches"].as_array().unwrap();
    for launch in launches {
        let expected: &[&str] = match launch["bundle"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
        {
            "unfinished" => &["unchecked"],
            "built_in" | "gap" | "spirv_with_specialization" => &["unsupported"],
            // These depend on the driver's release, and the binary also on the processor.
            "binary" | "program_scope_variable" | "usm_pointer_in_struct" => {
                &["identical", "unsupported"]
            }
            _ => &["identical"],
        };
        assert!(
            expected.contains(&launch["verdict"].as_str().unwrap()),
            "{launch:#}"
        );
    }
    assert!(launches.len() >= 30);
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
    let show = |name| {
        Sandbox::new()
            .clreplay(&format!("show {}", frozen(name)))
            .exits(0)
            .stdout
            .split_once("\n\n")
            .unwrap()
            .1
            .to_owned()
    };
    insta::assert_snapshot!(names.map(show).join("\n"));
}

#[test]
fn a_chunk_shuffled_at_any_stride_is_read() {
    let sandbox = super::with_copy("plain");
    let rewrite = "import pathlib, sys, zstandard
stride = int(sys.argv[1])
for path in pathlib.Path('c/chunks').rglob('*.zst'):
    file = path.read_bytes()
    planes = b''.join(zstandard.decompress(file[9:])[lane::stride] for lane in range(stride))
    path.write_bytes(file[:8] + bytes([stride]) + zstandard.compress(planes))";
    sandbox.write("rewrite.py", rewrite);
    for (stride, status) in [(2, 0), (8, 0), (3, 2)] {
        sandbox
            .shell(&format!(
                "rm -rf c; cp -r b c; /usr/bin/python3 rewrite.py {stride}"
            ))
            .exits(0);
        sandbox.clreplay("verify c").exits(status);
    }
}

#[test]
fn the_reader_in_the_format_page_recovers_a_buffer() {
    let sandbox = Sandbox::new();
    sandbox.write("read.py", &code_blocks("docs/format.md", "python")[0]);
    sandbox
        .clreplay(&format!(
            "capture -o b -- {} big 3",
            crate::harness::app("workloads")
        ))
        .exits(0);
    sandbox
        .shell("/usr/bin/python3 read.py b 0 > a.bin; /usr/bin/python3 read.py b 1 > b.bin")
        .exits(0);
    // The workload's own generator, for 24-bit and 8-bit values: one is stored shuffled, and one by a palette.
    for (file, mut state, shift, scale) in
        [("a.bin", 1u64, 40, 16777216.0), ("b.bin", 2, 56, 255.0)]
    {
        let next = |_| {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            ((state >> shift) as f32 / scale).to_le_bytes()
        };
        assert!(
            sandbox.read(file) == (0..3 << 18).flat_map(next).collect::<Vec<_>>(),
            "{file}"
        );
    }
    let layouts: std::collections::BTreeSet<_> = sandbox
        .files("b/chunks")
        .iter()
        .map(|file| sandbox.read(file)[8])
        .collect();
    assert_eq!(layouts, [0, 4].into());
}

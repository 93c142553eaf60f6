//! A bundle's size follows what its launches change, and every command copes with how it is stored.

use super::support::assert_refused;
use crate::harness::{Sandbox, app, code_blocks, repository};
use clreplay_format::bundle::Writer;
use serde_json::json;

/// The size of the pool of `pool.c`, which does not compress.
const POOL_BYTES: usize = 10 << 20;
/// What a launch may add that writes 4 KiB of the pool, after the host has written a word.
const LAUNCH_BYTES: usize = 10 << 10;
/// How many files hold the pool's ten chunks when each is stored whole.
const POOL_CHUNKS: usize = 10;
/// A kernel that fills each slot otherwise than that of `pool.c`.
const OTHER_KERNEL: &str = "
    kernel void target(global uint *pool, uint slot) {
        uint index = slot * get_global_size(0) + get_global_id(0);
        pool[index] = index * 2246822519u + 7;
    }";

/// Returns a sandbox with the bundle `b` of that many launches of `pool.c`.
fn captured(flags: &str, launches: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let application = format!("{} {launches}", app("pool"));
    let flags = format!("-o b {flags}");
    sandbox.capture(&flags, &application).exits(0);
    sandbox
}

fn bytes_under(sandbox: &Sandbox, folder: &str) -> usize {
    let files = sandbox.files(folder);
    files.iter().map(|file| sandbox.read(file).len()).sum()
}

#[track_caller]
fn assert_is_small(sandbox: &Sandbox, bundle: &str, launches: usize) {
    let bytes = bytes_under(sandbox, bundle);
    assert!(bytes < POOL_BYTES + launches * LAUNCH_BYTES, "{bytes}");
}

/// Returns the names of a bundle's chunks that are stored as patches.
fn patches(sandbox: &Sandbox, bundle: &str) -> Vec<String> {
    /// Where a chunk's file gives the length of its header, and what that is for a patch.
    const LENGTH_BYTE: usize = 4;
    const PATCH: u8 = 32;

    let mut files = sandbox.files(&format!("{bundle}/chunks"));
    files.retain(|file| sandbox.read(file)[LENGTH_BYTE] == PATCH);
    files
}

#[test]
fn small_changes_to_a_pool_cost_little_and_replay() {
    let sandbox = captured("", 6);
    assert_is_small(&sandbox, "b", 6);
    sandbox.clreplay("verify b").exits(0);
    sandbox.clreplay("b").exits(0).says("6 identical");

    sandbox.clreplay("b -n 5 --dump dumped").exits(0);
    assert!(sandbox.holds_copy_of("dumped", "result.bin"));
    sandbox.clreplay("export b -n 5 -o exported").exits(0);
}

#[test]
fn the_sample_with_pages_changes_and_patches_replays() {
    let sandbox = Sandbox::new();
    let sample = repository("fixtures/format-2/pool").display().to_string();
    sandbox.run("cp", &["-r", &sample, "b"]).exits(0);
    assert!(!patches(&sandbox, "b").is_empty());
    assert!(!sandbox.files("b/hashes").is_empty());
    sandbox.clreplay("b").exits(0).says("3 identical");
}

#[test]
fn a_launchs_file_names_the_chunks_that_it_changed() {
    let sandbox = captured("--hashes-only", 2);
    let launch = sandbox.json("b/launches/0-000001.json");
    let shown = sandbox.clreplay("show b -n 1 --json -").exits(0).stdout;
    let changed = &launch["allocations"][0]["after"]["changes"]["0"];
    assert!(shown.contains(changed.as_str().unwrap()));
    assert_eq!(
        launch["allocations"][0]["after"],
        json!({"changes": {"0": changed}})
    );
    assert!(sandbox.files("b/chunks").is_empty());
    sandbox.clreplay("verify b").exits(0);
}

#[test]
fn the_reader_in_the_format_page_follows_pages_changes_and_patches() {
    let sandbox = captured("", 3);
    sandbox.write("read.py", &code_blocks("docs/format.md", "python")[0]);
    sandbox
        .shell("/usr/bin/python3 read.py b 0 2 after | cmp - result.bin")
        .exits(0);
}

#[test]
fn a_packed_launch_holds_nothing_of_the_others() {
    let sandbox = captured("", 6);
    sandbox
        .shell("clreplay pack b -n 3-4 -o bug.zip; rm -r b; unzip -q bug.zip -d packed")
        .exits(0);
    sandbox.clreplay("bug.zip").exits(0).says("2 identical");

    // The two launches changed a chunk each, and the host another between them.
    assert_eq!(sandbox.files("packed/chunks").len(), POOL_CHUNKS + 3);
    assert_eq!(patches(&sandbox, "packed").len(), 3);
    assert_eq!(sandbox.files("packed/hashes").len(), 2);
}

#[test]
fn accepted_outputs_cost_little_and_the_bases_of_others_stay() {
    let sandbox = captured("", 4);
    sandbox.write("other.cl", OTHER_KERNEL);
    for _ in 0..2 {
        sandbox.clreplay("accept b --source other.cl").exits(0);
        sandbox.clreplay("b").exits(0).says("4 identical");
        sandbox.write("other.cl", OTHER_KERNEL.replace("+ 7", "+ 8"));
    }
    assert_is_small(&sandbox, "b", 8);
}

#[test]
fn a_sweep_keeps_a_base_that_no_launch_names() {
    let sandbox = captured("", 4);
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest["kernels"][0]["launches"] = json!("3");
    });
    sandbox.write("other.cl", OTHER_KERNEL);
    sandbox.clreplay("accept b --source other.cl").exits(0);
    assert_eq!(sandbox.files("b/launches").len(), 1);
    assert_eq!(sandbox.files("b/hashes").len(), 1);
    sandbox.clreplay("b").exits(0).says("1 identical");
}

#[test]
fn a_missing_patch_is_named_once_however_many_rest_on_it() {
    let sandbox = captured("", 4);
    let first = sandbox.json("b/launches/0-000000.json");
    let name = first["allocations"][0]["after"]["changes"]["0"]
        .as_str()
        .unwrap();
    sandbox.shell(&format!("rm b/chunks/*/{name}.zst")).exits(0);
    assert_refused(&sandbox, "b", &[name, "the file is missing"]);
    let said = sandbox.clreplay("verify b").to_string();
    assert_eq!(said.matches(name).count(), 1, "{said}");
}

#[test]
fn a_sweep_removes_no_chunk_while_a_patch_is_damaged() {
    let sandbox = captured("", 4);
    let damaged = &patches(&sandbox, "b")[0];
    let intact = sandbox.read(damaged);
    let chunks = sandbox.files("b/chunks");
    sandbox.write(damaged, "");
    sandbox.write(&format!("b/chunks/00/{}.zst", "0".repeat(64)), "unused");

    let writer = Writer::resume(&sandbox.path("b")).unwrap();
    writer.sweep().unwrap();
    assert_eq!(sandbox.files("b/chunks").len(), chunks.len() + 1);
    sandbox.write(damaged, intact);
    writer.sweep().unwrap();
    assert_eq!(sandbox.files("b/chunks"), chunks);
}

#[test]
fn each_launch_of_a_language_model_takes_at_most_24_kib_of_disk() {
    const BLOCK_BYTES: usize = 4 << 10;
    const LAUNCHES: usize = 16;
    const WEIGHT_CHUNKS: usize = 9;

    let sandbox = Sandbox::new();
    let application = format!("{} decode 1 {WEIGHT_CHUNKS}", app("workloads"));
    sandbox.capture("-o b", &application).exits(0);
    let files = sandbox.files("b");
    let mut sizes: Vec<usize> = files.iter().map(|it| sandbox.read(it).len()).collect();
    sizes.sort();
    sizes.truncate(sizes.len() - WEIGHT_CHUNKS);
    let blocks: usize = sizes.iter().map(|size| size.div_ceil(BLOCK_BYTES)).sum();
    assert!(blocks * BLOCK_BYTES <= LAUNCHES * (24 << 10), "{sizes:?}");
}

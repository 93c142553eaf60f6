//! A damaged bundle is refused, within a cap on memory, and the damaged file is named.

use super::support::{LAUNCH, MANIFEST, assert_refused, set_json, with_copy};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use zip::write::SimpleFileOptions;

/// Damages each file of a bundle in turn. `damage` is given the file's path and its contents.
fn names_any_damaged_file(damage: impl Fn(&Path, Vec<u8>) -> std::io::Result<()>) {
    let sandbox = with_copy("headers_on_disk");
    let mut files = sandbox.files("b");
    files.retain(|file| !file.ends_with(".gitattributes"));
    assert_eq!(files.len(), 8);
    for file in &files {
        let path = sandbox.path(file);
        let intact = sandbox.read(file);
        damage(&path, intact.clone()).unwrap();
        let name = path.file_name().unwrap().to_str().unwrap();
        assert_refused(&sandbox, "b", &[name]);
        sandbox.write(file, intact);
    }
    sandbox.clreplay("b").exits(0);
}

test_cases! {
    mod any_file_is_refused_by_name_if;
    it_is_missing => names_any_damaged_file(|path, _| fs::remove_file(path));
    it_is_empty => names_any_damaged_file(|path, _| fs::write(path, ""));
    it_is_cut_in_half =>
        names_any_damaged_file(|path, bytes| fs::write(path, &bytes[..bytes.len() / 2]));
    one_bit_is_flipped => names_any_damaged_file(|path, mut bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0x80;
        fs::write(path, bytes)
    });
}

/// Sets one value in the launch of a frozen bundle, which must then be refused with `words`.
fn refuses(bundle: &str, pointer: &str, value: Value, words: &str) {
    let sandbox = with_copy(bundle);
    set_json(&sandbox, LAUNCH, pointer, value);
    assert_refused(&sandbox, "b", &["0-000000.json", words]);
}

test_cases! {
    mod a_launch_is_refused_if;

    an_allocation_is_beyond_the_limit =>
        refuses("plain", "/allocations/0/size", json!(u64::MAX), "the limit is");
    an_allocation_is_larger_than_its_chunks =>
        refuses("plain", "/allocations/0/size", json!(1u64 << 32), "lists 1 chunks");
    an_allocation_has_a_negative_size =>
        refuses("plain", "/allocations/0/size", json!(-1), "invalid value");
    an_allocation_is_smaller_than_its_buffer =>
        refuses("plain", "/allocations/0/size", json!(1000), "outside its allocation");
    only_some_outputs_are_recorded =>
        refuses("plain", "/allocations/1/after", json!(null), "disagree");
    an_output_lacks_its_chunks =>
        refuses("plain", "/allocations/1/after", json!([]), "lists 0 chunks");
    a_chunks_name_is_a_path =>
        refuses("plain", "/allocations/0/before/0", json!("../../../etc/passwd"), "hex digits");

    a_buffers_offset_overflows =>
        refuses("plain", "/arguments/0/offset", json!(u64::MAX), "outside its allocation");
    a_buffer_names_no_allocation =>
        refuses("plain", "/arguments/0/allocation", json!(9), "does not exist");
    an_argument_is_of_an_unknown_kind =>
        refuses("plain", "/arguments/0/kind", json!("hologram"), "unknown variant");

    its_work_size_overflows =>
        refuses("plain", "/work/global", json!([u64::MAX, 2]), "overflows");
    its_work_sizes_differ_in_dimensions =>
        refuses("plain", "/work/local", json!([1, 1]), "differ in dimensions");
    it_has_work_but_no_kernel =>
        refuses("plain", "/kernel", json!(""), "names no kernel, yet has a work size");

    its_number_is_not_its_files =>
        refuses("plain", "/number", json!(5), "it holds launch 5");
    its_kernel_is_not_the_manifests =>
        refuses("plain", "/kernel", json!("other"), "bundle.json lists \"target\"");
    its_program_is_not_the_manifests =>
        refuses("plain", "/program", json!("other"), "bundle.json lists \"target\"");

    an_images_size_overflows =>
        refuses("image_3d", "/arguments/0/shape/region/1", json!(u64::MAX), "impossible size");
    an_image_has_no_depth =>
        refuses("image_3d", "/arguments/0/shape/region/2", json!(0), "impossible size");

    a_pointer_is_outside_its_allocation =>
        refuses("svm_interior_pointer", "/arguments/0/offset", json!(4000), "points outside");
    an_address_overflows => refuses(
        "svm_interior_pointer",
        "/allocations/0/storage/address",
        json!(u64::MAX),
        "impossible address",
    );
}

#[test]
fn a_deeply_nested_program_is_refused() {
    let sandbox = with_copy("plain");
    let files = sandbox.files("b/programs");
    let recipe = files.iter().find(|file| file.ends_with("program.json"));
    let one_level = r#"{"code":{"kind":"linked","inputs":["#;
    sandbox.write(recipe.unwrap(), one_level.repeat(100_000));
    assert_refused(&sandbox, "b", &["program.json", "recursion limit"]);
}

#[test]
fn a_manifest_that_lists_a_launch_twice_is_refused() {
    let sandbox = with_copy("plain");
    let kernel = sandbox.json(MANIFEST)["kernels"][0].clone();
    set_json(&sandbox, MANIFEST, "/kernels", json!([kernel, kernel]));
    assert_refused(&sandbox, "b", &["bundle.json", "lists launch 0 twice"]);
}

#[test]
fn a_manifest_that_lists_launches_without_end_is_refused() {
    let sandbox = with_copy("plain");
    set_json(&sandbox, MANIFEST, "/kernels/0/launches", json!("0-"));
    let words = ["bundle.json", "more than 5000000 launches"];
    assert_refused(&sandbox, "b", &words);
}

#[test]
fn a_newer_format_is_refused() {
    let sandbox = with_copy("plain");
    sandbox.write(MANIFEST, r#"{"format": 3, "everything": "is different"}"#);
    assert_refused(&sandbox, "b", &["format 3 is newer", "upgrade"]);
}

#[test]
fn a_chunk_that_decompresses_to_gigabytes_is_refused() {
    /// A chunk's file starts with this many bytes of our own, which give its layout.
    const CHUNK_HEADER: usize = 9;
    const ZSTD_FRAME_HEADER: [u8; 6] = [0x28, 0xB5, 0x2F, 0xFD, 0, 0x50];
    /// A block that stands for 128 KiB of sevens.
    const RUN_LENGTH_BLOCK: [u8; 4] = [2, 0, 0x10, 7];
    const EMPTY_LAST_BLOCK: [u8; 3] = [1, 0, 0];

    let sandbox = with_copy("plain");
    let chunk = &sandbox.files("b/chunks")[0];
    let mut bomb = sandbox.read(chunk)[..CHUNK_HEADER].to_vec();
    bomb.extend(ZSTD_FRAME_HEADER);
    // 8 GiB from 256 KiB.
    bomb.extend(RUN_LENGTH_BLOCK.repeat(1 << 16));
    bomb.extend(EMPTY_LAST_BLOCK);
    sandbox.write(chunk, bomb);
    assert_refused(&sandbox, "b", &["does not decompress to 1024 bytes"]);
}

#[test]
fn a_zip_whose_manifest_inflates_beyond_the_limit_is_refused_whole_or_cut() {
    let sandbox = with_copy("plain");
    let mut zip = zip::ZipWriter::new(File::create(sandbox.path("bomb.zip")).unwrap());
    let quickest = SimpleFileOptions::default().compression_level(Some(1));
    zip.start_file("bundle.json", quickest).unwrap();
    // The limit is 64 MiB.
    zip.write_all(&vec![b' '; 65 << 20]).unwrap();
    zip.finish().unwrap();
    let words = ["bundle.json", "larger than the limit"];
    assert_refused(&sandbox, "bomb.zip", &words);

    sandbox.write("cut.zip", &sandbox.read("bomb.zip")[..1000]);
    assert_refused(&sandbox, "cut.zip", &["cut.zip", "whole zip"]);
}

fn refuses_a_zip_of(folder: &str) {
    let sandbox = with_copy("plain");
    sandbox.write("b/spool/control", "");
    sandbox
        .shell(&format!("mkdir zips; zip -qr zips/early.zip {folder}"))
        .exits(0);
    let words = "early.zip: the zip holds an unfinished capture; unpack it";
    assert_refused(&sandbox, "zips", &[words]);
}

test_cases! {
    mod a_zip_of_an_unfinished_capture_is_refused;
    with_a_manifest => refuses_a_zip_of("b");
    with_only_its_spool => refuses_a_zip_of("b/spool");
}

#[test]
fn one_refused_zip_does_not_hide_the_next() {
    let sandbox = with_copy("plain");
    sandbox.write("b/spool/control", "");
    sandbox
        .shell("mkdir zips; zip -qr zips/killed.zip b; zip -qr zips/library.zip b/spool")
        .exits(0);
    let refusals = [
        "killed.zip: the zip holds an unfinished capture",
        "library.zip: the zip holds an unfinished capture",
    ];
    assert_refused(&sandbox, "zips", &refusals);
}

#[test]
fn one_damaged_launch_or_bundle_does_not_stop_the_others() {
    let sandbox = with_copy("sequence");
    sandbox.write("b/launches/0-000001.json", "{");
    sandbox.write("other/bundle.json", "{");
    let verdicts = sandbox.verdicts(".", 2);
    let verdicts: Vec<_> = verdicts.iter().map(|(_, verdict)| verdict).collect();
    assert_eq!(verdicts, ["identical", "error", "identical"]);
}

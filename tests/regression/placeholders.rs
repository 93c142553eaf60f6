//! A file of a bundle that a checkout has not fetched is named as such, with the command to run.

use crate::harness::Sandbox;

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 123\n";

#[test]
fn a_git_lfs_pointer_is_named_in_place_of_any_file() {
    let sandbox = Sandbox::with_scale(1);
    let mut files = sandbox.files("b");
    files.retain(|file| !file.ends_with(".gitattributes"));
    for file in files {
        let contents = sandbox.read(&file);
        sandbox.write(&file, LFS_POINTER);
        let advice = format!("{file}: it is a Git LFS pointer, in place of the file; run `git lfs");
        sandbox.clreplay("verify b").exits(2).says(&advice);
        sandbox.write(&file, contents);
    }
}

#[test]
fn a_replay_names_a_chunk_that_is_a_git_lfs_pointer() {
    let sandbox = Sandbox::with_scale(1);
    for chunk in sandbox.files("b/chunks") {
        sandbox.write(&chunk, LFS_POINTER);
    }
    sandbox.clreplay("b").exits(2).says("`git lfs pull`");
}

#[test]
fn a_zip_that_is_a_git_lfs_pointer_fails_its_suite() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("other.zip", LFS_POINTER);
    sandbox
        .clreplay(".")
        .exits(2)
        .says("other.zip: it is a Git LFS pointer")
        .says("1 identical");
}

#[test]
fn a_git_lfs_pointer_is_not_imported_as_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("Enqueue_1_k/kernelName.txt", "k");
    sandbox.write("Enqueue_1_k/worksizes.txt", "1\n0\n0\n");
    sandbox.write("Enqueue_1_k/Pre/E_Arg_0_Buffer_0.bin", LFS_POINTER);
    sandbox
        .clreplay("show Enqueue_1_k")
        .exits(2)
        .says("`git lfs pull`");
}

fn names_git_annex(script: &str) {
    Sandbox::with_scale(1)
        .shell(&format!("{script}; clreplay verify ."))
        .exits(2)
        .says("run `git annex get`");
}

test_cases! {
    mod git_annex_is_named_for;
    a_locked_file => names_git_annex("ln -sf ../.git/annex/objects/ab/KEY b/bundle.json");
    a_locked_zip => names_git_annex("ln -s .git/annex/objects/ab/KEY c.zip");
    an_unlocked_file => names_git_annex("echo /annex/objects/KEY > b/bundle.json");
}

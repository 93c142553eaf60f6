//! A pool that hardly changes is exported once, and not for each launch.

use super::programs::{assert_both_exit, export_both};
use crate::harness::{Sandbox, app};

const MIB: usize = 1 << 20;
/// The size of the pool of `fixtures/apps/pool.c`.
const POOL_BYTES: usize = 10 * MIB;
const LAUNCHES: usize = 4;

/// Exports the launches of `pool.c`, runs both programs, and returns the size of the data.
fn exported_bytes(sandbox: &Sandbox, noise: &str) -> usize {
    let application = format!("{} {LAUNCHES} {noise}", app("pool"));
    sandbox.capture("-o bundle", &application).exits(0);
    export_both(sandbox, "");
    assert_both_exit(sandbox, "", 0);
    let files = sandbox.files("c/data");
    files.iter().map(|file| sandbox.read(file).len()).sum()
}

#[test]
fn each_further_state_of_a_pool_adds_only_its_new_chunk() {
    let sandbox = Sandbox::new();
    // The host and the kernel each change one chunk for a launch.
    assert!(exported_bytes(&sandbox, "") < POOL_BYTES + 2 * LAUNCHES * MIB);

    let zero_a_word = "head -c 4 /dev/zero | dd of=$file conv=notrunc";
    let script = format!("for file in */data/launch_3_*_after.bin; do {zero_a_word}; done");
    sandbox.shell(&script).exits(0);
    assert_both_exit(&sandbox, "", 1);
}

#[test]
fn the_zeros_inside_a_pool_are_not_written() {
    assert!(exported_bytes(&Sandbox::new(), "1000") < 2 * LAUNCHES * MIB);
}

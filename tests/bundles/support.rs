//! What the tests of bundles share: copies of the frozen bundles, and ways to alter them.

use crate::harness::{Sandbox, repository};
use serde_json::Value;

/// The first launch of the bundle `b`.
pub const LAUNCH: &str = "b/launches/0-000000.json";
/// The manifest of the bundle `b`.
pub const MANIFEST: &str = "b/bundle.json";

/// How much address space `verify` may take to refuse a bundle, in KiB.
const MEMORY_CAP_KIB: u32 = 2_000_000;

/// Returns the path of a frozen bundle.
pub fn frozen(name: &str) -> String {
    let path = repository("fixtures/format-1").join(name);
    path.display().to_string()
}

/// Returns the path of a sample of format 2.
pub fn sample(name: &str) -> String {
    let path = repository("fixtures/format-2").join(name);
    path.display().to_string()
}

/// Returns a sandbox that holds a copy of a frozen bundle as `b`.
pub fn with_copy(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("cp", &["-r", &frozen(name), "b"]).exits(0);
    sandbox
}

/// Replaces the value that a JSON pointer names in a file.
pub fn set_json(sandbox: &Sandbox, file: &str, pointer: &str, value: Value) {
    sandbox.edit_json(file, |json| match json.pointer_mut(pointer) {
        Some(place) => *place = value,
        None => panic!("{file} has no {pointer}"),
    });
}

/// Asserts that both `verify` and a replay refuse a bundle, with each of `words` in what they say.
#[track_caller]
pub fn assert_refused(sandbox: &Sandbox, bundle: &str, words: &[&str]) {
    // Each thread takes address space, so their number must not depend on the machine.
    let verified = sandbox.shell(&format!(
        "ulimit -v {MEMORY_CAP_KIB}; RAYON_NUM_THREADS=2 clreplay verify {bundle}"
    ));
    let replayed = sandbox.clreplay(bundle);
    for finished in [verified, replayed] {
        let mut finished = finished.exits(2);
        for word in words {
            finished = finished.says(word);
        }
    }
}

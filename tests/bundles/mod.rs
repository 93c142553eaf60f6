//! Bundles: their format, what people do to them, and what damage does.

mod damage;
mod frozen;
mod handling;
mod properties;
#[path = "../fuzz/targets/mod.rs"]
mod targets;

use crate::harness::{Sandbox, repository};

/// A sandbox that holds a copy of a frozen bundle as `b`.
fn with_copy(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .run(
            "cp",
            &[
                "-r".as_ref(),
                repository("fixtures/format-1").join(name).as_os_str(),
                "b".as_ref(),
            ],
        )
        .exits(0);
    sandbox
}

/// Changes one value in a JSON file.
fn edit(sandbox: &Sandbox, file: &str, pointer: &str, value: serde_json::Value) {
    let mut json = sandbox.json(file);
    *json
        .pointer_mut(pointer)
        .unwrap_or_else(|| panic!("{file} has no {pointer}")) = value;
    sandbox.write(file, json.to_string());
}

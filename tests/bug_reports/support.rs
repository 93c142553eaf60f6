//! What the tests of bug reports share: a captured fault, and ways to alter its bundle.

use crate::harness::{Sandbox, app};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};

/// Returns a sandbox with PoCL, in which a case of `faults.c` has been captured as `bundle`.
pub fn captured(case: &str) -> Sandbox {
    captured_on(Sandbox::new(), case)
}

/// Captures a case of `faults.c` as `bundle`, with the sandbox's drivers and environment.
pub fn captured_on(sandbox: Sandbox, case: &str) -> Sandbox {
    let application = format!("{} {case}", app("faults"));
    sandbox.capture("-o bundle", &application).exits(0);
    sandbox
}

/// Edits the first launch of `bundle`.
pub fn edit_launch(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) {
    let launches = sandbox.files("bundle/launches");
    sandbox.edit_json(&launches[0], edit);
}

/// Edits the recipe of the one program of `bundle`.
pub fn edit_program(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) {
    let files = sandbox.files("bundle/programs");
    let recipe = files.iter().find(|file| file.ends_with("program.json"));
    sandbox.edit_json(recipe.unwrap(), edit);
}

/// Makes `bundle` seem to come from NVIDIA's driver, with an option that no other driver knows.
pub fn pretend_nvidia(sandbox: &Sandbox) {
    edit_launch(sandbox, |launch| {
        launch["device"]["platform"] = "NVIDIA CUDA".into();
    });
    edit_program(sandbox, |program| {
        program["options"] = "-cl-nv-maxrregcount=32".into();
    });
}

/// Takes Oclgrind off the `PATH`, by leaving nothing on it but the linker, which PoCL needs.
pub fn without_oclgrind(mut sandbox: Sandbox) -> Sandbox {
    sandbox
        .shell("mkdir bin; ln -s $(command -v ld) bin/")
        .exits(0);
    let bin = sandbox.path("bin");
    sandbox.set("PATH", &bin.to_string_lossy());
    sandbox
}

/// Returns the contents of each file in a zip, by its name.
pub fn unzip(sandbox: &Sandbox, zip: &str) -> BTreeMap<String, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(sandbox.read(zip))).unwrap();
    let mut files = BTreeMap::new();
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).unwrap();
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).unwrap();
        files.insert(name, contents);
    }
    files
}

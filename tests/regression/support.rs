//! What the regression tests share: a small kernel that macros can break, and ways to capture it
//! and to read what the commands report.

use crate::harness::{Sandbox, app};
use serde_json::Value;
use std::collections::BTreeMap;

/// A kernel that computes `out = in * 2`, and sets each `count` to 7. `-DBIAS=...` changes the
/// first result, and `-DCOUNT=...` the second.
pub const SCALE: &str = "
#ifndef BIAS
#define BIAS 0.0f
#endif
#ifndef COUNT
#define COUNT 7
#endif
typedef float real;
kernel void scale(global const real *in, global real *out, global int *count) {
    int i = get_global_id(0);
    out[i] = in[i] * 2 + (BIAS);
    count[i] = COUNT;
}
";

/// One launch of [`SCALE`], as `fixtures/apps/steps.c` reads it: the source file, the kernel, the
/// options, the work size, and a file for each argument.
pub const SCALE_STEP: &str = "src/scale.cl scale '' 64 in out count";

/// Flags that move elements 3 and 40 of [`SCALE`]'s `out`, which are 8 and 82, by 2^-15. That is
/// 32 ULP and 4 ULP.
pub const NUDGE: &str = "--add-options '-DBIAS=(i==3||i==40)*0x1p-15f'";

/// A kernel that can take the place of [`SCALE`], and never gives the same outputs twice. It reads
/// a clock, since a race would not show on one core.
pub const ERRATIC: &str = "
kernel void scale(global const float *in, global float *out, global int *count) {
    int i = get_global_id(0);
    out[i] = in[i] * 2;
    count[i] = __builtin_readcyclecounter();
}
";

/// Returns the bytes of an array of floats.
pub fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// Returns one field of each item of a JSON array, as an array.
pub fn each(array: &Value, field: &str) -> Value {
    let items = array.as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}

/// Returns a report's warnings, but for those of launches that changed nothing. Every launch of
/// [`SCALE_STEP`] after the first is one.
pub fn warnings_but_idle(report: &Value) -> Value {
    let warnings = report["warnings"].as_array().unwrap().iter();
    let is_idle = |warning: &Value| warning.as_str().unwrap().contains("does nothing");
    warnings.filter(|it| !is_idle(it)).cloned().collect()
}

impl Sandbox {
    /// Captures the launches that `steps` describes, with `+` between them. See [`SCALE_STEP`].
    pub fn capture_steps(&self, bundle: &str, steps: &str) {
        let application = app("steps");
        self.clreplay(&format!("capture -o {bundle} -- {application} {steps}"))
            .exits(0);
    }

    /// Returns a sandbox with the files of [`SCALE_STEP`], in which `in` holds the numbers 1 to 64.
    pub fn with_scale_files() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("src/scale.cl", SCALE);
        sandbox.write("in", floats((1..=64).map(|number| number as f32)));
        sandbox.write("out", [0; 256]);
        sandbox.write("count", [0; 256]);
        sandbox
    }

    /// Returns a sandbox with those files, and with this many launches captured as the bundle `b`.
    pub fn with_scale(launches: usize) -> Sandbox {
        let sandbox = Sandbox::with_scale_files();
        sandbox.capture_steps("b", &vec![SCALE_STEP; launches].join(" + "));
        sandbox
    }

    /// Runs a command, checks its exit status, and returns its JSON report.
    #[track_caller]
    pub fn report(&self, line: &str, status: i32) -> Value {
        let finished = self.clreplay(&format!("{line} --json -")).exits(status);
        serde_json::from_str(&finished.stdout).unwrap()
    }

    /// Changes a JSON file.
    pub fn edit_json(&self, file: &str, edit: impl FnOnce(&mut Value)) {
        let mut json = self.json(file);
        edit(&mut json);
        self.write(file, json.to_string());
    }

    /// Returns the contents of each file under a folder, by what follows the folder in its path:
    /// `/bundle.json`.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let files = self.files(folder).into_iter();
        files
            .map(|file| (file[folder.len()..].into(), self.read(&file)))
            .collect()
    }
}

/// Returns a sandbox with the folder `suite`, which has three launches of [`SCALE`] in the bundle
/// `deep/b`, and two in `c.zip`. The bundle `c`, beside it, has those two again.
pub fn with_suite() -> Sandbox {
    let sandbox = Sandbox::with_scale(3);
    let half_step = "src/scale.cl scale '' 32 in out count";
    sandbox.capture_steps("c", &format!("{SCALE_STEP} + {half_step}"));
    sandbox
        .shell("mkdir -p suite/deep; mv b suite/deep; python3 -m zipfile -c suite/c.zip c")
        .exits(0);
    sandbox
}

/// Returns the class, name and result of each test case in a JUnit file, whose total must agree.
pub fn junit_cases(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let text = sandbox.read_to_string(file);
    let document = roxmltree::Document::parse(&text).unwrap();
    let nodes = document.descendants();
    let mut cases = Vec::new();
    for case in nodes.filter(|node| node.has_tag_name("testcase")) {
        let class = case.attribute("classname").unwrap();
        let name = case.attribute("name").unwrap();
        let first_child = case.first_element_child();
        let result = first_child.map_or("passed", |child| child.tag_name().name());
        cases.push(format!("{class} {name} {result}"));
    }
    let total = document.root_element().attribute("tests").unwrap();
    assert_eq!(total, cases.len().to_string());
    cases
}

//! A program is built once for all its kernels, and once more for all their types.

use crate::harness::{CLREPLAY, Sandbox};

const KERNELS: [&str; 4] = ["a", "b", "c", "d"];

/// Returns a sandbox with the bundle `b`, which has a launch of each kernel of one program. Each
/// kernel takes a type of its own, which `declare` declares. `edited.cl` is that program with a
/// comment.
fn with_kernels(declare: fn(&str) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut source = String::from("#define DECLARE(name) typedef float name;\n");
    for name in KERNELS {
        source += &declare(&format!("{name}_t"));
        source += &format!("kernel void {name}(global {name}_t *out) {{ out[0] += 1; }}\n");
    }
    sandbox.write("k.cl", &source);
    sandbox.write("edited.cl", source + "// a comment\n");
    sandbox.write("out", [0; 4]);
    let steps = KERNELS.map(|name| format!("k.cl {name} '' 1 out"));
    sandbox.capture_steps("b", &steps.join(" + "));
    sandbox
}

fn plain_typedef(name: &str) -> String {
    format!("typedef float {name};\n")
}

/// Returns how many builds a command makes.
fn builds(sandbox: &Sandbox, line: &str) -> usize {
    let traced = sandbox.trace("--calls", &format!("{CLREPLAY} {line}"));
    let log = traced.exits(0).to_string();
    log.matches("clBuildProgram(").count()
}

#[test]
fn other_source_takes_one_build_and_one_for_the_types_of_each_version() {
    let sandbox = with_kernels(plain_typedef);
    assert_eq!(builds(&sandbox, "run b"), 1);
    assert_eq!(builds(&sandbox, "run b b --source edited.cl"), 3);
    assert_eq!(builds(&sandbox, "bench b --source edited.cl --repeat 1"), 3);
    assert_eq!(builds(&sandbox, "accept b --source edited.cl"), 3);
}

/// Asserts that an export knows the types of all four kernels: with no build if the bundle stores
/// them, and otherwise with one.
fn assert_typed_together(sandbox: &Sandbox) {
    let typed_kernels = |folder: &str| {
        let program = sandbox.read_to_string(&format!("{folder}/main.c"));
        program.matches(r#""out[]", FLOAT"#).count()
    };
    assert_eq!(builds(sandbox, "export b -o stored"), 0);
    assert_eq!(typed_kernels("stored"), KERNELS.len());

    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest.as_object_mut().unwrap().remove("types").unwrap();
    });
    assert_eq!(builds(sandbox, "export b -o asked"), 1);
    assert_eq!(typed_kernels("asked"), KERNELS.len());
}

#[test]
fn typedefs_that_a_macro_makes_are_resolved_together() {
    assert_typed_together(&with_kernels(|name| format!("DECLARE({name})\n")));
}

#[test]
fn a_typedef_that_is_not_compiled_costs_no_kernel_its_types() {
    assert_typed_together(&with_kernels(|name| {
        let dead = format!("typedef int dead_{name}; kernel void dead(dead_{name} x) {{}}");
        format!("#ifdef NEVER\n{dead}\n#endif\n{}", plain_typedef(name))
    }));
}

//! Builds the capture library, which the executable carries inside itself.
//!
//! The C compiler does the link, because rustc cannot give a library the symbol versions that applications expect of
//! `libOpenCL.so.1`. Unversioned symbols satisfy any version, so the versions need only exist.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn run(command: &mut Command) {
    let status = command
        .status()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}

fn main() {
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("..");
    for input in [
        "capture/src",
        "capture/Cargo.toml",
        "format",
        "Cargo.toml",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    // A type check links nothing, so it can do without the library. Set this only for `cargo check` and clippy.
    println!("cargo::rerun-if-env-changed=CLREPLAY_CHECK_ONLY");
    if env::var_os("CLREPLAY_CHECK_ONLY").is_some() {
        std::fs::write(out.join("libclreplay.so"), []).unwrap();
        return;
    }

    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. One folder beside the profiles serves them all.
    let shared = out
        .ancestors()
        .nth(4)
        .filter(|folder| folder.join("CACHEDIR.TAG").exists());
    let is_release = variable("PROFILE") == "release";
    let profile = if is_release { "capture" } else { "capture-dev" };
    let target_dir = shared.unwrap_or(&out).join("capture-library");
    run(Command::new(variable("CARGO"))
        .args([
            "rustc",
            "--package",
            "clreplay-capture",
            "--profile",
            profile,
            "--crate-type",
            "staticlib",
            "--target",
        ])
        .arg(&target)
        .arg("--target-dir")
        .arg(&target_dir)
        .current_dir(&root)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(std::io::stderr()));

    let versions = ["1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"]
        .map(|version| format!("OPENCL_{version} {{}};\n"));
    let script = out.join("versions.map");
    std::fs::write(
        &script,
        format!(
            "OPENCL_1.0 {{ local: _*; rust_*; DW.*; anon.*; }};\n{}",
            versions.concat()
        ),
    )
    .unwrap();
    run(Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()))
        .args(["-shared", "-o"])
        .arg(out.join("libclreplay.so"))
        .arg("-Wl,--whole-archive")
        .arg(target_dir.join(target).join(profile).join("libclreplay_capture.a"))
        .args(["-Wl,--no-whole-archive,--gc-sections,--strip-debug,-Bsymbolic,-z,defs,-z,noexecstack"])
        // Drivers call back, and our thread runs, after a loader has closed its layers.
        .args(["-Wl,-z,nodelete,-soname,libOpenCL.so.1", "-Xlinker", "--version-script", "-Xlinker"])
        .arg(script)
        .args(["-lpthread", "-ldl", "-lm"]));
}

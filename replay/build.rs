//! Builds the capture library, which the executable carries inside itself.
//!
//! Stable cargo cannot hand one crate's shared library to another crate, and `cargo install`
//! installs nothing but executables. So this script runs cargo once more, and leaves the library in
//! `OUT_DIR` for `include_bytes!`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The file in `OUT_DIR` that the executable includes.
const EMBEDDED_FILE: &str = "capture-library.bin";

/// The package of the capture library, and the name that rustc gives its files.
const PACKAGE: &str = "clreplay-capture";
const CRATE: &str = "clreplay_capture";

/// What the library is made from, relative to the workspace's root.
const SOURCES: [&str; 5] = [
    "capture/src",
    "capture/Cargo.toml",
    "format",
    "Cargo.toml",
    "Cargo.lock",
];

/// A variable that leaves the library empty, which saves time where nothing is linked. Set it only
/// for `cargo check` and clippy.
const CHECK_ONLY: &str = "CLREPLAY_CHECK_ONLY";

/// The symbol versions of an OpenCL loader that follow `OPENCL_1.0`.
const LATER_VERSIONS: [&str; 7] = ["1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

fn main() {
    let workspace = Path::new(&cargo_variable("CARGO_MANIFEST_DIR")).join("..");
    for source in SOURCES {
        println!(
            "cargo::rerun-if-changed={}",
            workspace.join(source).display()
        );
    }
    println!("cargo::rerun-if-env-changed={CHECK_ONLY}");

    let out_dir = PathBuf::from(cargo_variable("OUT_DIR"));
    let embedded = out_dir.join(EMBEDDED_FILE);
    if env::var_os(CHECK_ONLY).is_some() {
        fs::write(&embedded, []).expect("OUT_DIR is writable");
    } else if cargo_variable("CARGO_CFG_TARGET_OS") == "linux" {
        let built = build_library("staticlib", &workspace, &out_dir);
        link_as_linux_loader(&built.join(format!("lib{CRATE}.a")), &embedded);
    } else {
        let built = build_library("cdylib", &workspace, &out_dir);
        fs::copy(built.join(shared_library_name()), &embedded).expect("cargo made the library");
    }
}

/// Builds the capture library as this type of crate, and returns the folder that holds the result.
fn build_library(crate_type: &str, workspace: &Path, out_dir: &Path) -> PathBuf {
    let target = cargo_variable("TARGET");
    let target_dir = nested_target_dir(out_dir);
    let is_release = cargo_variable("PROFILE") == "release";
    let profile = if is_release { "capture" } else { "capture-dev" };

    let mut cargo = Command::new(cargo_variable("CARGO"));
    cargo.args(["rustc", "--locked", "--package", PACKAGE]);
    cargo.args(["--profile", profile, "--crate-type", crate_type]);
    cargo.arg("--target").arg(&target);
    cargo.arg("--target-dir").arg(&target_dir);
    cargo.current_dir(workspace);
    // Under clippy this names the linter, which has the library to check in the outer build.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    // The outer cargo takes our standard output for instructions.
    cargo.stdout(io::stderr());
    run(&mut cargo);

    target_dir.join(target).join(profile)
}

/// Returns the target folder of the nested build. It cannot be the outer one, which cargo has
/// locked.
///
/// `OUT_DIR` changes with every feature and flag, so a folder beside the outer build's profiles
/// saves many rebuilds. Cargo does not say where that is, but it marks it with a `CACHEDIR.TAG`.
fn nested_target_dir(out_dir: &Path) -> PathBuf {
    // `OUT_DIR` is TARGET/PROFILE/build/PACKAGE/out.
    const DEPTH_OF_OUT_DIR: usize = 4;
    let outer_target_dir = out_dir
        .ancestors()
        .nth(DEPTH_OF_OUT_DIR)
        .filter(|folder| folder.join("CACHEDIR.TAG").exists());
    outer_target_dir.unwrap_or(out_dir).join("capture-library")
}

/// Returns the name that rustc gives the library as a `cdylib`, on the system that it is built for.
fn shared_library_name() -> String {
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        format!("{CRATE}.dll")
    } else if cargo_variable("CARGO_CFG_TARGET_VENDOR") == "apple" {
        format!("lib{CRATE}.dylib")
    } else {
        format!("lib{CRATE}.so")
    }
}

/// Links the archive into a shared library that is a layer, and can also pass for `libOpenCL.so.1`.
///
/// Applications ask that library for versioned symbols, and rustc cannot define versions, so the C
/// compiler does the link.
fn link_as_linux_loader(archive: &Path, library: &Path) {
    let script = library.with_file_name("versions.map");
    fs::write(&script, version_script()).expect("OUT_DIR is writable");

    let mut linker = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()));
    linker.args(["-shared", "-o"]).arg(library);
    // Nothing refers to the entry points, so the linker must be told to take them all.
    linker
        .arg("-Wl,--whole-archive")
        .arg(archive)
        .arg("-Wl,--no-whole-archive");
    linker.arg("-Wl,--gc-sections,--strip-debug,-z,defs,-z,noexecstack");
    // Our references to our own entry points must not lead to the real loader's of the same names.
    linker.arg("-Wl,-Bsymbolic");
    // Drivers call back, and our thread runs, after a loader has closed its layers.
    linker.arg("-Wl,-z,nodelete");
    linker.arg("-Wl,-soname,libOpenCL.so.1");
    // Unlike `-Wl,`, this does not split a path at its commas.
    linker
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .arg(script);
    linker.args(["-lpthread", "-ldl", "-lm"]);
    run(&mut linker);
}

/// Returns a linker script that hides Rust's own symbols, and defines the loader's versions.
///
/// The versions are empty. A symbol without a version satisfies any, so they need only exist.
fn version_script() -> String {
    let mut script = String::from("OPENCL_1.0 { local: _*; rust_*; DW.*; anon.*; };\n");
    for version in LATER_VERSIONS {
        script += &format!("OPENCL_{version} {{}};\n");
    }
    script
}

/// Returns one of the variables that cargo gives every build script.
fn cargo_variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"))
}

/// Runs a command, and fails the build if that fails.
fn run(command: &mut Command) {
    match command.status() {
        Ok(status) => assert!(status.success(), "{command:?} failed"),
        Err(error) => panic!("cannot run {command:?}: {error}"),
    }
}

//! Keeps the code's structure as `docs/architecture.md` describes it. These tests read the source,
//! and run nothing.

mod cycles;
mod modules;

use modules::{Module, repository};
use std::fs;

/// The root file of each crate.
const CRATES: [&str; 8] = [
    "format/fingerprint/src/lib.rs",
    "format/source/src/lib.rs",
    "format/src/lib.rs",
    "format/wire/src/lib.rs",
    "capture/src/lib.rs",
    RECORDER,
    ENGINE,
    EXECUTABLE,
];
const RECORDER: &str = "capture/recorder/src/lib.rs";
const ENGINE: &str = "replay/engine/src/lib.rs";
const EXECUTABLE: &str = "replay/src/main.rs";

/// The macros that write to the terminal.
const PRINTING: [&str; 5] = ["print!", "println!", "eprint!", "eprintln!", "dbg!"];

fn manifest(path: &str) -> toml::Table {
    let text = fs::read_to_string(repository().join(path)).unwrap();
    text.parse().unwrap()
}

/// Fails if a crate depends on any of these, on any system.
#[track_caller]
fn assert_independent_of(manifest_path: &str, forbidden: &[&str]) {
    let manifest = manifest(manifest_path);
    let mut tables = vec![&manifest["dependencies"]];
    if let Some(toml::Value::Table(targets)) = manifest.get("target") {
        tables.extend(targets.values().filter_map(|it| it.get("dependencies")));
    }
    for name in forbidden {
        let is_used = tables.iter().any(|table| table.get(name).is_some());
        assert!(!is_used, "{manifest_path} depends on {name}");
    }
}

/// Fails if the code of any of these modules, apart from its tests, holds a forbidden word.
#[track_caller]
fn assert_no_word(modules: &[Module], is_forbidden: impl Fn(&str) -> bool) {
    let mut uses = Vec::new();
    for module in modules {
        for word in module.words.iter().filter(|word| is_forbidden(word)) {
            uses.push(format!("{} uses `{word}`", module.file.display()));
        }
    }
    assert!(uses.is_empty(), "{}", uses.join("\n"));
}

#[test]
fn these_tests_cover_every_crate() {
    let workspace = manifest("Cargo.toml");
    let members = workspace["workspace"]["members"].as_array().unwrap();
    for member in members {
        let sources = format!("{}/src/", member.as_str().unwrap());
        let is_covered = CRATES.iter().any(|root| root.starts_with(&sources));
        assert!(is_covered, "add the root of {member} to CRATES");
    }
}

#[test]
fn no_module_is_in_a_cycle() {
    let mut found = Vec::new();
    for root in CRATES {
        found.extend(cycles::find(&modules::read_crate(&repository().join(root))));
    }
    assert!(found.is_empty(), "\n{}", found.join("\n\n"));
}

#[test]
fn the_executable_makes_no_opencl_call() {
    assert_independent_of(
        "replay/Cargo.toml",
        &["opencl3", "opencl-sys", "cl3", "libloading"],
    );
    // Without those crates, only a declaration of its own could reach a driver.
    let modules = modules::read_crate(&repository().join(EXECUTABLE));
    assert_no_word(&modules, |word| word == "extern");
}

#[test]
fn the_executable_reads_no_memory_and_so_compares_none() {
    let ways_to_read_memory = ["ChunkSource", "Reader", "reader", "chunk", "argument_bytes"];
    let modules = modules::read_crate(&repository().join(EXECUTABLE));
    assert_no_word(&modules, |word| ways_to_read_memory.contains(&word));
}

#[test]
fn the_engine_leaves_the_terminal_and_the_process_to_its_caller() {
    assert_independent_of(
        "replay/engine/Cargo.toml",
        &[
            "anyhow",
            "clap",
            "clreplay-recorder",
            "console",
            "indicatif",
        ],
    );
    let owning_the_process = ["current_exe", "sigaction"];
    let modules = modules::read_crate(&repository().join(ENGINE));
    assert_no_word(&modules, |word| {
        PRINTING.contains(&word) || owning_the_process.contains(&word)
    });
}

#[test]
fn the_engine_names_signals_and_handles_none() {
    for module in modules::read_crate(&repository().join(ENGINE)) {
        for path in &module.paths_used {
            let is_allowed = path[0] != "signal_hook" || path[path.len() - 1] == "signal_name";
            assert!(is_allowed, "{} uses {path:?}", module.file.display());
        }
    }
}

#[test]
fn the_recorder_leaves_the_terminal_to_the_executable() {
    assert_independent_of(
        "capture/recorder/Cargo.toml",
        &["anyhow", "clap", "console", "indicatif"],
    );
    let modules = modules::read_crate(&repository().join(RECORDER));
    assert_no_word(&modules, |word| PRINTING.contains(&word));
}

#[test]
fn only_the_os_modules_name_the_operating_system() {
    let system_words = ["libc", "rustix", "signal_hook", "unix"];
    for root in CRATES {
        let mut modules = modules::read_crate(&repository().join(root));
        modules.retain(|module| module.path.first().is_none_or(|top| top != "os"));
        assert_no_word(&modules, |word| system_words.contains(&word));
    }
}

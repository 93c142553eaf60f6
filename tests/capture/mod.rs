//! Tests of `clreplay capture`, `list` and `trigger`, and the helpers that they share.

mod across_drivers;
mod applications;
mod bad_input;
mod between;
mod changes;
mod choosing;
mod command_buffers;
mod crashes;
mod crowds;
mod extensions;
mod faults;
mod folders;
mod gaps;
mod jobs;
mod launcher;
mod left_out;
mod loaders;
mod losses;
mod old_drivers;
mod own_process;
mod programs;
mod rare;
mod waits;
mod ways_in;
mod when;

use crate::harness::{Finished, Sandbox, Started, app, wait_for};
use clreplay_wire::spool;
use std::ops::Range;

/// The exit status of a fixture whose device lacks a feature.
const LACKS_FEATURE: i32 = 77;
/// The exit status of a process that SIGSEGV has ended.
const SEGFAULT: i32 = 139;

/// Returns the command line of one scene of `fixtures/apps/scenes.c`.
///
/// Most tests use `sequence N`, whose N launches run `add`, `add_twice` and `scale` by turns. With
/// four launches it prints `sum 42`. `noise N` makes N launches on 1 MiB that does not compress.
fn scene(arguments: &str) -> String {
    format!("{} {arguments}", app("scenes"))
}

/// Returns the command line of an application that makes three launches, and then ends in one of
/// the ways of `fixtures/apps/endings.c`.
fn ending(name: &str) -> String {
    format!("{} {name}", app("endings"))
}

/// Captures an [`ending`] into `b` with these flags. A killed application may outlast its launcher
/// for a moment, so this waits for both.
fn capture_ending(sandbox: &Sandbox, flags: &str, name: &str) -> Finished {
    let captured = sandbox.capture(&format!("-o b {flags}"), &ending(name));
    wait_for("the application to end", || {
        let status = spool::status(&sandbox.path("b"));
        status.is_none_or(|status| !status.has_running_process)
    });
    captured
}

/// Starts a capture into `b`, and returns once that has three launches. The application then waits
/// for the file `go`.
fn start_paused(sandbox: &Sandbox) -> Started {
    let capture = sandbox.start_clreplay(&format!("capture -o b -- {}", ending("pauses")));
    wait_for("the pause", || sandbox.path("paused").exists());
    wait_for("three launches", || {
        sandbox.clreplay("show b -n 2").status == 0
    });
    capture
}

/// Runs an application with the library alone, which captures into `bundle`.
fn without_launcher(sandbox: &Sandbox, bundle: &str, application: &str) -> Finished {
    sandbox.clreplay("library lib").exits(0);
    let layer = "OPENCL_LAYERS=$PWD/lib/libclreplay.so";
    sandbox.shell(&format!("{layer} CLREPLAY_OUTPUT={bundle} {application}"))
}

/// Asserts that a bundle's launches all replay as identical, and returns their numbers. A
/// selection may follow the bundle's name.
#[track_caller]
fn saved(sandbox: &Sandbox, bundle: &str) -> Vec<u64> {
    let verdicts = sandbox.verdicts(bundle, 0);
    let are_identical = verdicts.iter().all(|(_, verdict)| verdict == "identical");
    assert!(are_identical, "{verdicts:?}");
    verdicts.into_iter().map(|(number, _)| number).collect()
}

/// Returns the seeds that a test tries: `few` of them, unless `CLREPLAY_TEST_SEEDS` gives a count.
pub fn seeds(few: u64) -> Range<u64> {
    let count = std::env::var("CLREPLAY_TEST_SEEDS");
    0..count.map_or(few, |count| count.parse().unwrap())
}

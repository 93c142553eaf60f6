//! Exports the bundle `bundle` into the folders `c` and `python`, and runs what is there.

use crate::harness::{Finished, Sandbox, app};

/// The C program must compile without a warning.
pub const COMPILE: &str = "cc -Wall -Wextra -Werror main.c -lOpenCL";
/// The distribution's interpreter, which has PyOpenCL.
const PYTHON: &str = "/usr/bin/python3";

/// Captures the launch that a case of `fixtures/apps/cases.c` is about.
pub fn capture_case(sandbox: &Sandbox, case: &str) {
    let application = format!("{} {case}", app("cases"));
    sandbox
        .capture("-o bundle -k 'target*'", &application)
        .exits(0);
}

/// Exports as C, and compiles the program.
pub fn export_c(sandbox: &Sandbox, flags: &str) {
    let export = format!("export bundle {flags} --format c -o c");
    sandbox.clreplay(&export).exits(0);
    sandbox.shell(&format!("cd c; {COMPILE}")).exits(0);
}

pub fn export_both(sandbox: &Sandbox, flags: &str) {
    export_c(sandbox, flags);
    let export = format!("export bundle {flags} --format python -o python");
    sandbox.clreplay(&export).exits(0);
}

pub fn run_c(sandbox: &Sandbox, arguments: &str) -> Finished {
    sandbox.shell(&format!("cd c; ./a.out {arguments}"))
}

/// Runs the Python program from outside its folder, which it must not mind.
pub fn run_python(sandbox: &Sandbox, arguments: &str) -> Finished {
    sandbox.shell(&format!("{PYTHON} python/main.py {arguments}"))
}

/// Runs both programs, asserts their exit status, and returns them for further assertions.
#[track_caller]
pub fn assert_both_exit(sandbox: &Sandbox, arguments: &str, status: i32) -> [Finished; 2] {
    [
        run_c(sandbox, arguments).exits(status),
        run_python(sandbox, arguments).exits(status),
    ]
}

/// Replaces a text in a file of an export. It must stand there exactly once.
#[track_caller]
pub fn replace_once(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    let text = sandbox.read_to_string(file);
    assert_eq!(text.matches(from).count(), 1, "`{from}` in {file}");
    sandbox.write(file, text.replace(from, to));
}

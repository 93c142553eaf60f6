//! What the library has to say to the user itself.
//!
//! The launcher prints it if there is one, since the application's standard error may lead
//! anywhere.

use crate::os;
use clreplay_wire::warnings::{self, FILE_VARIABLE, Subject};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;

static LAUNCHERS_FILE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(FILE_VARIABLE).map(PathBuf::from));

/// Notes where warnings go, before the application can clear its environment or reuse descriptors.
pub fn prepare() {
    LazyLock::force(&LAUNCHERS_FILE);
    os::note_standard_error();
}

/// Tells the user one line.
pub fn warn(message: impl Display) {
    let message = message.to_string();
    let send = |file: &PathBuf| warnings::send(file, Subject::Library, &message).is_ok();
    if !LAUNCHERS_FILE.as_ref().is_some_and(send) {
        os::write_to_standard_error(&format!("clreplay: {message}\n"));
    }
}

/// Returns whether a launcher is there to print what we say.
pub fn has_launcher() -> bool {
    LAUNCHERS_FILE.is_some()
}

/// Tells the user of a refused call, but only by way of the launcher. It is no failure of ours, and
/// so no cause to write to the application's standard error.
pub fn tell_of_refusal(message: &str) {
    if let Some(file) = LAUNCHERS_FILE.as_ref() {
        let _ = warnings::send(file, Subject::Refusal, message);
    }
}

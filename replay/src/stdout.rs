//! Standard output, and the rule that output which was lost is never a success.
//!
//! A reader that leaves early, as `head` does, has all that it wants. So a closed pipe is no loss,
//! and changes no exit status.

use anyhow::{Context, Result};
use clreplay_recorder::os::standard_output;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

/// The first error of [`print`] that [`check`] has not yet reported.
static UNREPORTED: Mutex<Option<io::Error>> = Mutex::new(None);

/// Standard output. Unlike the standard library's, it also fails if it was closed from the start.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        standard_output::check_open()?;
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Returns the result of a write, with a closed pipe counted as a success.
pub fn ignoring_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Writes text, and fails if it is lost.
pub fn write(text: &str) -> io::Result<()> {
    let written = Stdout.write_all(text.as_bytes());
    ignoring_closed_pipe(written.and_then(|()| Stdout.flush()))
}

/// Writes text. If it is lost the work goes on, and [`check`] says so later.
pub fn print(text: &str) {
    if let Err(error) = write(text) {
        let mut unreported = UNREPORTED.lock().unwrap_or_else(PoisonError::into_inner);
        unreported.get_or_insert(error);
    }
}

/// Fails if text was lost since the last check. `main` checks last of all; a command whose report
/// states the exit status checks before it writes that.
pub fn check() -> Result<()> {
    let mut unreported = UNREPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    let printed = unreported.take().map_or(Ok(()), Err);
    printed.context("cannot write to standard output")
}

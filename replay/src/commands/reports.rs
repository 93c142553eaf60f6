//! Writing the reports that flags such as `--json` and `--junit` ask for.
//!
//! A report goes to a file, or to standard output if its path is `-`. It never overwrites a bundle.

use crate::stdout::{self, Stdout};
use crate::{exit, ui};
use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clreplay_engine::Status;
use clreplay_engine::internal::input::{is_bundle, starts_as_zip};
use clreplay_format::files::write_atomically_with;
use clreplay_format::names::{CONTENT_FOLDERS, MANIFEST, RULES};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// How much of a report is gathered for one write.
const BUFFER_BYTES: usize = 64 << 10;

/// Returns a parser for a report's path, which refuses a bad one before any work is done.
pub fn report_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if !is_stdout(&path) {
            refuse_bundle(&path)?;
        }
        anyhow::Ok(path)
    })
}

/// Returns a parser for the path of suggested rules, which may also be a bundle's own rules.
pub fn rules_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if !is_stdout(&path) && !is_bundles_rules(&path) {
            refuse_bundle(&path)?;
        }
        anyhow::Ok(path)
    })
}

/// Writes a report, and makes its folder if need be.
pub fn write_report(path: &Path, text: &str) -> Result<()> {
    write_report_with(path, |report| report.write_all(text.as_bytes()))
}

/// Writes a value as a report in JSON, which is safe to print on a terminal too. The text is never
/// held whole.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_report_with(path, |report| {
        Ok(serde_json::to_writer_pretty(SafeJson(report), value)?)
    })
}

/// Where a report goes.
type Report<'a> = BufWriter<&'a mut dyn Write>;

/// Has `fill` write a report, and ends its last line.
fn write_report_with(path: &Path, fill: impl FnOnce(&mut Report) -> io::Result<()>) -> Result<()> {
    let write_to = |out: &mut dyn Write| {
        let mut report = BufWriter::with_capacity(BUFFER_BYTES, out);
        fill(&mut report)?;
        writeln!(report)?;
        report.flush()
    };
    if is_stdout(path) {
        let written = stdout::ignoring_closed_pipe(write_to(&mut Stdout));
        return written.context("cannot write the report to standard output");
    }
    refuse_bundle(path)
        .and_then(|()| write_to_file_with(path, write_to))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A writer of JSON that escapes the characters which a terminal would act on. Each write must hold
/// whole characters, as those of `serde_json` do.
struct SafeJson<W>(W);

impl<W: Write> Write for SafeJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // JSON itself escapes the control characters below the space.
        if bytes.iter().all(|&byte| byte <= b'~') {
            self.0.write_all(bytes)?;
            return Ok(bytes.len());
        }
        // Other characters stand only in strings, where an escape means the same.
        for c in String::from_utf8_lossy(bytes).chars() {
            if ui::is_unsafe_char(c) {
                write!(self.0, "\\u{:04x}", u32::from(c))?;
            } else {
                write!(self.0, "{c}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Prints text for people: on standard output, unless one of the reports goes there.
pub fn print_beside<'a>(reports: impl IntoIterator<Item = &'a PathBuf>, text: &str) {
    let is_stdout_taken = reports.into_iter().any(|path| is_stdout(path));
    if is_stdout_taken {
        // The report is the result, and holds all that this text says.
        let _ = io::stderr().write_all(text.as_bytes());
    } else {
        stdout::print(text);
    }
}

/// Ends a command whose work gave a status and the fields of a JSON report, or else an error.
///
/// The report is written after an error too, so that one from an earlier run is never taken for
/// this run's.
pub fn conclude(json_path: Option<&Path>, work: Result<(Status, Value)>) -> Result<Status> {
    let mut errors = Vec::new();
    let mut fail = |error: anyhow::Error| {
        let message = format!("{error:#}");
        ui::error(&message);
        errors.push(message);
        exit::status_of(&error)
    };
    let (mut status, mut report) = work.unwrap_or_else(|error| (fail(error), json!({})));
    if let Err(error) = stdout::check() {
        status = fail(error);
    }
    if let Some(path) = json_path {
        report["status"] = exit::code(status).into();
        report["errors"] = errors.into();
        write_json(path, &report)?;
    }
    Ok(status)
}

/// Returns whether a report's path stands for standard output.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Returns whether `path` is, or would be, the file of a bundle's rules.
pub fn is_bundles_rules(path: &Path) -> bool {
    let Ok(path) = path.canonicalize().or_else(|_| std::path::absolute(path)) else {
        return false;
    };
    path.ends_with(RULES) && path.parent().is_some_and(is_bundle)
}

/// Writes a file, whatever it replaces, and makes its folder if need be.
pub fn write_to_file(path: &Path, text: &str) -> Result<()> {
    write_to_file_with(path, |file| file.write_all(text.as_bytes()))
}

fn write_to_file_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let is_special = path.symlink_metadata().is_ok_and(|found| !found.is_file());
    if is_special {
        // A link, a pipe or a device is written through, since a rename would replace it.
        stdout::ignoring_closed_pipe(fill(&mut File::create(path)?))?;
    } else {
        write_atomically_with(path, |file| fill(file))?;
    }
    Ok(())
}

/// Fails if a report at `path` could destroy a bundle. In `--junit *.zip`, for one, the report's
/// name was left out, and the first bundle stands in its place.
fn refuse_bundle(path: &Path) -> Result<()> {
    ensure!(
        !path.is_dir() && !starts_as_zip(path) && !is_part_of_bundle(path),
        "it is a folder, a zip or a part of a bundle; name the report's file"
    );
    Ok(())
}

/// Returns whether `path` is one of a bundle's own files. People may keep others beside them.
fn is_part_of_bundle(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else {
        return false;
    };
    path.ancestors().any(|ancestor| {
        let mut names = [MANIFEST, RULES].iter().chain(&CONTENT_FOLDERS);
        let has_our_name = names.any(|name| ancestor.ends_with(name));
        has_our_name && ancestor.parent().is_some_and(is_bundle)
    })
}

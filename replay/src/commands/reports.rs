//! Where reports go.

use crate::ui;
use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clreplay_engine::input;
use clreplay_engine::verdict::Status;
use clreplay_format::bundle::{MANIFEST, RULES};
use clreplay_format::files::write_atomically;
use serde_json::{Value, json};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// In `--junit *.zip`, the first bundle stands where the report's name was left out.
fn spare_bundles(path: &Path) -> Result<()> {
    let mut start = [0; 4];
    let is_zip = path.is_file()
        && std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *b"PK\x03\x04";
    let is_part = |path: &Path| {
        [MANIFEST, RULES, "launches", "programs", "chunks"]
            .iter()
            .any(|name| path.ends_with(name))
            && path.parent().is_some_and(input::is_bundle)
    };
    let is_inside = path
        .canonicalize()
        .is_ok_and(|path| path.ancestors().any(is_part));
    ensure!(
        !is_zip && !is_inside && !path.is_dir(),
        "it is a folder, a zip or a part of a bundle; name the report's file"
    );
    Ok(())
}

/// Parses a report's path, so that a bad one is refused before the work.
pub fn report_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if is_stdout(&path) {
            Ok(path)
        } else {
            spare_bundles(&path).map(|()| path)
        }
    })
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Writes a report to a file, whose folder is made if need be, or to standard output for `-`.
pub fn write_report(path: &Path, text: &str) -> Result<()> {
    let text = format!("{text}\n");
    if is_stdout(path) {
        return match std::io::stdout().write_all(text.as_bytes()) {
            // A reader that leaves early has what it wants.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write the report to standard output"),
        };
    }
    // A link, a pipe or a device is written through, since a rename would replace it.
    let write = |()| match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        true => Ok(std::fs::write(path, text)?),
        false => Ok(write_atomically(path, text.as_bytes())?),
    };
    spare_bundles(path)
        .and_then(write)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Prints text for people, which makes way for a report on standard output.
pub fn print_beside<'a>(reports: impl IntoIterator<Item = &'a PathBuf>, text: &str) {
    let _ = match reports.into_iter().any(|path| is_stdout(path)) {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let mut text = String::new();
    // Such characters stand only in strings, where an escape means the same.
    for c in serde_json::to_string_pretty(value)?.chars() {
        match c != '\n' && ui::is_unsafe_char(c) {
            true => text += &format!("\\u{:04x}", u32::from(c)),
            false => text.push(c),
        }
    }
    write_report(path, &text)
}

/// Ends a command with its status and the fields of its JSON report. That is written after an error too, so that
/// none from an earlier run is taken for this one's.
pub fn conclude(path: Option<&Path>, result: Result<(Status, Value)>) -> Result<Status> {
    let (status, mut json, errors) = match result {
        Ok((status, json)) => (status, json, Vec::new()),
        Err(error) => {
            ui::error(format_args!("{error:#}"));
            (
                crate::exit::status_of(&error),
                json!({}),
                vec![format!("{error:#}")],
            )
        }
    };
    (json["status"], json["errors"]) = (crate::exit::code(status).into(), errors.into());
    path.map_or(Ok(()), |path| write_json(path, &json))
        .map(|()| status)
}

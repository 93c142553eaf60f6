//! Writes the file that `--suggest-rules` asks for, without losing what a user has written.

use crate::commands::reports::{is_bundles_rules, is_stdout, write_to_file};
use crate::{stdout, ui};
use anyhow::{Context, Result, ensure};
use clreplay_engine::internal::suggest::{Earlier, Suggestion};
use clreplay_format::names::RULES;
use std::fs;
use std::path::{Path, PathBuf};

/// How many of the differences that are not accepted get a warning. The file has them all.
const SHOWN_REFUSALS: usize = 20;

/// Returns the warnings for what the rules do not accept.
pub(super) fn warnings(suggestion: &Suggestion) -> Vec<String> {
    let refusals = &suggestion.refusals;
    let shown = refusals.iter().take(SHOWN_REFUSALS);
    let mut warnings: Vec<_> = shown
        .map(|it| format!("the suggested rules do not accept {it}"))
        .collect();
    if refusals.len() > SHOWN_REFUSALS {
        let more = refusals.len() - SHOWN_REFUSALS;
        warnings.push(format!(
            "nor do they accept {more} more, which the file lists"
        ));
    }
    warnings
}

/// Writes the rules, and says what to do with them.
pub(super) fn write(path: &Path, suggestion: &Suggestion) -> Result<()> {
    let mut destination = "standard output".into();
    if is_stdout(path) {
        stdout::write(&suggestion.text).context("cannot write the rules to standard output")?;
    } else {
        destination = ui::escape(path.display());
        keep_what_is_there(path, &suggestion.text)
            .and_then(|()| write_to_file(path, &suggestion.text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }

    let next_step = match suggestion.earlier {
        _ if is_bundles_rules(path) => "read them before you keep them".into(),
        Earlier::Included => format!("read it, and save it in the bundle as {RULES}"),
        Earlier::LeftOut => format!("read it, and add it to the end of each bundle's {RULES}"),
    };
    let rules = ui::count(suggestion.rules, "new rule");
    ui::say(format_args!("wrote {rules} to {destination}; {next_step}"));
    Ok(())
}

/// Copies the file at `path` aside, if it holds anything that `text` does not start with.
fn keep_what_is_there(path: &Path, text: &str) -> Result<()> {
    if !path.is_file() || text.starts_with(&*ui::decode(&fs::read(path)?)) {
        return Ok(());
    }
    ensure!(
        !is_bundles_rules(path),
        "it holds a bundle's rules that the suggested ones lack; name another file"
    );
    let copy = free_name_beside(path);
    fs::copy(path, &copy)?;
    ui::say(format_args!(
        "what {} held is kept as {}",
        path.display(),
        copy.display()
    ));
    Ok(())
}

/// Returns the first of `FILE.1`, `FILE.2` and so on that does not exist.
fn free_name_beside(path: &Path) -> PathBuf {
    let mut names = (1_u64..).map(|number| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{number}"));
        PathBuf::from(name)
    });
    let free = names.find(|name| name.symlink_metadata().is_err());
    free.expect("a folder has only so many files")
}

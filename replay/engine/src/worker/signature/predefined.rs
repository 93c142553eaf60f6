//! Asks a device's compiler which macros it defines of its own accord, and as what.

use super::report;
use crate::worker::device::Device;
use clreplay_format::program::{Code, Program, Source};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::preprocess::Predefined;
use std::collections::BTreeSet;
use std::path::Path;

const KERNEL: &str = "clreplay_macros";
/// The room for the answer.
const REPORT_BYTES: usize = 64 << 10;
/// What the answer ends in, unless it was cut short.
const LAST_LINE: &str = "end";

/// Returns what the compiler makes of each name at the start of a source with these options.
pub(super) fn ask<D: Device>(
    device: &D,
    options: &str,
    names: &BTreeSet<String>,
    folder: &Path,
) -> Option<Predefined> {
    let program = Program {
        options: Some(without_paths(options)),
        variables: false,
        code: Code::Source(Source::new(source(names).into_bytes().into())),
    };
    let built = device.build(&program, folder).ok()?;
    let report = report::of_kernel(device, &built, KERNEL, REPORT_BYTES)?;
    let report = String::from_utf8_lossy(&report);
    let lines = report
        .trim_end_matches('\0')
        .strip_suffix(LAST_LINE)?
        .lines();

    let mut answers: Predefined = names.iter().map(|name| (name.clone(), None)).collect();
    for line in lines {
        let (name, text) = line.strip_suffix(')')?.split_once('(')?;
        answers.insert(name.into(), Some(text.into()));
    }
    Some(answers)
}

/// Returns a kernel that writes a line `NAME(TEXT)` for each of the names that is defined.
fn source(names: &BTreeSet<String>) -> String {
    let mut lines = String::new();
    for name in names {
        // The brackets keep a text with commas to one argument.
        lines += &format!("#ifdef {name}\n\"{name}\" CLREPLAY_TEXT(({name})) \"\\n\"\n#endif\n");
    }
    format!(
        "#define CLREPLAY_QUOTE(clreplay_x) #clreplay_x
#define CLREPLAY_TEXT(clreplay_x) CLREPLAY_QUOTE(clreplay_x)
__constant char clreplay_text[] =
{lines}\"{LAST_LINE}\";
__kernel void {KERNEL}(__global char *clreplay_out) {{
    for (unsigned clreplay_i = 0; clreplay_i < {REPORT_BYTES} && clreplay_text[clreplay_i]; clreplay_i++)
        clreplay_out[clreplay_i] = clreplay_text[clreplay_i];
}}
"
    )
}

/// Returns the options without those that name a header or a folder of headers.
fn without_paths(text: &str) -> String {
    let mut kept = Vec::new();
    for option in options::split(text) {
        if !matches!(option.kind, OptionKind::File(..) | OptionKind::Folder(..)) {
            kept.push(&text[option.span]);
        }
    }
    kept.join(" ")
}

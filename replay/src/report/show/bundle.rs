//! The lines about a bundle as a whole.

use crate::ui;
use clreplay_engine::Input;
use clreplay_format::bundle::IndexEntry;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::{Capabilities, Launch, Process};
use clreplay_format::select::Numbers;
use std::collections::BTreeMap;

/// More sizes of sub-groups than this are given as a range.
const SUB_GROUP_SIZES_NAMED: usize = 8;

/// The length of the longest label, `captured on`.
const LABEL_WIDTH: usize = 11;

/// Returns the lines that name a bundle, its application, and the device of its `first` launch.
pub fn heading(input: &Input, first: Option<&Launch>) -> String {
    let manifest = &input.bundle.manifest;
    let mut lines = Vec::new();
    let mut add = |label: &str, text: &str| {
        lines.push(format!("{label:LABEL_WIDTH$}  {}", ui::escape(text)));
    };

    let launches = ui::count(manifest.count(), "launch");
    let mut facts = format!("format {}, {launches}", manifest.format);
    if manifest.hashes_only {
        facts += ", hashes only";
    }
    add("bundle", &format!("{} ({facts})", input.name.display()));
    if !manifest.command.is_empty() {
        add("command", &ui::command_line(&manifest.command));
    }
    if let Some(launch) = first {
        add("captured on", &launch.device.to_string());
        if let Some(capabilities) = &launch.capabilities {
            add("which has", &describe_capabilities(capabilities));
        }
    }
    // A lone process without a rank has nothing to add to the command.
    let has_several = manifest.processes.len() > 1;
    let processes = manifest.processes.iter();
    let worth_naming = processes.filter(|process| has_several || process.rank.is_some());
    for process in worth_naming.take(ui::MOST_LISTED) {
        add("process", &describe_process(process));
    }
    for note in &manifest.notes {
        add("note", note);
    }
    lines.join("\n")
}

fn describe_capabilities(capabilities: &Capabilities) -> String {
    let extensions = ui::count(capabilities.extensions.len(), "extension");
    let mut text = format!("{}, {extensions}", capabilities.language);
    match &capabilities.sub_group_sizes[..] {
        [] => {}
        // PoCL offers every size that a work-group can have.
        sizes @ [least, .., greatest] if sizes.len() > SUB_GROUP_SIZES_NAMED => {
            text += &format!(", sub-groups of {least} to {greatest}");
        }
        sizes => text += &format!(", sub-groups of {}", ui::join(sizes, " or ")),
    }
    text
}

fn describe_process(process: &Process) -> String {
    let mut ids = format!("pid {}", process.pid);
    if let Some(rank) = process.rank {
        ids += &format!(", rank {rank}");
    }
    let command = ui::command_line(&process.command);
    format!("{} ({ids}): {command}", process.index)
}

/// One kernel of one program in one process.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kernel<'a> {
    process: u32,
    name: &'a str,
    program: &'a str,
}

/// Returns a table with a row for each kernel, in the order of their first launches.
pub fn by_kernel(entries: &[IndexEntry]) -> String {
    let mut launches = BTreeMap::<Kernel, Numbers>::new();
    for entry in entries {
        let kernel = Kernel {
            process: entry.id.process,
            name: entry.kernel,
            program: entry.program,
        };
        launches.entry(kernel).or_default().insert(entry.id.number);
    }
    let mut launches = Vec::from_iter(launches);
    launches.sort_by_key(|(kernel, numbers)| (kernel.process, numbers.iter().next()));

    let titles = ["process", "kernel", "program", "count", "launches"];
    let mut rows = vec![titles.map(String::from).to_vec()];
    for (kernel, numbers) in launches {
        rows.push(vec![
            kernel.process.to_string(),
            ui::escape(readable(kernel.name)),
            ui::escape(kernel.program),
            numbers.count().to_string(),
            ui::brief(&numbers),
        ]);
    }
    ui::table(&rows)
}

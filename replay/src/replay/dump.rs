//! Writes a launch's memory to files.

use crate::compare::{Side, View};
use anyhow::{Context, Result};
use clreplay_format::launch::Launch;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

/// A short name that is valid on every system.
pub fn file_name(text: &str) -> String {
    text.chars().take(48).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

/// The folder for a launch's files: `42-blur`, or `p1-42-blur` outside the first process.
pub fn folder_name(launch: &Launch) -> String {
    let process = if launch.process > 0 { format!("p{}-", launch.process) } else { String::new() };
    format!("{process}{}-{}", launch.number, file_name(&launch.kernel))
}

/// Each memory argument, and each allocation with an address that no one argument holds whole.
fn views(launch: &Launch) -> Vec<(String, View)> {
    let arguments = View::of_arguments(launch);
    let is_held = |index: usize| {
        arguments.iter().any(|view| view.allocation == index && view.bytes() == launch.allocations[index].size)
    };
    let rest =
        launch.allocations.iter().enumerate().filter(|(index, it)| it.storage.address().is_some() && !is_held(*index));
    let rest: Vec<_> =
        rest.map(|(index, it)| (format!("memory{index}"), View::linear(None, index, 0..it.size))).collect();
    arguments.into_iter().filter_map(|view| Some((format!("arg{}", view.argument?), view))).chain(rest).collect()
}

pub fn write(folder: &Path, launch: &Launch, side: Side) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    for (name, view) in views(launch) {
        let path = folder.join(name).with_extension("bin");
        let unwritable = || format!("cannot write {}", path.display());
        let mut file = File::create(&path).with_context(unwritable)?;
        let mut reader = side.chunks.reader(&launch.allocations[view.allocation], &side.contents[view.allocation]);
        view.stream(&mut reader, |bytes| file.write_all(bytes).with_context(unwritable))?;
    }
    Ok(())
}

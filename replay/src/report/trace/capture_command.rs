//! The command that captures a launch which a trace has shown to be slow.

use clreplay_format::text::{command_line, join};
use clreplay_recorder::trace::{KernelTotals, Summary};
use clreplay_wire::trace::dump::file_name;
use clreplay_wire::trace::{Answer, Config, Override};
use std::path::Path;

/// Returns the command that captures a kernel's slowest launch, with the patches of this run.
pub fn capture_command(
    kernel: &KernelTotals,
    summary: &Summary,
    config: &Config,
    application: &[String],
) -> Option<String> {
    let slowest = kernel.slowest?;
    let patches = patch_flags(config);
    // Only `trace` can patch, and it can capture as well.
    let capture = if patches.is_empty() {
        "capture -o".into()
    } else {
        format!("trace {} --capture", command_line(&patches))
    };
    let bundle = format!("{}-{}", file_name(&kernel.function), slowest.number);
    let selection = if summary.numbered_processes > 1 {
        format!("-p {} -n {}", slowest.process, slowest.number)
    } else {
        format!("-n {}", slowest.number)
    };
    let application = command_line(application);
    Some(format!(
        "clreplay {capture} {bundle} {selection} -- {application}"
    ))
}

/// Returns the words of `clreplay trace` that patch an application as `config` does.
fn patch_flags(config: &Config) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(folder) = &config.inject {
        words.push("--inject".into());
        words.push(shortened(folder).display().to_string());
    }
    if let Some(options) = &config.build_options {
        words.push("--add-options".into());
        words.push(options.clone());
    }
    let switches = [
        ("--reject-binaries", config.reject_binaries),
        ("--finish-each", config.finish_each),
        ("--in-order", config.in_order),
        ("--null-local-size", config.null_local_size),
        ("--zero-buffers", config.zero_buffers),
    ];
    for (flag, is_on) in switches {
        if is_on {
            words.push(flag.into());
        }
    }
    for query in &config.overrides {
        words.push("--override".into());
        words.push(override_argument(query));
    }
    words
}

/// Names a folder from the working directory, if it lies inside that.
fn shortened(folder: &Path) -> &Path {
    let Ok(here) = std::env::current_dir() else {
        return folder;
    };
    match folder.strip_prefix(here) {
        Ok(inside) if inside != Path::new("") => inside,
        _ => folder,
    }
}

fn override_argument(query: &Override) -> String {
    match &query.answer {
        Answer::Text(text) => format!("{}={text}", query.name()),
        Answer::Numbers(numbers) => format!("{}={}", query.name(), join(numbers, ",")),
    }
}

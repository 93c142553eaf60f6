//! The flags of `clreplay trace` that patch the application as this run does.

use clreplay_format::enums;
use clreplay_wire::trace::{Answer, Config};
use std::path::Path;

pub fn flags(config: &Config) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(folder) = config.inject.as_deref().map(Path::new) {
        let near = std::env::current_dir()
            .ok()
            .and_then(|here| folder.strip_prefix(here).ok());
        let folder = near
            .filter(|it| !it.as_os_str().is_empty())
            .unwrap_or(folder);
        words.extend(["--inject".into(), folder.display().to_string()]);
    }
    words.extend(
        config
            .build_options
            .iter()
            .flat_map(|options| ["--add-options".into(), options.clone()]),
    );
    let switches = [
        ("--reject-binaries", config.reject_binaries),
        ("--finish-each", config.finish_each),
        ("--in-order", config.in_order),
        ("--null-local-size", config.null_local_size),
        ("--zero-buffers", config.zero_buffers),
    ];
    words.extend(
        switches
            .iter()
            .filter(|switch| switch.1)
            .map(|switch| switch.0.into()),
    );
    for (query, answer) in &config.overrides {
        let value = match answer {
            Answer::Text(text) => text.clone(),
            Answer::Numbers(numbers) => numbers
                .iter()
                .map(u64::to_string)
                .collect::<Vec<_>>()
                .join(","),
        };
        words.extend([
            "--override".into(),
            format!(
                "{}={value}",
                enums::name((*query).into()).unwrap_or_default()
            ),
        ]);
    }
    words
}

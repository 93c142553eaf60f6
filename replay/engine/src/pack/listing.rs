//! What a parcel would tell whoever receives it.

use super::Parcel;
use clreplay_format::bundle::RULES;
use clreplay_format::launch::Launch;
use clreplay_format::program::{Blob, Role};
use clreplay_recorder::ui;
use std::collections::BTreeSet;
use std::convert::Infallible;

const MOST: usize = 20;

pub fn describe(parcel: &Parcel) -> String {
    let Parcel {
        manifest,
        rules,
        launches,
        programs,
    } = parcel;
    let mut rows = Vec::new();
    let mut add = |label: &str, items: BTreeSet<String>| {
        let more = items
            .len()
            .checked_sub(MOST + 1)
            .map(|more| format!("and {} more", more + 1));
        let items = items.into_iter().take(MOST).chain(more).enumerate();
        rows.extend(items.map(|(at, item)| {
            vec![
                format!("  {}", if at == 0 { label } else { "" }),
                ui::escape(item),
            ]
        }));
    };
    let kernels: BTreeSet<_> = launches
        .iter()
        .map(|it| if it.id().build { "(build)" } else { &it.kernel })
        .collect();
    add(
        "launches",
        [format!(
            "{} of {}",
            launches.len(),
            ui::join_truncated(kernels, MOST)
        )]
        .into(),
    );

    let (mut code, mut paths, mut options) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (key, program) in programs {
        let (mut files, mut bytes) = (Vec::new(), 0);
        let Ok(_) = program.try_map(&mut |role, blob: &Blob| {
            bytes += blob.len() as u64;
            match role {
                Role::Source => files.push("its whole source"),
                Role::Il => files.push("SPIR-V"),
                Role::Binary => files.push("a binary"),
                Role::Header(path) => {
                    files.push("headers");
                    paths.insert(path.to_owned());
                }
            }
            Ok::<_, Infallible>(())
        });
        files.dedup();
        code.insert(format!(
            "program {key}: {} ({})",
            files.join(", "),
            ui::size(bytes)
        ));
        for part in program.parts().into_iter().chain([program]) {
            options.extend(part.options.clone().filter(|options| !options.is_empty()));
            if let clreplay_format::program::Code::Source(source) = &part.code {
                paths.extend(Some(source.working_dir.clone()).filter(|folder| !folder.is_empty()));
            }
        }
    }
    add("source", code);
    add("options", options);

    let chunks: BTreeSet<_> = launches.iter().flat_map(Launch::chunks).collect();
    let data = match manifest.hashes_only {
        true => "argument values, and hashes of memory".into(),
        false => format!(
            "argument values, and {} of memory from before and after the launches",
            ui::size(chunks.iter().map(|chunk| chunk.1 as u64).sum())
        ),
    };
    add("data", [data].into());
    let or_none = |items: BTreeSet<String>| {
        if items.is_empty() {
            ["none".into()].into()
        } else {
            items
        }
    };
    add("paths", or_none(paths));
    let commands = manifest
        .processes
        .iter()
        .map(|process| &process.command)
        .chain([&manifest.command]);
    add(
        "command line",
        or_none(
            commands
                .filter(|it| !it.is_empty())
                .map(|it| ui::command_line(it))
                .collect(),
        ),
    );
    add(
        "device",
        launches
            .iter()
            .map(|launch| launch.device.to_string())
            .collect(),
    );
    add("notes", manifest.notes.iter().cloned().collect());
    add("rules", rules.iter().map(|_| RULES.into()).collect());
    ui::table(&rows)
}

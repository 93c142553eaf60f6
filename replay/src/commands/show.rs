//! `clreplay show`

use super::flags::{DumpFormats, Select, Types};
use super::list::{MANY, brief};
use super::reports::write_json;
use crate::report::label;
use crate::ui;
use anyhow::Result;
use clreplay_engine::compare::Side;
use clreplay_engine::input::Input;
use clreplay_engine::memory::Chunks;
use clreplay_engine::old::{dump, reference};
use clreplay_engine::rules::{Rule, Rules};
use clreplay_engine::verdict::Status;
use clreplay_format::bundle::Entry;
use clreplay_format::element::format_name;
use clreplay_format::launch::{Launch, Value, sizes};
use clreplay_format::memory::{CHUNK, Storage};
use clreplay_format::program::{Code, Program};
use clreplay_format::select::Numbers;
use clreplay_format::signature::{self, Parameter};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// Describe every launch, however many there are
    #[arg(long)]
    all: bool,
    /// Write the selected launches as JSON instead; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the recorded inputs and outputs of the selected launches under DIR, as raw bytes
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    formats: DumpFormats,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let input = crate::open::open(&args.bundle)?;
    let (manifest, entries) = (&input.bundle.manifest, args.select.of(&input)?);
    if let Some(folder) = &args.dump {
        write_recorded(
            &input,
            &entries,
            folder,
            args.formats.into_formats(),
            &args.types.stated,
        )?;
    }
    if let Some(path) = &args.json {
        let launches = entries
            .iter()
            .map(|entry| input.bundle.launch(entry.id))
            .collect::<Result<Vec<_>, _>>()?;
        let json = serde_json::json!({"format": manifest.format, "command": manifest.command, "processes": manifest.processes, "notes": manifest.notes, "launches": launches});
        return write_json(path, &json).map(|()| Status::Passed);
    }
    let hashes = if manifest.hashes_only {
        ", hashes only"
    } else {
        ""
    };
    let mut head = vec![(
        "bundle",
        format!(
            "{} (format {}, {}{hashes})",
            input.name.display(),
            manifest.format,
            ui::count(manifest.count(), "launch")
        ),
    )];
    head.extend(
        (!manifest.command.is_empty()).then(|| ("command", ui::command_line(&manifest.command))),
    );
    head.extend(
        input
            .bundle
            .launch(entries[0].id)
            .ok()
            .map(|launch| ("captured on", launch.device.to_string())),
    );
    for process in manifest
        .processes
        .iter()
        .filter(|it| manifest.processes.len() > 1 || it.rank.is_some())
        .take(MANY)
    {
        let rank = process
            .rank
            .map(|rank| format!(", rank {rank}"))
            .unwrap_or_default();
        head.push((
            "process",
            format!(
                "{} (pid {}{rank}): {}",
                process.index,
                process.pid,
                ui::command_line(&process.command)
            ),
        ));
    }
    head.extend(manifest.notes.iter().map(|note| ("note", note.clone())));
    head.iter()
        .for_each(|(name, text)| ui::out(format_args!("{name:11}  {}", ui::escape(text))));
    if entries.len() > MANY && !args.all {
        ui::out(format_args!(
            "\n{}\n\nFor arguments and work sizes, select launches (-n, -k) or pass --all.",
            by_kernel(&entries)
        ));
        return Ok(Status::Passed);
    }
    let show = |entry: &Entry| match describe(&input, entry) {
        Ok(text) => (ui::out(format_args!("\n{text}")), Status::Passed).1,
        Err(error) => (ui::error(format_args!("{error:#}")), Status::BadInput).1,
    };
    Ok(Status::worst(entries.iter().map(show)))
}

fn write_recorded(
    input: &Input,
    entries: &[Entry],
    folder: &Path,
    formats: dump::Formats,
    types: &[Rule],
) -> Result<()> {
    anyhow::ensure!(
        !input.bundle.manifest.hashes_only,
        "{} holds hashes only, and no memory to dump",
        input.name.display()
    );
    let (rules, chunks) = (
        Rules::of(input)?.with_flags(types, Default::default()),
        Chunks {
            bundle: &input.bundle,
            scratch: None,
        },
    );
    for entry in entries.iter().filter(|entry| !entry.id.build) {
        let launch = input.bundle.launch(entry.id)?;
        let signature = signature::without_device(&launch, &input.bundle.program(&launch.program)?);
        let (checks, folder) = (
            rules.checks(&launch, &launch.device, &signature),
            folder.join(dump::folder_name(&launch)),
        );
        let before = launch
            .allocations
            .iter()
            .map(|allocation| allocation.before.clone())
            .collect();
        for (name, contents) in [("inputs", Some(before)), ("outputs", reference(&launch))] {
            match &contents {
                Some(contents) => dump::write(
                    &folder.join(name),
                    &launch,
                    Side { chunks, contents },
                    formats,
                    &checks,
                )?,
                None => ui::say(format_args!("{} has no recorded outputs", entry.id)),
            }
        }
    }
    Ok(())
}

fn by_kernel(entries: &[Entry]) -> String {
    let mut groups = BTreeMap::<_, Numbers>::new();
    entries.iter().for_each(|it| {
        groups
            .entry((it.id.process, it.kernel, it.program))
            .or_default()
            .insert(it.id.number)
    });
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|((process, ..), numbers)| (*process, numbers.iter().next()));
    let mut rows = vec![
        ["process", "kernel", "program", "count", "launches"]
            .map(String::from)
            .to_vec(),
    ];
    for ((process, kernel, program), numbers) in groups {
        rows.push(vec![
            process.to_string(),
            ui::escape(kernel),
            ui::escape(program),
            numbers.count().to_string(),
            brief(&numbers),
        ]);
    }
    ui::table(&rows)
}

fn describe(input: &Input, entry: &Entry) -> Result<String> {
    let launch = input.bundle.launch(entry.id)?;
    let program = input.bundle.program(&launch.program)?;
    let title = match entry.id.build {
        true => format!("{}, which failed", entry.id),
        false => format!(
            "{}  {}  {}",
            label(launch.process, launch.number),
            launch.kernel,
            launch.work
        ),
    };
    let mut lines = vec![
        console::style(ui::escape(title)).bold().to_string(),
        ui::escape(format!(
            "  programs/{}: {}",
            launch.program,
            recipe(&program)
        )),
    ];
    let signature = signature::without_device(&launch, &program);
    let row = |(index, parameter): (usize, &Parameter)| {
        [
            &format!("  {index}"),
            &parameter.name,
            &parameter.type_name,
            &value(&launch, index, parameter),
        ]
        .map(ui::escape)
        .to_vec()
    };
    lines.extend(
        (!signature.is_empty())
            .then(|| ui::table(&signature.iter().enumerate().map(row).collect::<Vec<_>>())),
    );
    let is_argument = |index: &usize| {
        launch.arguments.iter().any(|it| {
            it.value
                .view(&launch.allocations)
                .is_some_and(|view| view.0 == *index)
        })
    };
    let reached: Vec<_> = (0..launch.allocations.len())
        .filter(|index| !is_argument(index))
        .collect();
    if !reached.is_empty() {
        let each = reached.iter().map(|&index| {
            format!(
                "memory{index} ({})",
                ui::size(launch.allocations[index].size)
            )
        });
        lines.push(format!(
            "  reached through pointers: {}",
            ui::join_truncated(each, 8)
        ));
    }
    lines.extend(
        launch
            .gaps
            .iter()
            .map(|gap| ui::escape(format!("  gap: {gap}"))),
    );
    lines.extend(
        launch
            .doubts
            .iter()
            .map(|doubt| ui::escape(format!("  doubt: {doubt}"))),
    );
    if !launch.finished && launch.gaps.is_empty() && !entry.id.build {
        lines.push("  no outputs were recorded: the kernel was not seen to end".into());
    }
    Ok(lines.join("\n"))
}

fn recipe(program: &Program) -> String {
    let code = match &program.code {
        Code::Source(source) => match source.headers.len() + source.embedded.len() {
            0 => "source".into(),
            headers => format!("source and {}", ui::count(headers, "header")),
        },
        Code::Il { constants, .. } => format!(
            "SPIR-V with {}",
            ui::count(constants.len(), "specialization constant")
        ),
        Code::Binary { .. } => "a binary, tied to the driver that it was captured on".into(),
        Code::BuiltIn { kernels } => format!("the built-in kernels {kernels}"),
        Code::Linked { inputs } => {
            format!(
                "linked from [{}]",
                inputs.iter().map(recipe).collect::<Vec<_>>().join("; ")
            )
        }
    };
    match program.options.as_deref().map(str::trim) {
        None | Some("") => code,
        Some(options) => format!("{code}, options `{options}`"),
    }
}

fn value(launch: &Launch, index: usize, parameter: &Parameter) -> String {
    let value = &launch.arguments[index].value;
    let text = match value {
        Value::Bytes { bytes } => match parameter
            .element
            .filter(|element| element.size() == bytes.len())
        {
            Some(element) => element.show(bytes),
            None => format!(
                "{}: {}",
                ui::count(bytes.len(), "byte"),
                ui::join_truncated(
                    bytes.chunks(4).map(|word| word
                        .iter()
                        .map(|byte| format!("{byte:02x}"))
                        .collect::<String>()),
                    8
                )
            ),
        },
        Value::Local { size } => format!("{} of local memory", ui::size(*size)),
        Value::Null if parameter.space == signature::Space::Local => "8 B of local memory".into(),
        Value::Null => "NULL".into(),
        Value::Buffer { size, .. } => format!("buffer of {}", ui::size(*size)),
        Value::Pointer { allocation, .. } => format!(
            "pointer into {}",
            ui::size(launch.allocations[*allocation].size)
        ),
        Value::Image { shape, .. } => {
            format!(
                "image of {} ({})",
                sizes(&shape.region).trim_end_matches("x1"),
                format_name(shape)
            )
        }
        Value::Sampler {
            normalized,
            addressing,
            filter,
        } => {
            let name = |names: &[&str], place: u32| {
                names
                    .get(place as usize)
                    .copied()
                    .unwrap_or("unknown")
                    .to_owned()
            };
            let addressing = name(
                &[
                    "no addressing",
                    "clamp to edge",
                    "clamp",
                    "repeat",
                    "mirrored repeat",
                ],
                addressing.wrapping_sub(opencl_sys::CL_ADDRESS_NONE),
            );
            let filter = name(
                &["nearest", "linear"],
                filter.wrapping_sub(opencl_sys::CL_FILTER_NEAREST),
            );
            format!(
                "sampler ({}normalized, {addressing}, {filter})",
                if *normalized { "" } else { "not " }
            )
        }
        Value::Missing => "not recorded".into(),
    };
    let Some((index, bytes)) = value.view(&launch.allocations) else {
        return text;
    };
    let allocation = &launch.allocations[index];
    let sharers = launch.arguments.iter().filter(|other| {
        other
            .value
            .view(&launch.allocations)
            .is_some_and(|view| view.0 == index)
    });
    let offset = if let Value::Pointer { offset, .. } = value {
        *offset
    } else {
        bytes.start
    };
    let is_shared = sharers.count() > 1 || matches!(allocation.storage, Storage::Addressed { .. });
    let place = if is_shared {
        format!(", at memory{index}+{offset}")
    } else {
        String::new()
    };
    let chunks = bytes.start as usize / CHUNK..(bytes.end as usize).div_ceil(CHUNK);
    let changed = allocation
        .after
        .as_ref()
        .is_some_and(|after| after[chunks.clone()] != allocation.before[chunks]);
    format!("{text}{place}{}", if changed { ", changed" } else { "" })
}

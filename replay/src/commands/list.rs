//! `clreplay list`

use super::capture::unless_failed;
use super::flags::Select;
use super::reports::write_json;
use crate::exit::{NOT_JUDGED, PASSED};
use crate::ui;
use anyhow::Result;
use clreplay_format::select::Numbers;
use clreplay_recorder::launcher::{self, Application, CannotStart};
use clreplay_recorder::seal::Sealer;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Listed;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// More launches than this are grouped by kernel.
pub const MANY: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// Show every launch, however many there are
    #[arg(long)]
    all: bool,
    /// Also write the launches to FILE; - is standard output, after the application's own
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    application: Application,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<u8> {
    let folder = tempfile::tempdir()?;
    let settings = Settings {
        output: folder.path().into(),
        selection: args.select.into_selection(),
        list: true,
        ..Settings::default()
    };
    let sealer = Sealer::create(&settings, args.application.words())?;
    let running = match args.application.start(&settings.to_environment())? {
        Ok(running) => running,
        Err(CannotStart(status)) => return Ok(status),
    };
    let (status, summary) = launcher::supervise(running, sealer, false);
    let summary = summary?;
    let launches: Vec<_> = summary.listed.values().collect();
    if let Some(path) = &args.json {
        let one = |it: &&Listed| json!({"process": it.process, "number": it.number, "kernel": it.kernel, "work": it.work, "bytes": it.bytes});
        write_json(
            path,
            &json!({"launches": launches.iter().map(one).collect::<Vec<_>>()}),
        )?;
    }
    let omissions = summary.omissions();
    omissions.iter().for_each(ui::error);
    let Some(first) = launches.first() else {
        ui::error(summary.why_nothing());
        return Ok(unless_failed(status, NOT_JUDGED));
    };
    let mut rows = if launches.len() > MANY && !args.all {
        grouped(&launches)
    } else {
        each(&launches)
    };
    let one_process = summary.launches.len() == 1;
    if one_process {
        rows.iter_mut().for_each(|row| drop(row.remove(0)));
    }
    if args.json.as_deref() != Some("-".as_ref()) {
        ui::out(ui::table(&rows));
    }
    let process = if one_process {
        String::new()
    } else {
        format!(" -p {}", first.process)
    };
    let command = ui::command_line(&args.application.words());
    ui::say(format_args!(
        "{}; capture one with: clreplay capture -o BUNDLE{process} -n {} -- {command}",
        ui::count(launches.len(), "launch"),
        first.number
    ));
    Ok(unless_failed(
        status,
        if omissions.is_empty() {
            PASSED
        } else {
            NOT_JUDGED
        },
    ))
}

fn each(launches: &[&Listed]) -> Vec<Vec<String>> {
    let row = |it: &&Listed| {
        vec![
            it.process.to_string(),
            it.number.to_string(),
            ui::escape(&it.kernel),
            it.work.to_string(),
            ui::size(it.bytes),
        ]
    };
    let header = ["process", "launch", "kernel", "work", "memory"]
        .map(String::from)
        .to_vec();
    [header]
        .into_iter()
        .chain(launches.iter().map(row))
        .collect()
}

/// A set of launch numbers, cut short to fit a table.
pub fn brief(numbers: &Numbers) -> String {
    let text = numbers.to_string();
    let ranges: Vec<_> = text.split(',').collect();
    if ranges.len() <= 4 {
        text.clone()
    } else {
        format!("{},...,{}", ranges[..3].join(","), ranges[ranges.len() - 1])
    }
}

fn grouped(launches: &[&Listed]) -> Vec<Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<&Listed>>::new();
    launches.iter().for_each(|it| {
        groups
            .entry((it.process, &it.kernel, &it.program))
            .or_default()
            .push(it)
    });
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].process, group[0].number));
    let row = |group: &Vec<&Listed>| {
        let (first, works) = (
            group[0],
            group
                .iter()
                .map(|it| it.work.to_string())
                .collect::<BTreeSet<_>>(),
        );
        vec![
            first.process.to_string(),
            ui::escape(&first.kernel),
            group.len().to_string(),
            brief(&group.iter().map(|it| it.number).collect()),
            if works.len() == 1 {
                first.work.to_string()
            } else {
                format!("{} sizes", works.len())
            },
            ui::size(group.iter().map(|it| it.bytes).max().unwrap_or(0)),
        ]
    };
    let header = [
        "process",
        "kernel",
        "count",
        "launches",
        "work",
        "most memory",
    ]
    .map(String::from)
    .to_vec();
    [header].into_iter().chain(groups.iter().map(row)).collect()
}

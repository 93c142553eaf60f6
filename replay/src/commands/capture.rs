//! `clreplay capture`

use super::flags::Select;
use crate::exit::{NOT_JUDGED, PASSED};
use crate::ui;
use anyhow::{Context, Result, ensure};
use clreplay_format::select::Selection;
use clreplay_recorder::launcher;
use clreplay_recorder::launcher::{Application, CannotStart};
use clreplay_recorder::os;
use clreplay_recorder::seal::control::Spool;
use clreplay_recorder::seal::{Sealer, Summary};
use clreplay_wire::settings::{ByteSize, Settings};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The most that may wait for sealing, where the disk has four times as much free.
const SPOOL_SIZE: u64 = 4 << 30;

#[derive(clap::Args)]
pub struct Args {
    /// The bundle to make
    #[arg(short, long, value_name = "BUNDLE")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    application: Application,
    #[command(flatten)]
    select: Select,
}

#[derive(Default, clap::Args)]
pub struct Options {
    /// Replace the bundle if it exists
    #[arg(short, long)]
    force: bool,
    /// Save nothing until `clreplay trigger` asks
    #[arg(long, conflicts_with_all = ["numbers", "unique", "skip", "count"])]
    on_demand: bool,
    /// Keep only the last N selected launches of each process
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    last: Option<u64>,
    /// End the application once the selection is saved
    #[arg(long, conflicts_with = "last")]
    stop: bool,
    /// Stop saving when the bundle reaches this size, such as 500M
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// Make the application wait when this much is yet to be sealed [default: 4G, or a quarter of the free disk]
    #[arg(long, value_name = "SIZE")]
    spool_size: Option<ByteSize>,
    /// Record only hashes of memory, for `clreplay diff`
    #[arg(long)]
    hashes_only: bool,
    /// Refuse the application's cached program binaries, so that it builds from source
    #[arg(long)]
    reject_binaries: bool,
    /// Save every build that fails, even if launches are saved too
    #[arg(long)]
    failed_builds: bool,
}

impl Options {
    pub fn replacing(force: bool) -> Options {
        Options {
            force,
            ..Options::default()
        }
    }
}

/// The bundle's folder, which is put back as it was unless something is saved.
struct Destination {
    path: PathBuf,
    existed: bool,
    /// The bundle that `--force` replaces, until its successor is whole.
    previous: Option<PathBuf>,
}

impl Destination {
    fn claim(name: &Path, force: bool) -> Result<Destination> {
        ensure!(
            name.extension().is_none_or(|it| it != "zip"),
            "capture makes a folder; `clreplay pack` makes a zip of it"
        );
        let path = name.canonicalize().or_else(|_| std::path::absolute(name))?;
        let is_empty = path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        if is_empty || !path.exists() {
            return Ok(Destination {
                path,
                existed: is_empty,
                previous: None,
            });
        }
        let is_bundle = path.is_dir()
            && (Spool::exists(&path) || clreplay_format::bundle::Bundle::open(&path).is_ok());
        ensure!(
            is_bundle,
            "{} exists and is not a bundle; choose another name",
            name.display()
        );
        ensure!(
            force,
            "{} exists already; choose another name, or replace it with --force",
            name.display()
        );
        ensure!(
            !Spool::open(&path).is_ok_and(|spool| spool.has_sealer()),
            "another capture is writing to {}",
            name.display()
        );
        let previous = path.join(format!("replaced-{}", std::process::id()));
        fs::create_dir(&previous)
            .and_then(|()| move_recorded(&path, &previous))
            .with_context(|| format!("cannot replace {}", name.display()))?;
        Ok(Destination {
            path,
            existed: true,
            previous: Some(previous),
        })
    }

    fn keep(self) {
        self.previous
            .into_iter()
            .for_each(|previous| drop(fs::remove_dir_all(previous)));
    }

    fn undo(self) {
        for path in RECORDED.map(|name| self.path.join(name)) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        if let Some(previous) = self.previous {
            let _ = move_recorded(&previous, &self.path).and_then(|()| fs::remove_dir(previous));
        } else if !self.existed {
            let _ = fs::remove_dir(self.path);
        }
    }
}

/// What a capture writes. Anything else in the folder, such as the rules or the application's output, is not ours.
const RECORDED: [&str; 7] = [
    "bundle.json",
    ".gitattributes",
    "launches",
    "programs",
    "chunks",
    "spool",
    "pending",
];

fn move_recorded(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut present = RECORDED
        .iter()
        .filter(|name| from.join(name).symlink_metadata().is_ok());
    present.try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

pub fn run(args: Args) -> Result<u8> {
    let Args {
        output,
        options,
        application,
        select,
    } = args;
    record(output, options, &application, select.into_selection(), &[])
}

/// Captures the application, which also gets the variables `more`.
pub fn record(
    output: PathBuf,
    options: Options,
    application: &Application,
    selection: Selection,
    more: &[(&'static str, OsString)],
) -> Result<u8> {
    let ends = options.on_demand
        || selection.count.is_some()
        || selection
            .numbers
            .as_ref()
            .is_some_and(|it| it.last() != Some(u64::MAX));
    ensure!(
        !options.stop || ends,
        "--stop needs a selection that ends: --count, --on-demand, or --launch with a last number"
    );
    let destination = Destination::claim(&output, options.force)?;
    let free = destination
        .path
        .ancestors()
        .find_map(os::free_space)
        .unwrap_or(u64::MAX);
    let spool_size = options
        .spool_size
        .map_or(SPOOL_SIZE.min(free / 4), |ByteSize(bytes)| bytes);
    let max_size = options.max_size.map(|ByteSize(bytes)| bytes);
    let settings = Settings {
        output: destination.path.clone(),
        selection,
        list: false,
        on_demand: options.on_demand,
        last: options.last,
        max_size,
        spool_size: options
            .last
            .is_none()
            .then(|| spool_size.min(max_size.unwrap_or(u64::MAX))),
        hashes_only: options.hashes_only,
        reject_binaries: options.reject_binaries,
        failed_builds: options.failed_builds,
    };
    let started = Sealer::create(&settings, application.words()).and_then(|sealer| {
        Ok((
            sealer,
            application.start(&[&settings.to_environment(), more].concat())?,
        ))
    });
    let (sealer, running) = match started {
        Ok((sealer, Ok(running))) => (sealer, running),
        Ok((_, Err(CannotStart(status)))) => return Ok((destination.undo(), status).1),
        Err(error) => {
            destination.undo();
            ui::error(format_args!(
                "{error:#}; the application runs without capture"
            ));
            return Ok(unless_failed(application.run_alone(), NOT_JUDGED));
        }
    };
    if options.on_demand {
        ui::say(format_args!(
            "waiting; save launches with: clreplay trigger {}",
            ui::quoted_path(&output)
        ));
    }
    let (status, summary) = launcher::supervise(running, sealer, options.stop);
    let whole = match summary {
        Ok(summary) if summary.saved.is_empty() => {
            destination.undo();
            let omissions = summary.omissions();
            let cause = match options.on_demand && !summary.kernels.is_empty() {
                _ if !omissions.is_empty() => omissions.join("; "),
                true => "no trigger matched a launch".into(),
                false => summary.why_nothing(),
            };
            ui::error(format_args!("nothing was saved: {cause}"));
            false
        }
        Ok(summary) => {
            destination.keep();
            report(&summary, &output)
        }
        Err(error) => {
            ui::error(format_args!(
                "{error:#}; `clreplay verify {}` finishes the bundle",
                ui::quoted_path(&output)
            ));
            false
        }
    };
    Ok(unless_failed(
        status,
        if whole { PASSED } else { NOT_JUDGED },
    ))
}

/// The application's own failure outranks ours.
pub fn unless_failed(application: u8, ours: u8) -> u8 {
    if application == 0 { ours } else { application }
}

/// Says what was saved, and returns whether that is all that was selected.
fn report(summary: &Summary, output: &Path) -> bool {
    let omissions = summary.omissions();
    for (text, launches) in summary.remarks.iter().chain(&summary.unjudged).take(20) {
        ui::say(format_args!("{}: {text}", ui::join_truncated(launches, 3)));
    }
    omissions.iter().for_each(ui::error);
    let files = walkdir::WalkDir::new(output)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let size = files
        .filter_map(|file| file.metadata().ok())
        .map(|file| file.len())
        .sum();
    let builds = summary.saved.iter().filter(|id| id.build).count();
    let counts = [
        (summary.saved.len() - builds, "launch"),
        (builds, "failed build"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|&(count, noun)| ui::count(count, noun))
        .collect();
    let processes = summary
        .saved
        .chunk_by(|a, b| a.process == b.process)
        .count();
    let of = if processes > 1 {
        format!(" of {processes} processes")
    } else {
        String::new()
    };
    ui::say(format_args!(
        "saved {}{of} in {} ({})",
        counts.join(" and "),
        output.display(),
        ui::size(size)
    ));
    // A bare name could be taken for a command or a flag.
    let is_plain = output
        .to_str()
        .is_some_and(|name| !name.starts_with('-') && !super::is_command(name.as_ref()));
    let name = ui::quoted_path(&if is_plain {
        output.into()
    } else {
        Path::new(".").join(output)
    });
    match summary.hashes_only {
        true => ui::say(format_args!("compare it with: clreplay diff {name} OTHER")),
        false => ui::say(format_args!("replay it with: clreplay {name}")),
    }
    omissions.is_empty() && summary.unjudged.is_empty()
}

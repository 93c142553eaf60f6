//! Writes captures as a bundle, one launch for each.

use super::error::{Damage, Error, Result};
use super::folder::{self, ENQUEUE_NUMBER, Folder, KERNEL_NAME, WORK_SIZES};
use super::note::Note;
use super::{arguments, image_kinds, program};
use clreplay_format::bundle::{Manifest, Writer};
use clreplay_format::launch::{Device, Launch, Process, Work};
use clreplay_format::validate;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// Makes a bundle of these captures in the empty folder `root`. Each launch has its enqueue number
/// as its number.
pub fn convert(captures: &[PathBuf], root: &Path) -> Result<()> {
    let mut writer = Writer::create(root, Manifest::default())?;
    let mut notes = Vec::new();
    let mut launches = Vec::new();
    for path in captures {
        let launch = read_launch(&Folder::new(path)?, &writer, &mut notes)?;
        validate::check(&launch).map_err(|cause| Error::Damaged {
            path: path.clone(),
            damage: Damage::InvalidLaunch(cause),
        })?;
        launches.push(launch);
    }

    assign_processes(&mut launches);
    launches.sort_by_key(Launch::id);
    count_occurrences(&mut launches);
    for launch in &launches {
        writer.add_launch(launch)?;
    }

    writer.manifest.processes = processes_of(&launches);
    writer.manifest.notes = manifest_notes(&notes);
    Ok(writer.publish()?)
}

/// Reads one capture. Its program and memory go straight into the bundle.
fn read_launch(folder: &Folder, writer: &Writer, notes: &mut Vec<Note>) -> Result<Launch> {
    let mut launch = Launch {
        kernel: folder.required_text(KERNEL_NAME)?,
        number: folder.number(ENQUEUE_NUMBER)?.unwrap_or(0),
        device: Device {
            name: "a device that was not recorded".into(),
            address_bits: 64,
            ..Device::default()
        },
        work: read_work(folder)?,
        ..Launch::default()
    };
    let program = program::read(folder, &mut launch, notes)?;
    launch.program = writer.add_program(&program)?.key;
    arguments::read(folder, writer, &mut launch, notes)?;
    image_kinds::correct(&mut launch, &program);
    Ok(launch)
}

/// Reads the work sizes, which are three lines: the global size, the local size and the offset.
fn read_work(folder: &Folder) -> Result<Work> {
    let text = folder.required_text(WORK_SIZES)?;
    let rows: Vec<Vec<u64>> = folder::lines(&text)
        .map(|line| folder.parse_numbers(WORK_SIZES, line))
        .collect::<Result<_>>()?;
    match &rows[..] {
        [global, local, offset] if local.len() == global.len() && offset.len() == global.len() => {
            Ok(Work {
                global: global.clone(),
                local: unless_null(local),
                offset: unless_null(offset),
            })
        }
        _ => Err(folder.damaged(WORK_SIZES, Damage::NotWorkSizes)),
    }
}

/// Returns the sizes, unless they are all zeros, which is how the Intercept Layer writes NULL.
fn unless_null(sizes: &[u64]) -> Option<Vec<u64>> {
    sizes.iter().any(|&size| size > 0).then(|| sizes.to_vec())
}

/// Puts launches that have one number into different processes. Such launches come from several
/// runs that shared a dump folder.
fn assign_processes(launches: &mut [Launch]) {
    let mut uses_of_number = HashMap::new();
    for launch in launches {
        let uses = uses_of_number.entry(launch.number).or_insert(0);
        launch.process = *uses;
        *uses += 1;
    }
}

/// Tells each launch how many launches of its kernel came before it in its process. They must be
/// in order.
fn count_occurrences(launches: &mut [Launch]) {
    let mut launches_of_kernel = HashMap::new();
    for launch in launches {
        let earlier = launches_of_kernel
            .entry((launch.process, launch.kernel.clone()))
            .or_insert(0);
        launch.occurrence = *earlier;
        *earlier += 1;
    }
}

/// Returns the processes that the launches belong to, of which nothing is known but their indices.
fn processes_of(launches: &[Launch]) -> Vec<Process> {
    let last = launches
        .iter()
        .map(|launch| launch.process)
        .max()
        .unwrap_or(0);
    let process = |index| Process {
        index,
        ..Process::default()
    };
    (0..=last).map(process).collect()
}

/// Words the notes: where the bundle comes from, and then each of the others once.
fn manifest_notes(notes: &[Note]) -> Vec<String> {
    let distinct: BTreeSet<String> = notes.iter().map(Note::to_string).collect();
    let mut sentences = vec![Note::Origin.to_string()];
    sentences.extend(distinct);
    sentences
}

//! Turns the Intercept Layer's `Replay/Enqueue_*` folders into a bundle. The script in them is never looked at.

use super::arguments;
use super::folder::Folder;
use anyhow::{Result, anyhow, ensure};
use clreplay_format::bundle::{Manifest, Writer};
use clreplay_format::launch::{Device, Launch, Process, Work};
use clreplay_format::limits::PROGRAM_BYTES;
use clreplay_format::program::{Code, Program, Source};
use clreplay_source::tokens;
use clreplay_wire::trace::dump::{edited_options, edited_text};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const KERNEL_NAME: &str = "kernelName.txt";
const WORK_SIZES: &str = "worksizes.txt";
const ENQUEUE_NUMBER: &str = "enqueueNumber.txt";
/// Where headers that were put beside `kernel.cl` seem to lie.
const WORKING_DIR: &str = "/capture";
const HEADER_BYTES: u64 = 16 << 20;

/// One that has lost its files, or is no longer a folder, must be reported and not passed over.
fn is_capture(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let rest = name.strip_prefix("Enqueue_");
    // Dumps of memory, and archives of captures, are files with such a name and an ending.
    let is_numbered = rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        && !(name.contains('.') && path.is_file());
    let holds = |name: &str| path.join(name).symlink_metadata().is_ok();
    is_numbered
        || [KERNEL_NAME, WORK_SIZES, ENQUEUE_NUMBER]
            .into_iter()
            .any(holds)
        || rest.is_some() && ["kernel.cl", "Pre", "Post"].into_iter().any(holds)
}

/// The folder itself if it is a capture, or else the captures directly in it.
pub fn captures_in(folder: &Path) -> Vec<PathBuf> {
    if is_capture(folder) {
        // With a closing slash, a link that the user has named is followed.
        return vec![folder.join("")];
    }
    let inside = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut captures: Vec<_> = inside.filter(|path| is_capture(path)).collect();
    captures.sort();
    captures
}

/// Makes a bundle in `root`. Each launch is numbered by its enqueue number.
pub fn convert(captures: &[PathBuf], root: &Path) -> Result<()> {
    let mut writer = Writer::create(root, Manifest::default())?;
    let (mut notes, mut taken) = (BTreeSet::new(), BTreeMap::<u64, u32>::new());
    let mut launches = Vec::new();
    for path in captures {
        let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        ensure!(
            is_folder,
            "{}: damaged: it is a link or a file, and a capture is a folder",
            path.display()
        );
        let mut launch = launch(&Folder(path.clone()), &writer, &mut notes)?;
        // Runs that shared a dump directory may each have used a number.
        launch.process = *taken
            .entry(launch.number)
            .and_modify(|process| *process += 1)
            .or_default();
        clreplay_format::validate::check(&launch)
            .map_err(|cause| anyhow!("{}: damaged: {cause}", path.display()))?;
        launches.push(launch);
    }
    launches.sort_by_key(Launch::id);
    let mut occurrences = BTreeMap::<_, u64>::new();
    for mut launch in launches {
        launch.occurrence = *occurrences
            .entry((launch.process, launch.kernel.clone()))
            .and_modify(|it| *it += 1)
            .or_default();
        writer.launch(&launch)?;
    }
    let processes = 0..=taken.into_values().max().unwrap_or(0);
    writer.manifest.processes = processes
        .map(|index| Process {
            index,
            ..Process::default()
        })
        .collect();
    let origin = "made by the Intercept Layer, which does not record sub-buffers that overlap, or memory that is reached \
                  only through pointers";
    writer.manifest.notes = [origin.into()].into_iter().chain(notes).collect();
    Ok(writer.publish()?)
}

fn launch(folder: &Folder, writer: &Writer, notes: &mut BTreeSet<String>) -> Result<Launch> {
    let mut launch = Launch {
        kernel: folder.required(KERNEL_NAME)?,
        number: folder.number(ENQUEUE_NUMBER)?.unwrap_or(0),
        device: Device {
            name: "a device that was not recorded".into(),
            address_bits: 64,
            ..Device::default()
        },
        work: work(folder)?,
        ..Launch::default()
    };
    let program = program(folder, &mut launch, notes)?;
    launch.program = writer.program(&program)?.0;
    arguments::read(folder, writer, &mut launch, notes)?;
    Ok(launch)
}

/// Three lines: the global size, the local size and the offset. Zeros stand for NULL.
fn work(folder: &Folder) -> Result<Work> {
    let lines = folder.required(WORK_SIZES)?;
    let widths: Vec<_> = lines
        .split(['\r', '\n'])
        .map(|line| line.split_whitespace().count())
        .filter(|&width| width > 0)
        .collect();
    let (numbers, dimensions) = (
        folder.numbers(WORK_SIZES)?.unwrap_or_default(),
        widths.first().copied().unwrap_or(0),
    );
    if widths != [dimensions; 3] || numbers.len() != 3 * dimensions {
        return Err(folder.damaged(
            WORK_SIZES,
            "it should hold three lines with as many numbers in each",
        ));
    }
    let line = |index: usize| numbers[index * dimensions..][..dimensions].to_vec();
    let unless_null = |sizes: Vec<u64>| sizes.iter().any(|&size| size > 0).then_some(sizes);
    Ok(Work {
        global: line(0),
        local: unless_null(line(1)),
        offset: unless_null(line(2)),
    })
}

/// The source if there is any, then the IL, then a binary. Drivers give a lone NUL as the source of the last two.
fn program(folder: &Folder, launch: &mut Launch, notes: &mut BTreeSet<String>) -> Result<Program> {
    let options = folder
        .text("buildOptions.txt")?
        .map(|text| edited_options(text.as_bytes()))
        .unwrap_or_default();
    let options = String::from_utf8_lossy(&options).into_owned();
    let file = |name| {
        Ok::<_, anyhow::Error>(
            folder
                .bytes(name, PROGRAM_BYTES / 2)?
                .filter(|bytes| bytes.len() > 1),
        )
    };
    let mut text = file("kernel.cl")?
        .map(|bytes| edited_text(&bytes))
        .unwrap_or_default();
    // An editor leaves the terminator where it was, and may add text after it.
    text.retain(|&byte| byte != 0);
    let code = if !text.trim_ascii().is_empty() {
        Code::Source(with_headers(
            folder,
            Source::new(text.into()),
            &options,
            notes,
        ))
    } else if let Some(module) = file("kernel.spv")? {
        // OpDecorate with SpecId.
        if clreplay_source::spirv::instructions(&module)
            .iter()
            .any(|it| {
                it.op == Some(clreplay_source::spirv::Op::Decorate)
                    && it.operands.get(1) == Some(&1)
            })
        {
            launch.doubts.push(
                "the Intercept Layer does not record specialization constants"
                    .to_string()
                    .into(),
            );
        }
        Code::Il {
            module: module.into(),
            constants: Vec::new(),
        }
    } else if let Some(binary) = file("DeviceBinary0.bin")? {
        Code::Binary {
            binary: binary.into(),
        }
    } else {
        launch.gaps.push(
            "it holds no source, SPIR-V or device binary"
                .to_string()
                .into(),
        );
        Code::Source(Source::new([].into()))
    };
    let mut program = Program {
        options: Some(options).filter(|text| !text.is_empty()),
        variables: false,
        code,
    };
    program.variables = program.declares_variables();
    if program.variables {
        launch.doubts.push(
            "the Intercept Layer does not record program-scope variables"
                .to_string()
                .into(),
        );
    }
    Ok(program)
}

/// The Intercept Layer saves no header, but people copy them into the folder.
fn with_headers(
    folder: &Folder,
    mut source: Source,
    options: &str,
    notes: &mut BTreeSet<String>,
) -> Source {
    source.working_dir = WORKING_DIR.into();
    source.headers = source.find_headers(options, &mut |path| {
        let name = clreplay_source::paths::normalize(path);
        Some(
            folder
                .bytes(
                    name.strip_prefix(WORKING_DIR)?.strip_prefix('/')?,
                    HEADER_BYTES,
                )
                .ok()??
                .into(),
        )
    });
    if source.headers.is_empty() {
        source.working_dir.clear();
        let text = tokens::clean(&source.text);
        if tokens::live_lines(&text)
            .filter_map(tokens::directive)
            .any(|directive| directive.0 == "include")
        {
            notes.insert(
                "the Intercept Layer does not save headers; copy those that are needed beside kernel.cl".to_string().into(),
            );
        }
    }
    source
}

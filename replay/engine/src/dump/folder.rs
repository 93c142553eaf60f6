//! Fills the folder of one launch: which files there are, and what they are called.

use super::{npy, png, raw};
use crate::compare::MemoryState;
use crate::compare::pixels::PixelFormat;
use crate::places::{Area, Part};
use clreplay_format::element::Element;
use clreplay_format::files;
use clreplay_format::launch::Launch;
use clreplay_format::view::View;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// What is written beside the raw bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Formats {
    /// Whether each argument is also written as a NumPy array.
    pub npy: bool,
    /// Whether each image is also written as a PNG.
    pub png: bool,
}

/// Something about a dump that the user should be told. Each holds the path of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// A NumPy array holds bytes, for want of a type.
    UntypedArray(PathBuf),
    /// A NumPy array holds bytes, and the second file has some or all of them with their type.
    TypedElsewhere(PathBuf, PathBuf),
    /// A PNG was not written, since the image's format is not known.
    PngLeftOut(PathBuf),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::UntypedArray(path) => write!(
                f,
                "{} holds bytes, since its type is unknown; --type states it",
                path.display()
            ),
            Note::TypedElsewhere(path, typed) => write!(
                f,
                "{} holds bytes; for their type, load {}",
                path.display(),
                typed.display()
            ),
            Note::PngLeftOut(path) => write!(
                f,
                "{} is left out: PNG cannot show its format",
                path.display()
            ),
        }
    }
}

/// Why a dump could not be written. Each holds the path, and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DumpError {
    /// The folder cannot be made.
    #[error("cannot write to {}: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    /// A file cannot be written, or the memory that belongs in it cannot be read.
    #[error("cannot write {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
}

/// Returns the name of a launch's folder: `42-blur`, or `p1-42-blur` outside the first process.
pub fn folder_name(launch: &Launch) -> String {
    clreplay_wire::trace::dump::launch_folder(launch.process, launch.number, &launch.kernel)
}

/// Writes a state of the launch's memory into `folder`. Each file appears whole or not at all.
///
/// `areas` gives the types. Only NumPy arrays need them, so it may be empty otherwise.
pub fn write_memory(
    folder: &Path,
    launch: &Launch,
    state: MemoryState,
    formats: Formats,
    areas: &[Area],
) -> Result<Vec<Note>, DumpError> {
    fs::create_dir_all(folder).map_err(|cause| DumpError::Folder(folder.into(), cause))?;
    let mut typed_files = Vec::new();
    if formats.npy {
        typed_files = write_typed_parts(folder, launch, state, areas)?;
    }

    let mut notes = Vec::new();
    for view in dumped_views(launch) {
        let stem = folder.join(file_stem(&view));
        let mut reader = state.reader(launch, view.allocation);
        write_file(&stem.with_extension("bin"), |file| {
            raw::write(file, &view, &mut reader)
        })?;

        if formats.npy {
            let path = stem.with_extension("npy");
            let element = declared_element(&view, areas);
            write_file(&path, |file| {
                npy::write(file, &view, &mut reader, element.unwrap_or(Element::BYTE))
            })?;
            if element.is_none() {
                notes.push(note_on_bytes(path, &view, &typed_files));
            }
        }

        if formats.png
            && let Some(shape) = &view.shape
        {
            let path = stem.with_extension("png");
            match PixelFormat::of(shape) {
                Some(format) => write_file(&path, |file| {
                    png::write(file, &view, &mut reader, shape, format)
                })?,
                None => notes.push(Note::PngLeftOut(path)),
            }
        }
    }
    Ok(notes)
}

/// Returns the scalar or vector in which an argument is counted, if it has one.
fn declared_element(view: &View, areas: &[Area]) -> Option<Element> {
    let argument = view.argument?;
    let mut areas = areas.iter();
    areas.find(|it| it.view.argument == Some(argument))?.element
}

/// Writes an array for each part whose type the argument's own array does not tell, and returns the
/// view and the path of each.
fn write_typed_parts<'a>(
    folder: &Path,
    launch: &Launch,
    state: MemoryState,
    areas: &'a [Area],
) -> Result<Vec<(&'a View, PathBuf)>, DumpError> {
    let mut written = Vec::new();
    for area in areas {
        let mut reader = state.reader(launch, area.view.allocation);
        for part in &area.parts {
            let Some(data_type) = &part.data_type else {
                continue;
            };
            if area.element.is_some() && area.element == data_type.element() {
                continue;
            }
            let path = folder.join(typed_file_name(area, part));
            write_file(&path, |file| {
                npy::write_typed(file, &part.view, &mut reader, data_type)
            })?;
            written.push((&part.view, path));
        }
    }
    Ok(written)
}

/// Returns a name such as `arg1.typed.npy`, or `memory1+64.typed.npy` for a part that starts 64
/// bytes into `memory1.bin`.
fn typed_file_name(area: &Area, part: &Part) -> String {
    let stem = file_stem(&area.view);
    let start = area.view.argument.map_or(0, |_| area.view.offset);
    match part.view.offset - start {
        0 => format!("{stem}.typed.npy"),
        offset => format!("{stem}+{offset}.typed.npy"),
    }
}

/// Returns what to say of the array at `path`, which holds a view as bytes.
fn note_on_bytes(path: PathBuf, view: &View, typed_files: &[(&View, PathBuf)]) -> Note {
    let is_its = |typed: &View| match view.argument {
        Some(_) => typed.argument == view.argument,
        None => typed.allocation == view.allocation,
    };
    match typed_files.iter().find(|(typed, _)| is_its(typed)) {
        Some((_, typed_path)) => Note::TypedElsewhere(path, typed_path.clone()),
        None => Note::UntypedArray(path),
    }
}

/// Returns each memory argument, and each allocation with an address that no one argument holds
/// whole, since the kernel can reach all of such an allocation through a pointer.
fn dumped_views(launch: &Launch) -> Vec<View> {
    let arguments = View::of_arguments(launch);
    let mut allocations = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let holds_it = |view: &View| view.allocation == index && view.bytes() == allocation.size;
        if allocation.storage.address().is_some() && !arguments.iter().any(holds_it) {
            allocations.push(View::linear(None, index, 0..allocation.size));
        }
    }
    [arguments, allocations].concat()
}

fn file_stem(view: &View) -> String {
    match view.argument {
        Some(index) => format!("arg{index}"),
        None => format!("memory{}", view.allocation),
    }
}

fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> Result<(), DumpError> {
    let written = files::write_atomically_with(path, |file| {
        let mut buffered = BufWriter::new(file);
        fill(&mut buffered)?;
        buffered.flush()
    });
    written.map_err(|cause| DumpError::File(path.into(), cause))
}

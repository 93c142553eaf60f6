//! Writes a launch's memory to files.

pub use clreplay_wire::trace::dump::file_name;

use crate::compare::{Check, Side, View};
use clreplay_format::bundle::Reader;
use clreplay_format::element::{Element, Scalar};
pub mod pixels;
use anyhow::{Context, Result};
use clreplay_format::image::ImageKind;
use clreplay_format::launch::Launch;
use clreplay_recorder::ui;
use npyz::WriterBuilder;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

/// What is written beside the raw bytes.
#[derive(Clone, Copy, Default)]
pub struct Formats {
    pub npy: bool,
    pub png: bool,
}

/// The folder for a launch's files: `42-blur`, or `p1-42-blur` outside the first process.
pub fn folder_name(launch: &Launch) -> String {
    clreplay_wire::trace::dump::launch_folder(launch.process, launch.number, &launch.kernel)
}

/// Each memory argument, and each allocation with an address that no one argument holds whole.
fn views(launch: &Launch) -> Vec<(String, View)> {
    let arguments = View::of_arguments(launch);
    let is_held = |index: usize| {
        arguments
            .iter()
            .any(|view| view.allocation == index && view.bytes() == launch.allocations[index].size)
    };
    let rest = launch
        .allocations
        .iter()
        .enumerate()
        .filter(|(index, it)| it.storage.address().is_some() && !is_held(*index));
    let rest: Vec<_> = rest
        .map(|(index, it)| {
            (
                format!("memory{index}"),
                View::linear(None, index, 0..it.size),
            )
        })
        .collect();
    arguments
        .into_iter()
        .filter_map(|view| Some((format!("arg{}", view.argument?), view)))
        .chain(rest)
        .collect()
}

/// `checks` gives the types for `.npy` files.
pub fn write(
    folder: &Path,
    launch: &Launch,
    side: Side,
    formats: Formats,
    checks: &[(String, Check)],
) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    for (name, view) in views(launch) {
        let path = |extension| folder.join(&name).with_extension(extension);
        let mut reader = side.chunks.reader(
            &launch.allocations[view.allocation],
            &side.contents[view.allocation],
        );
        whole(&path("bin"), |file| {
            view.stream(&mut reader, |bytes| Ok(file.write_all(bytes)?))
        })?;
        if formats.npy {
            let element = view.argument.and_then(|index| checks.get(index)?.1.element);
            if element.is_none() {
                ui::say(format_args!(
                    "{} holds bytes, since its type is unknown; --type states it",
                    path("npy").display()
                ));
            }
            whole(&path("npy"), |file| {
                npy(file, &view, &mut reader, element.unwrap_or(Element::BYTE))
            })?;
        }
        match view
            .shape
            .as_ref()
            .filter(|_| formats.png)
            .map(pixels::Format::of)
        {
            Some(Some(format)) => whole(&path("png"), |file| {
                format.write_png(file, &view, &mut reader)
            })?,
            Some(None) => ui::say(format_args!(
                "{} is left out: PNG cannot show its format",
                path("png").display()
            )),
            None => {}
        }
    }
    Ok(())
}

/// Makes the file appear whole or not at all.
fn whole(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let write = || {
        let mut file = BufWriter::new(File::create(&partial)?);
        fill(&mut file)?;
        file.flush()?;
        anyhow::Ok(fs::rename(&partial, path)?)
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn npy(file: &mut impl Write, view: &View, reader: &mut Reader, element: Element) -> Result<()> {
    let (size, lane) = (element.size(), element.scalar.size());
    let mut shape = match view
        .shape
        .as_ref()
        .filter(|shape| shape.pixel_size == size as u64)
    {
        Some(shape) => {
            let dimensions = match shape.kind {
                ImageKind::D1 | ImageKind::D1Buffer => 1,
                ImageKind::D1Array | ImageKind::D2 => 2,
                ImageKind::D2Array | ImageKind::D3 => 3,
            };
            shape.region[..dimensions].iter().rev().copied().collect()
        }
        None => vec![view.elements(size)],
    };
    shape.extend((element.lanes > 1).then_some(u64::from(element.lanes)));
    let kind = match element.scalar {
        Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long => 'i',
        Scalar::Uchar | Scalar::Ushort | Scalar::Uint | Scalar::Ulong => 'u',
        Scalar::Half | Scalar::Float | Scalar::Double => 'f',
    };
    let dtype =
        npyz::DType::Plain(format!("{}{kind}{lane}", if lane == 1 { '|' } else { '<' }).parse()?);
    npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(&mut *file)
        .write_header_only()?;
    let (used, mut bytes) = (lane * usize::from(element.lanes), Vec::new());
    for (_, window) in view.windows(size) {
        reader.read(window, &mut bytes)?;
        bytes
            .chunks(if used == size { usize::MAX } else { size })
            .try_for_each(|it| file.write_all(&it[..it.len() - (size - used)]))?;
    }
    Ok(())
}

//! Pictures of how one argument differs, small enough for a web page.

use anyhow::Result;
use base64::Engine;
use clreplay_engine::compare::{Check, Difference, MemoryState, Tally};
use clreplay_engine::dump::pixels::Format;
use clreplay_format::element::Element;
use clreplay_format::launch::Launch;
use serde::Serialize;

/// The longest side of a picture, in cells.
const SIDE: u64 = 400;
/// The shape of the map of a buffer that has no rows of its own.
const MAP: (u64, u64) = (128, 32);
/// The least error of each bar, in ULP or in units.
const BARS: [u64; 10] = [0, 1, 2, 4, 16, 256, 1 << 12, 1 << 16, 1 << 20, 1 << 24];

#[derive(Serialize)]
pub struct Figure {
    pictures: Vec<Picture>,
    caption: String,
    unit: &'static str,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Picture {
    title: &'static str,
    /// In base 64.
    png: String,
    /// In CSS pixels.
    width: u64,
    height: u64,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    count: u64,
    percent: u64,
}

/// The worst of the elements that a cell stands for, so that shrinking hides no difference.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Cell {
    #[default]
    Outside,
    Equal,
    Tolerated,
    Beyond(f64),
    NotFinite,
}

impl Cell {
    fn colour(self, largest: f64) -> [u8; 3] {
        match self {
            Cell::Outside => [255, 255, 255],
            Cell::Equal => [226, 229, 234],
            Cell::Tolerated => [96, 156, 224],
            Cell::Beyond(error) => {
                let heat = if largest > 0.0 {
                    (error / largest).sqrt()
                } else {
                    0.0
                };
                [
                    (245.0 - 80.0 * heat) as u8,
                    (150.0 - 150.0 * heat) as u8,
                    20,
                ]
            }
            Cell::NotFinite => [255, 0, 255],
        }
    }
}

/// How elements are laid out in rows, and how many of them a cell holds across and down.
struct Grid {
    first: u64,
    width: u64,
    height: u64,
    step: (u64, u64),
    caption: String,
}

impl Grid {
    fn new(launch: &Launch, difference: &Difference) -> Grid {
        let count = difference.elements;
        let plane = |first, width: u64, height: u64, caption| {
            let step = width.max(height).div_ceil(SIDE);
            Grid {
                first,
                width,
                height,
                step: (step, step),
                caption,
            }
        };
        let worst = difference
            .tally
            .worst
            .as_ref()
            .and_then(|worst| worst.pixel);
        match (
            difference.view.shape.as_ref().zip(worst),
            &launch.work.global[..],
        ) {
            (Some((shape, [.., z])), _) => {
                let [width, height, depth] = shape.region;
                let slice = if depth > 1 {
                    format!(", slice {z} of {depth}")
                } else {
                    String::new()
                };
                plane(
                    z * width * height,
                    width,
                    height,
                    format!("{width} x {height} pixels{slice}"),
                )
            }
            (None, &[width, height]) if height > 1 && width.checked_mul(height) == Some(count) => {
                plane(
                    0,
                    width,
                    height,
                    format!("{height} rows of {width}, as the work-items lie"),
                )
            }
            _ => {
                let each = count.div_ceil(MAP.0 * MAP.1);
                let width = count.min(each * MAP.0);
                let caption = format!("{width} to a row, {each} to a cell");
                Grid {
                    first: 0,
                    width,
                    height: count.div_ceil(width),
                    step: (each, 1),
                    caption,
                }
            }
        }
    }

    fn size(&self) -> (u64, u64) {
        (
            self.width.div_ceil(self.step.0),
            self.height.div_ceil(self.step.1),
        )
    }

    fn cell(&self, index: u64) -> Option<usize> {
        let index = index
            .checked_sub(self.first)
            .filter(|&index| index < self.width * self.height)?;
        Some(
            (index / self.width / self.step.1 * self.size().0 + index % self.width / self.step.0)
                as usize,
        )
    }

    fn picture(
        &self,
        title: &'static str,
        colours: impl Iterator<Item = [u8; 3]>,
    ) -> Result<Picture> {
        let ((width, height), mut file) = (self.size(), Vec::new());
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&colours.flatten().collect::<Vec<_>>())?;
        writer.finish()?;
        let zoom = (SIDE / width.max(height)).clamp(1, 24);
        let png = base64::engine::general_purpose::STANDARD.encode(file);
        Ok(Picture {
            title,
            png,
            width: width * zoom,
            height: (height * zoom).max(12),
        })
    }
}

fn bars(counts: &[u64; BARS.len() + 1]) -> Vec<Bar> {
    let label = |at: usize| match (BARS.get(at), BARS.get(at + 1)) {
        (Some(0), _) => "0 (other bits)".into(),
        (Some(low), Some(high)) if *high == low + 1 => low.to_string(),
        (Some(low), Some(high)) => format!("{low} to {}", high - 1),
        (Some(low), None) => format!("{low} or more"),
        (None, _) => "NaN or infinity".into(),
    };
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let last = counts[..BARS.len()]
        .iter()
        .rposition(|&count| count > 0)
        .unwrap_or(0);
    let shown = counts
        .iter()
        .enumerate()
        .filter(|&(at, &count)| count > 0 || (1..last).contains(&at));
    shown
        .map(|(at, &count)| Bar {
            label: label(at),
            count,
            percent: (count * 100).div_ceil(most),
        })
        .collect()
}

pub fn draw(
    launch: &Launch,
    difference: &Difference,
    check: &Check,
    sides: [MemoryState; 2],
) -> Result<Figure> {
    let (view, grid) = (&difference.view, Grid::new(launch, difference));
    let size = check.element.unwrap_or(Element::BYTE).size();
    let mut format = view
        .shape
        .as_ref()
        .filter(|shape| shape.pixel_size == size as u64)
        .and_then(Format::of);
    let mut cells = vec![Cell::Outside; (grid.size().0 * grid.size().1) as usize];
    // Each cell's worst element, on both sides.
    let mut shown = [(); 2].map(|()| vec![0; cells.len() * size]);
    let mut counts = [0; BARS.len() + 1];
    let allocation = &launch.allocations[view.allocation];
    let mut readers = sides
        .each_ref()
        .map(|side| side.reader(launch, view.allocation));
    let (mut wanted, mut gotten) = (Vec::new(), Vec::new());
    for (first, window) in view.windows(size) {
        readers[0].read(window.clone(), &mut wanted)?;
        readers[1].read(window, &mut gotten)?;
        for (index, (want, got)) in
            (first..).zip(wanted.chunks_exact(size).zip(gotten.chunks_exact(size)))
        {
            let error = if want == got {
                None
            } else {
                Tally::measure(check, want, got)
            };
            let state = match error {
                None => Cell::Equal,
                Some(_) if check.ignores(index) => Cell::Tolerated,
                Some(error) => {
                    let bar = if error.not_finite {
                        BARS.len()
                    } else {
                        BARS.partition_point(|&low| low <= error.ulp) - 1
                    };
                    counts[bar] += 1;
                    match (error.not_finite, error.beyond) {
                        (true, _) => Cell::NotFinite,
                        (_, true) => Cell::Beyond(error.abs),
                        _ => Cell::Tolerated,
                    }
                }
            };
            if let Some(at) = grid.cell(index).filter(|&at| state > cells[at]) {
                cells[at] = state;
                shown[0][at * size..][..size].copy_from_slice(want);
                shown[1][at * size..][..size].copy_from_slice(got);
            }
        }
    }
    let (mut pictures, mut caption) = (Vec::new(), grid.caption.clone());
    if let Some(format) = &mut format {
        // A wild value among the actual ones must not blacken both pictures.
        format.widen(&shown[0]);
        caption += &format!(
            "; black is {} and white is {}; alpha is not shown",
            format.range.0 as f32, format.range.1 as f32
        );
        for (title, pixels) in ["expected", "actual"].into_iter().zip(&shown) {
            let colour = |pixel| {
                format
                    .colour(pixel)
                    .map(|value| (value * 255.0).round() as u8)
            };
            pictures.push(
                grid.picture(
                    title,
                    pixels
                        .chunks_exact(size)
                        .map(colour)
                        .map(|[r, g, b, _]| [r, g, b]),
                )?,
            );
        }
    }
    pictures.push(
        grid.picture(
            "difference",
            cells
                .iter()
                .map(|cell| cell.colour(difference.tally.max_abs)),
        )?,
    );
    Ok(Figure {
        pictures,
        caption,
        unit: if difference.is_float() {
            "ULP"
        } else {
            "units"
        },
        bars: bars(&counts),
    })
}

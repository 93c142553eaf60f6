//! The pictures and the histogram that show how one argument differs.
//!
//! The engine measures, and gives an [`ErrorMap`]. This module only chooses colours and labels.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use clreplay_engine::Difference;
use clreplay_engine::internal::compare::{Bin, Cell, ErrorMap};
use serde::Serialize;

type Rgb = [u8; 3];

// The key in `page.html` shows the same colours.
const OUTSIDE: Rgb = [255, 255, 255];
const EQUAL: Rgb = [226, 229, 234];
const TOLERATED: Rgb = [96, 156, 224];
const SMALLEST_ERROR: Rgb = [245, 150, 20];
const LARGEST_ERROR: Rgb = [165, 0, 20];
const NOT_FINITE: Rgb = [255, 0, 255];

/// A cell is drawn at most this many CSS pixels wide.
const MAX_ZOOM: u64 = 24;
/// A picture of one row is stretched to this height, so that it can be seen.
const MIN_HEIGHT: u64 = 12;

/// What the template shows for one difference.
#[derive(Serialize)]
pub struct Figure {
    pictures: Vec<Picture>,
    caption: String,
    /// What the histogram's errors are counted in.
    unit: &'static str,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Picture {
    title: &'static str,
    /// The file, in base 64.
    png: String,
    /// Its size on the page, in CSS pixels.
    width: u64,
    height: u64,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    count: u64,
    /// Its length, as a share of the longest bar's.
    percent: u64,
}

impl Figure {
    /// Draws the map of a difference. An image is also shown as it was expected, and as it is.
    pub fn draw(map: &ErrorMap, difference: &Difference) -> Result<Figure> {
        let mut pictures = Vec::new();
        let mut caption = map.layout.to_string();
        if let Some(images) = &map.images {
            pictures.push(Picture::new("expected", map, &images.expected)?);
            pictures.push(Picture::new("actual", map, &images.actual)?);
            caption += &format!(
                "; black is {} and white is {}; alpha is not shown",
                images.black as f32, images.white as f32
            );
        }

        let fields = difference.by_field();
        let largest_error = fields.iter().map(|it| it.tally.max_abs).fold(0.0, f64::max);
        let cells = map.cells.iter();
        let colours: Vec<Rgb> = cells.map(|&cell| colour(cell, largest_error)).collect();
        pictures.push(Picture::new("difference", map, &colours)?);

        let unit = match fields.iter().filter(|it| it.is_float()).count() {
            0 => "units",
            floats if floats == fields.len() => "ULP",
            _ => "ULP for floats, and units for others",
        };
        Ok(Figure {
            pictures,
            caption,
            unit,
            bars: bars(map),
        })
    }
}

impl Picture {
    /// Makes a picture with a pixel for each cell of the map.
    fn new(title: &'static str, map: &ErrorMap, pixels: &[Rgb]) -> Result<Picture> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, map.width as u32, map.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()?;

        let longest_side = map.width.max(map.height);
        let zoom = (ErrorMap::MAX_SIDE / longest_side).clamp(1, MAX_ZOOM);
        Ok(Picture {
            title,
            png: BASE64.encode(file),
            width: map.width * zoom,
            height: (map.height * zoom).max(MIN_HEIGHT),
        })
    }
}

fn colour(cell: Cell, largest_error: f64) -> Rgb {
    match cell {
        Cell::Outside => OUTSIDE,
        Cell::Equal => EQUAL,
        Cell::Tolerated => TOLERATED,
        Cell::NotFinite => NOT_FINITE,
        // The root keeps middling errors apart from tiny ones.
        Cell::Beyond(error) if largest_error > 0.0 => heat((error / largest_error).sqrt()),
        Cell::Beyond(_) => SMALLEST_ERROR,
    }
}

/// Returns the colour that lies this share of the way from the smallest error's to the largest's.
fn heat(share: f64) -> Rgb {
    std::array::from_fn(|channel| {
        let from = f64::from(SMALLEST_ERROR[channel]);
        let to = f64::from(LARGEST_ERROR[channel]);
        (from + (to - from) * share) as u8
    })
}

/// Returns the bars of the histogram, up to the last that is not empty.
fn bars(map: &ErrorMap) -> Vec<Bar> {
    let last_used = map.histogram.iter().rposition(|bin| bin.count > 0);
    let used = &map.histogram[..last_used.map_or(0, |last| last + 1)];
    let mut counts: Vec<(String, u64)> = used
        .iter()
        // Equal values with other bits, such as the two zeros, are rare enough to need no empty
        // bar.
        .filter(|bin| bin.count > 0 || bin.least > 0)
        .map(|bin| (bin_label(bin), bin.count))
        .collect();
    if map.not_finite > 0 {
        counts.push(("NaN or infinity".into(), map.not_finite));
    }

    let longest = counts.iter().map(|&(_, count)| count).max().unwrap_or(0);
    let bar = |(label, count): (String, u64)| Bar {
        label,
        count,
        percent: (count * 100).div_ceil(longest),
    };
    counts.into_iter().map(bar).collect()
}

fn bin_label(bin: &Bin) -> String {
    match (bin.least, bin.most) {
        (0, _) => "0 (other bits)".into(),
        (least, Some(most)) if least == most => least.to_string(),
        (least, Some(most)) => format!("{least} to {most}"),
        (least, None) => format!("{least} or more"),
    }
}

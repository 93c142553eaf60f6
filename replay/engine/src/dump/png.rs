//! Writes an image as a PNG.

use crate::compare::pixels::PixelFormat;
use clreplay_format::bundle::Reader;
use clreplay_format::image::ImageShape;
use clreplay_format::view::View;
use png::{BitDepth, ColorType, Encoder};
use std::io::{self, Write};

/// Writes the image in `view`, with its slices one below the other. Channels of 8 and of 16 bits
/// lose nothing.
pub(super) fn write(
    file: impl Write,
    view: &View,
    reader: &mut Reader,
    shape: &ImageShape,
    mut format: PixelFormat,
) -> io::Result<()> {
    let pixel_size = format.pixel_size();
    let mut pixels = Vec::new();
    if format.is_unbounded() {
        for (_, window) in view.windows(pixel_size) {
            reader.read(window, &mut pixels).map_err(io::Error::other)?;
            format.fit_scale_to(&pixels);
        }
    }

    let width = shape.region[0].try_into().map_err(io::Error::other)?;
    let height = shape.rows().try_into().map_err(io::Error::other)?;
    let mut encoder = Encoder::new(file, width, height);
    encoder.set_color(colour_type(&format));
    encoder.set_depth(bit_depth(&format));
    let mut writer = encoder.write_header()?;

    let mut rows = writer.stream_writer()?;
    for (_, window) in view.windows(pixel_size) {
        reader.read(window, &mut pixels).map_err(io::Error::other)?;
        rows.write_all(&samples(&format, &pixels))?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

fn colour_type(format: &PixelFormat) -> ColorType {
    if format.has_alpha() {
        ColorType::Rgba
    } else if format.is_grey() {
        ColorType::Grayscale
    } else {
        ColorType::Rgb
    }
}

fn bit_depth(format: &PixelFormat) -> BitDepth {
    match format.channel_size() {
        1 => BitDepth::Eight,
        _ => BitDepth::Sixteen,
    }
}

/// Converts pixels into the bytes that PNG stores for them.
fn samples(format: &PixelFormat, pixels: &[u8]) -> Vec<u8> {
    let channels = colour_type(format).samples();
    let depth = bit_depth(format);
    let mut samples = Vec::new();
    for pixel in pixels.chunks_exact(format.pixel_size()) {
        for brightness in &format.rgba(pixel)[..channels] {
            let [high, low] = ((brightness * f64::from(u16::MAX)).round() as u16).to_be_bytes();
            // Scaling an 8-bit value to 16 bits repeats it in both bytes, so one byte is exact.
            samples.push(high);
            if depth == BitDepth::Sixteen {
                samples.push(low);
            }
        }
    }
    samples
}

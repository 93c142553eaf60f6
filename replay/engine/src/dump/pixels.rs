//! Turns the pixels of OpenCL's image formats into colours.

use crate::compare::View;
use anyhow::{Context, Result};
use clreplay_format::bundle::Reader;
use clreplay_format::element::Element;
use clreplay_format::image::ImageShape;
use opencl_sys::*;
use std::io::Write;

#[derive(Clone)]
pub struct Format {
    element: Element,
    /// For packed formats: the shift and width of red, green and blue.
    fields: Option<[(u32, u32); 3]>,
    /// The lane that holds each of red, green, blue and alpha.
    lanes: [Option<usize>; 4],
    /// The values that are shown as black and as white.
    pub range: (f64, f64),
    /// Whether the format leaves that range open, so that it must be widened to the values.
    is_open: bool,
}

impl Format {
    pub fn of(shape: &ImageShape) -> Option<Format> {
        let element = Element::of_pixel(shape)?;
        let fields = match shape.channel_type {
            CL_UNORM_SHORT_565 => Some([(11, 5), (5, 6), (0, 5)]),
            CL_UNORM_SHORT_555 => Some([(10, 5), (5, 5), (0, 5)]),
            CL_UNORM_INT_101010 => Some([(20, 10), (10, 10), (0, 10)]),
            CL_UNORM_INT_101010_2 => Some([(22, 10), (12, 10), (2, 10)]),
            _ => None,
        };
        let lanes = match (shape.order, element.lanes) {
            (_, 1) => [Some(0), Some(0), Some(0), None],
            (CL_RA, 2) => [Some(0), Some(0), Some(0), Some(1)],
            (_, 2) => [Some(0), Some(1), None, None],
            (CL_BGRA | opencl_sys::CL_sBGRA, 4) => [2, 1, 0, 3].map(Some),
            (CL_ARGB, 4) => [1, 2, 3, 0].map(Some),
            (CL_ABGR, 4) => [3, 2, 1, 0].map(Some),
            (CL_RGBA | opencl_sys::CL_sRGBA, 4) => [0, 1, 2, 3].map(Some),
            _ => [Some(0), Some(1), Some(2), None],
        };
        let range = match shape.channel_type {
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Some((0.0, 255.0)),
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Some((-128.0, 127.0)),
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => Some((0.0, 65535.0)),
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Some((-32768.0, 32767.0)),
            _ => None,
        };
        Some(Format {
            element,
            fields,
            lanes,
            range: range.unwrap_or((0.0, 1.0)),
            is_open: range.is_none() && fields.is_none(),
        })
    }

    fn lane(&self, pixel: &[u8], lane: usize) -> f64 {
        let scalar = self.element.scalar;
        scalar.value(scalar.bits(&pixel[lane * scalar.size()..]))
    }

    /// Makes the range hold the colours of these pixels.
    pub fn widen(&mut self, pixels: &[u8]) {
        for pixel in pixels
            .chunks_exact(self.element.size())
            .take(if self.is_open { usize::MAX } else { 0 })
        {
            let values = self.lanes[..3]
                .iter()
                .flatten()
                .map(|&lane| self.lane(pixel, lane))
                .filter(|it| it.is_finite());
            self.range = values.fold(self.range, |(low, high), value| {
                (low.min(value), high.max(value))
            });
        }
    }

    /// Red, green, blue and alpha, from 0 to 1. A NaN is magenta.
    pub fn colour(&self, pixel: &[u8]) -> [f64; 4] {
        if let Some(fields) = self.fields {
            let bits = self.element.scalar.bits(pixel);
            let [r, g, b] = fields.map(|(shift, width)| {
                (bits >> shift & ((1 << width) - 1)) as f64 / f64::from((1 << width) - 1)
            });
            return [r, g, b, 1.0];
        }
        let colour: [f64; 4] = std::array::from_fn(|channel| {
            let (low, high) = if channel == 3 && self.is_open {
                (0.0, 1.0)
            } else {
                self.range
            };
            let scaled = |lane| ((self.lane(pixel, lane) - low) / (high - low)).clamp(0.0, 1.0);
            self.lanes[channel].map_or(f64::from(channel == 3), scaled)
        });
        if colour.iter().any(|it| it.is_nan()) {
            [1.0, 0.0, 1.0, 1.0]
        } else {
            colour
        }
    }

    /// The whole image, with its slices one below the other. Channels of 8 and 16 bits lose nothing.
    pub fn write_png(mut self, file: impl Write, view: &View, reader: &mut Reader) -> Result<()> {
        let (shape, size) = (
            view.shape.as_ref().context("it is not an image")?,
            self.element.size(),
        );
        let mut bytes = Vec::new();
        for (_, window) in view
            .windows(size)
            .take(if self.is_open { usize::MAX } else { 0 })
        {
            reader.read(window, &mut bytes)?;
            self.widen(&bytes);
        }
        let (colour, channels) = match self.lanes {
            [.., Some(_)] => (png::ColorType::Rgba, 4),
            _ if self.element.lanes == 1 && self.fields.is_none() => (png::ColorType::Grayscale, 1),
            _ => (png::ColorType::Rgb, 3),
        };
        let depth = self.element.scalar.size().min(2);
        let mut encoder =
            png::Encoder::new(file, shape.region[0].try_into()?, shape.rows().try_into()?);
        encoder.set_color(colour);
        encoder.set_depth(if depth == 1 {
            png::BitDepth::Eight
        } else {
            png::BitDepth::Sixteen
        });
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer()?;
        for (_, window) in view.windows(size) {
            reader.read(window, &mut bytes)?;
            let values = bytes
                .chunks_exact(size)
                .flat_map(|pixel| self.colour(pixel).into_iter().take(channels));
            // 255 times 257 is 65535, so the high byte of a scaled 8-bit value is that value.
            let samples = values.flat_map(|value| {
                ((value * 65535.0).round() as u16)
                    .to_be_bytes()
                    .into_iter()
                    .take(depth)
            });
            rows.write_all(&samples.collect::<Vec<_>>())?;
        }
        rows.finish()?;
        Ok(writer.finish()?)
    }
}

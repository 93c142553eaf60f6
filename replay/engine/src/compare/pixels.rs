//! Turns pixels in OpenCL's image formats into colours, for error maps and for PNG dumps.

use clreplay_format::element::Element;
use clreplay_format::image::ImageShape;
use opencl_sys as cl;

/// Red, green, blue and alpha, each from 0 to 1.
pub(crate) type Rgba = [f64; 4];

/// The colour of a pixel with a NaN in it.
const MAGENTA: Rgba = [1.0, 0.0, 1.0, 1.0];
const OPAQUE: f64 = 1.0;

/// What the bytes of a pixel mean as a colour.
#[derive(Clone)]
pub(crate) struct PixelFormat {
    element: Element,
    channels: Channels,
    scale: Scale,
    /// Whether the format gives no range of values, as for floats and 32-bit integers.
    is_unbounded: bool,
}

/// Where a pixel keeps its channels.
#[derive(Clone, Copy)]
enum Channels {
    /// Red, green and blue are bit fields of one integer.
    Packed([BitField; 3]),
    /// Each channel is the lane with this index, or is absent.
    Lanes {
        rgb: [Option<usize>; 3],
        alpha: Option<usize>,
    },
}

#[derive(Clone, Copy)]
struct BitField {
    shift: u32,
    width: u32,
}

/// The values of a channel that are shown as black and as white.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub black: f64,
    pub white: f64,
}

impl PixelFormat {
    /// Returns the format of an image's pixels, or `None` if it is not one that can be shown.
    pub fn of(shape: &ImageShape) -> Option<PixelFormat> {
        let element = Element::of_pixel(shape)?;
        let packed = Channels::packed(shape.channel_type);
        let scale = Scale::of_integers(shape.channel_type);
        Some(PixelFormat {
            element,
            channels: packed.unwrap_or_else(|| Channels::in_lanes(shape.order, element.lanes)),
            scale: scale.unwrap_or(Scale::UNIT),
            is_unbounded: packed.is_none() && scale.is_none(),
        })
    }

    /// Returns the size of a pixel in bytes.
    pub fn pixel_size(&self) -> usize {
        self.element.size()
    }

    /// Returns the size in bytes of a channel, or of all of them if they are packed.
    pub fn channel_size(&self) -> usize {
        self.element.scalar.size()
    }

    /// Returns whether a pixel has an alpha channel.
    pub fn has_alpha(&self) -> bool {
        matches!(self.channels, Channels::Lanes { alpha: Some(_), .. })
    }

    /// Returns whether a pixel has only one channel, which is shown as grey.
    pub fn is_grey(&self) -> bool {
        matches!(self.channels, Channels::Lanes { .. }) && self.element.lanes == 1
    }

    /// Returns whether the scale depends on the values, so that they must be looked at first.
    pub fn is_unbounded(&self) -> bool {
        self.is_unbounded
    }

    /// Returns the values that are shown as black and as white.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// Widens the scale of an unbounded format until it holds the finite colours of these pixels.
    pub fn fit_scale_to(&mut self, pixels: &[u8]) {
        let Channels::Lanes { rgb, .. } = self.channels else {
            return;
        };
        if !self.is_unbounded {
            return;
        }
        for pixel in pixels.chunks_exact(self.pixel_size()) {
            for lane in rgb.into_iter().flatten() {
                let value = self.lane_value(pixel, lane);
                if value.is_finite() {
                    self.scale.black = self.scale.black.min(value);
                    self.scale.white = self.scale.white.max(value);
                }
            }
        }
    }

    /// Returns a pixel's colour.
    pub fn rgba(&self, pixel: &[u8]) -> Rgba {
        let colour = match self.channels {
            Channels::Packed(fields) => {
                let bits = self.element.scalar.bits(pixel);
                let [red, green, blue] = fields.map(|field| field.brightness(bits));
                [red, green, blue, OPAQUE]
            }
            Channels::Lanes { rgb, alpha } => {
                let brightness = |lane| self.scale.brightness(self.lane_value(pixel, lane));
                let [red, green, blue] = rgb.map(|lane| lane.map_or(0.0, brightness));
                let opacity = alpha.map_or(OPAQUE, |lane| self.opacity(pixel, lane));
                [red, green, blue, opacity]
            }
        };
        if colour.iter().any(|channel| channel.is_nan()) {
            return MAGENTA;
        }
        colour
    }

    /// Returns a pixel's red, green and blue as bytes.
    pub fn rgb8(&self, pixel: &[u8]) -> [u8; 3] {
        let [red, green, blue, _alpha] = self.rgba(pixel);
        [red, green, blue].map(|channel| (channel * f64::from(u8::MAX)).round() as u8)
    }

    /// Returns the alpha in a lane. A scale that was fitted to the colours does not apply to it.
    fn opacity(&self, pixel: &[u8], lane: usize) -> f64 {
        let scale = if self.is_unbounded {
            Scale::UNIT
        } else {
            self.scale
        };
        scale.brightness(self.lane_value(pixel, lane))
    }

    fn lane_value(&self, pixel: &[u8], lane: usize) -> f64 {
        let scalar = self.element.scalar;
        scalar.value(scalar.bits(&pixel[lane * scalar.size()..]))
    }
}

impl Channels {
    /// Returns the bit fields of a `cl_channel_type`, if it is a packed one.
    fn packed(channel_type: u32) -> Option<Channels> {
        let shifts_and_widths = match channel_type {
            cl::CL_UNORM_SHORT_565 => [(11, 5), (5, 6), (0, 5)],
            cl::CL_UNORM_SHORT_555 => [(10, 5), (5, 5), (0, 5)],
            cl::CL_UNORM_INT_101010 => [(20, 10), (10, 10), (0, 10)],
            cl::CL_UNORM_INT_101010_2 => [(22, 10), (12, 10), (2, 10)],
            _ => return None,
        };
        let fields = shifts_and_widths.map(|(shift, width)| BitField { shift, width });
        Some(Channels::Packed(fields))
    }

    /// Returns the lanes of a `cl_channel_order`, for pixels with this many lanes.
    fn in_lanes(order: u32, lanes: u8) -> Channels {
        let (rgb, alpha) = match (order, lanes) {
            (_, 1) => ([Some(0); 3], None),
            (cl::CL_RA, 2) => ([Some(0); 3], Some(1)),
            (_, 2) => ([Some(0), Some(1), None], None),
            (cl::CL_RGBA | cl::CL_sRGBA, 4) => ([0, 1, 2].map(Some), Some(3)),
            (cl::CL_BGRA | cl::CL_sBGRA, 4) => ([2, 1, 0].map(Some), Some(3)),
            (cl::CL_ARGB, 4) => ([1, 2, 3].map(Some), Some(0)),
            (cl::CL_ABGR, 4) => ([3, 2, 1].map(Some), Some(0)),
            _ => ([0, 1, 2].map(Some), None),
        };
        Channels::Lanes { rgb, alpha }
    }
}

impl BitField {
    /// Returns the field's value in `bits`, from 0 to 1.
    fn brightness(self, bits: u64) -> f64 {
        let mask = (1 << self.width) - 1;
        ((bits >> self.shift) & mask) as f64 / mask as f64
    }
}

impl Scale {
    const UNIT: Scale = Scale {
        black: 0.0,
        white: 1.0,
    };

    /// Returns the whole range of a `cl_channel_type`, if it is an integer of 8 or 16 bits.
    fn of_integers(channel_type: u32) -> Option<Scale> {
        let (black, white) = match channel_type {
            cl::CL_UNORM_INT8 | cl::CL_UNSIGNED_INT8 => (0.0, u8::MAX.into()),
            cl::CL_SNORM_INT8 | cl::CL_SIGNED_INT8 => (i8::MIN.into(), i8::MAX.into()),
            cl::CL_UNORM_INT16 | cl::CL_UNSIGNED_INT16 => (0.0, u16::MAX.into()),
            cl::CL_SNORM_INT16 | cl::CL_SIGNED_INT16 => (i16::MIN.into(), i16::MAX.into()),
            _ => return None,
        };
        Some(Scale { black, white })
    }

    /// Returns where a value lies on the scale, from 0 to 1.
    fn brightness(self, value: f64) -> f64 {
        ((value - self.black) / (self.white - self.black)).clamp(0.0, 1.0)
    }
}

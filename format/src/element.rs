//! OpenCL's scalar and vector types, and the values in them.

use crate::image::ImageShape;
use bincode::{Decode, Encode};
use opencl_sys::*;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

use Scalar::*;

const NAMES: [(Scalar, &str); 11] = [
    (Char, "char"),
    (Uchar, "uchar"),
    (Short, "short"),
    (Ushort, "ushort"),
    (Int, "int"),
    (Uint, "uint"),
    (Long, "long"),
    (Ulong, "ulong"),
    (Half, "half"),
    (Float, "float"),
    (Double, "double"),
];

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort | Half => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    /// The bits of the value that starts `bytes`.
    #[inline]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        bytes[..self.size()]
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    fn integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size() as u32;
        if matches!(self, Char | Short | Int | Long) {
            ((bits << unused) as i64 >> unused).into()
        } else {
            bits.into()
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Half => half::f16::from_bits(bits as u16).to_f64(),
            Float => f32::from_bits(bits as u32).into(),
            Double => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    /// How many values of this type lie between two, counting one of the ends. The zeros are the same value.
    pub fn steps(self, a: u64, b: u64) -> u64 {
        let sign = 1 << (8 * self.size() - 1);
        let place = |bits: u64| match bits & sign {
            _ if !self.is_float() => self.integer(bits),
            0 => bits.into(),
            _ => -i128::from(bits & !sign),
        };
        place(a).abs_diff(place(b)) as u64
    }

    /// The shortest text that tells the value from its neighbours.
    pub fn show(self, bits: u64) -> String {
        match self {
            _ if self.value(bits).is_nan() => format!("NaN({bits:#x})"),
            Half | Float => format!("{:?}", self.value(bits) as f32),
            Double => format!("{:?}", self.value(bits)),
            _ => self.integer(bits).to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: u8,
    /// A 3-vector takes the room of four lanes, except in an image.
    pub packed: bool,
}

impl Element {
    /// What memory of unknown type is compared as.
    pub const BYTE: Element = Element {
        scalar: Uchar,
        lanes: 1,
        packed: false,
    };

    pub fn all() -> impl Iterator<Item = Element> {
        NAMES.into_iter().flat_map(|(scalar, _)| {
            [1, 2, 3, 4, 8, 16].map(|lanes| Element {
                scalar,
                lanes,
                packed: false,
            })
        })
    }

    pub fn size(self) -> usize {
        self.scalar.size()
            * if self.lanes == 3 && !self.packed {
                4
            } else {
                self.lanes.into()
            }
    }

    /// A pixel, as it is stored: normalized channels are integers, and packed ones are a single integer.
    pub fn of_pixel(shape: &ImageShape) -> Option<Element> {
        let scalar = match shape.channel_type {
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Char,
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Uchar,
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Short,
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 | CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => Ushort,
            CL_SIGNED_INT32 => Int,
            CL_UNSIGNED_INT32 | CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => Uint,
            CL_HALF_FLOAT => Half,
            CL_FLOAT => Float,
            _ => return None,
        };
        let element = Element {
            scalar,
            lanes: (shape.pixel_size as usize / scalar.size()) as u8,
            packed: true,
        };
        (element.size() as u64 == shape.pixel_size && element.lanes <= 4).then_some(element)
    }

    /// A whole element: `1.5`, or `(1, 2, 3)`.
    pub fn show(self, bytes: &[u8]) -> String {
        let lanes = bytes
            .chunks_exact(self.scalar.size())
            .take(self.lanes.into())
            .map(|lane| self.scalar.show(self.scalar.bits(lane)));
        let lanes = lanes.collect::<Vec<_>>().join(", ");
        if self.lanes == 1 {
            lanes
        } else {
            format!("({lanes})")
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[self.scalar as usize].1)?;
        if self.lanes > 1 {
            write!(f, "{}", self.lanes)
        } else {
            Ok(())
        }
    }
}

impl std::str::FromStr for Element {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = if text == "unsigned" {
            "uint".into()
        } else {
            text.replace("unsigned ", "u").replace("signed ", "")
        };
        Element::all()
            .find(|element| element.to_string() == name)
            .ok_or(format!(
                "`{text}` is not an OpenCL type such as float, half4 or uint"
            ))
    }
}

/// An image's format by its names: `CL_RGBA, CL_UNORM_INT8`.
pub fn format_name(shape: &ImageShape) -> String {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
    const TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 \
                         SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 \
                         UNORM_INT_101010_2";
    let name = |names: &str, first: u32, code: u32| {
        names
            .split(' ')
            .nth(code.wrapping_sub(first) as usize)
            .map_or(format!("{code:#x}"), |name| format!("CL_{name}"))
    };
    format!(
        "{}, {}",
        name(ORDERS, CL_R, shape.order),
        name(TYPES, CL_SNORM_INT8, shape.channel_type)
    )
}

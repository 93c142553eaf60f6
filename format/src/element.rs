//! OpenCL's scalar and vector types, and the values in them.
//!
//! A scalar's value is handled as its *bits*: its little-endian bytes, in the low end of a `u64`.
//! That keeps apart what a conversion would merge, such as two NaNs or two large integers.

use crate::image::ImageShape;
use crate::text;
use bincode::{Decode, Encode};
use opencl_sys as cl;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The lengths that OpenCL's vectors have. A scalar has one lane.
const LANE_COUNTS: [u8; 6] = [1, 2, 3, 4, 8, 16];
/// The most channels in a pixel.
const MAX_CHANNELS: u8 = 4;

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum Scalar {
    /// A signed integer of 8 bits.
    Char,
    /// An unsigned integer of 8 bits.
    Uchar,
    /// A signed integer of 16 bits.
    Short,
    /// An unsigned integer of 16 bits.
    Ushort,
    /// A signed integer of 32 bits.
    Int,
    /// An unsigned integer of 32 bits.
    Uint,
    /// A signed integer of 64 bits.
    Long,
    /// An unsigned integer of 64 bits.
    Ulong,
    /// A float of 16 bits.
    Half,
    /// A float of 32 bits.
    Float,
    /// A float of 64 bits.
    Double,
}

use Scalar::{Char, Double, Float, Half, Int, Long, Short, Uchar, Uint, Ulong, Ushort};

impl Scalar {
    const ALL: [Scalar; 11] = [
        Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Half, Float, Double,
    ];

    /// Returns its name in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Char => "char",
            Uchar => "uchar",
            Short => "short",
            Ushort => "ushort",
            Int => "int",
            Uint => "uint",
            Long => "long",
            Ulong => "ulong",
            Half => "half",
            Float => "float",
            Double => "double",
        }
    }

    /// Returns its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort | Half => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    /// Returns whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    /// Returns the bits of the value that starts `bytes`.
    ///
    /// # Panics
    ///
    /// If there are fewer bytes than the type has.
    #[inline]
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let highest_first = bytes[..self.size()].iter().rev();
        highest_first.fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// Returns the number that the bits stand for. An integer of more than 53 bits is rounded.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Half => half::f16::from_bits(bits as u16).to_f64(),
            Float => f32::from_bits(bits as u32).into(),
            Double => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    /// Returns how many steps lead from one value to another: for floats their distance in ULPs,
    /// and for integers their difference. The two zeros of a float are the same value.
    pub fn steps(self, from_bits: u64, to_bits: u64) -> u64 {
        self.rank(from_bits).abs_diff(self.rank(to_bits)) as u64
    }

    /// Returns the shortest text that tells the value from its neighbours.
    pub fn show(self, bits: u64) -> String {
        let value = self.value(bits);
        if value.is_nan() {
            return format!("NaN({bits:#x})");
        }
        match self {
            Half | Float => format!("{:?}", value as f32),
            Double => format!("{value:?}"),
            _ => self.integer(bits).to_string(),
        }
    }

    /// Returns the exact value of an integer.
    fn integer(self, bits: u64) -> i128 {
        match self {
            Char => (bits as i8).into(),
            Short => (bits as i16).into(),
            Int => (bits as i32).into(),
            Long => (bits as i64).into(),
            _ => bits.into(),
        }
    }

    /// Returns a value's place among all the values of its type, in order, where zero has place 0.
    fn rank(self, bits: u64) -> i128 {
        if !self.is_float() {
            return self.integer(bits);
        }
        // The bits below the sign, read as an integer, grow with a float's magnitude.
        let sign_bit = 1 << (8 * self.size() - 1);
        let magnitude = i128::from(bits & !sign_bit);
        if bits & sign_bit == 0 {
            magnitude
        } else {
            -magnitude
        }
    }
}

/// The type of one item of a buffer, or of one pixel: a scalar or a vector, such as `float4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Element {
    /// The type of each lane.
    pub scalar: Scalar,
    /// The length of the vector, or 1 for a scalar.
    pub lanes: u8,
    /// Whether a 3-vector takes the room of three lanes, as in an image. In a buffer it takes four.
    pub packed: bool,
}

impl Element {
    /// What memory of unknown type is compared as.
    pub const BYTE: Element = Element {
        scalar: Uchar,
        lanes: 1,
        packed: false,
    };

    /// Returns every scalar and vector type of OpenCL C.
    pub fn all() -> impl Iterator<Item = Element> {
        Scalar::ALL.into_iter().flat_map(|scalar| {
            LANE_COUNTS.map(|lanes| Element {
                scalar,
                lanes,
                packed: false,
            })
        })
    }

    /// Returns the type of a pixel as it is stored, or `None` for an extension's format.
    ///
    /// A normalized channel is stored as an integer. Channels that share a word, as those of
    /// `CL_UNORM_SHORT_565` do, are one integer.
    pub fn of_pixel(shape: &ImageShape) -> Option<Element> {
        let scalar = match shape.channel_type {
            cl::CL_SNORM_INT8 | cl::CL_SIGNED_INT8 => Char,
            cl::CL_UNORM_INT8 | cl::CL_UNSIGNED_INT8 => Uchar,
            cl::CL_SNORM_INT16 | cl::CL_SIGNED_INT16 => Short,
            cl::CL_UNORM_INT16 | cl::CL_UNSIGNED_INT16 => Ushort,
            cl::CL_UNORM_SHORT_565 | cl::CL_UNORM_SHORT_555 => Ushort,
            cl::CL_SIGNED_INT32 => Int,
            cl::CL_UNSIGNED_INT32 => Uint,
            cl::CL_UNORM_INT_101010 | cl::CL_UNORM_INT_101010_2 => Uint,
            cl::CL_HALF_FLOAT => Half,
            cl::CL_FLOAT => Float,
            _ => return None,
        };
        let element = Element {
            scalar,
            lanes: (shape.pixel_size as usize / scalar.size()) as u8,
            packed: true,
        };
        let fills_pixel = element.size() as u64 == shape.pixel_size;
        (fills_pixel && element.lanes <= MAX_CHANNELS).then_some(element)
    }

    /// Returns its size in bytes, with the padding of a 3-vector.
    pub fn size(self) -> usize {
        let is_padded = self.lanes == 3 && !self.packed;
        let stored_lanes = if is_padded { 4 } else { self.lanes };
        self.scalar.size() * usize::from(stored_lanes)
    }

    /// Words the element that starts `bytes`: `1.5`, or `(1, 2, 3)`.
    pub fn show(self, bytes: &[u8]) -> String {
        let lanes = bytes
            .chunks_exact(self.scalar.size())
            .take(self.lanes.into())
            .map(|lane| self.scalar.show(self.scalar.bits(lane)));
        let list = text::join(lanes, ", ");
        if self.lanes == 1 {
            list
        } else {
            format!("({list})")
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar.name())?;
        if self.lanes > 1 {
            write!(f, "{}", self.lanes)?;
        }
        Ok(())
    }
}

/// The error of parsing a text that names no [`Element`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{0}` is not an OpenCL type such as float, half4 or uint")]
pub struct UnknownType(String);

/// Parses a type's name in OpenCL C, such as `half4` or `unsigned int`.
impl FromStr for Element {
    type Err = UnknownType;

    fn from_str(text: &str) -> Result<Self, UnknownType> {
        let short_name = match text {
            "unsigned" => "uint".into(),
            _ => text.replace("unsigned ", "u").replace("signed ", ""),
        };
        Element::all()
            .find(|element| element.to_string() == short_name)
            .ok_or_else(|| UnknownType(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn float_bits(value: f32) -> u64 {
        value.to_bits().into()
    }

    #[test]
    fn the_two_zeros_are_no_step_apart() {
        assert_eq!(Float.steps(float_bits(0.0), float_bits(-0.0)), 0);
    }

    #[test]
    fn steps_between_floats_are_counted_across_zero() {
        let least = 0.0_f32.next_up();
        assert_eq!(Float.steps(float_bits(-least), float_bits(least)), 2);
    }

    #[test]
    fn the_same_bits_are_negative_only_in_a_signed_type() {
        assert_eq!(Short.show(0xFFFE), "-2");
        assert_eq!(Ushort.show(0xFFFE), "65534");
    }

    #[test]
    fn a_3_vector_takes_four_lanes_except_in_an_image() {
        let in_buffer: Element = "float3".parse().unwrap();
        let in_image = Element {
            packed: true,
            ..in_buffer
        };
        assert_eq!(in_buffer.size(), 16);
        assert_eq!(in_image.size(), 12);
    }

    #[test]
    fn the_long_names_of_c_are_understood() {
        let name = |text: &str| text.parse::<Element>().unwrap().to_string();
        assert_eq!(name("unsigned"), "uint");
        assert_eq!(name("unsigned short"), "ushort");
        assert_eq!(name("signed char"), "char");
    }
}

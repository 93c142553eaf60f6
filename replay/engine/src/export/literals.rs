//! Spells bytes as numbers that give exactly those bytes again, in C and in Python.

use clreplay_format::element::{Element, Scalar};
use serde::Serialize;

/// The bits of the least `long`, and of the least `ulong` that is too large for a `long`.
const SIGN_BIT_64: u64 = 1 << 63;

/// An array of numbers.
#[derive(Serialize)]
pub(super) struct Literals {
    /// Their OpenCL type.
    scalar: String,
    literals: Vec<String>,
}

impl Literals {
    /// Spells `bytes` as values of the element's type, so that a maintainer can read and edit
    /// them. If the type is unknown or some value has no exact literal, they are hexadecimal.
    pub fn new(bytes: &[u8], element: Option<Element>) -> Literals {
        let scalar = element.map(|element| element.scalar);
        let Some(scalar) = scalar.filter(|it| bytes.len().is_multiple_of(it.size())) else {
            return Literals::hexadecimal(bytes, Scalar::Uchar);
        };
        if !values(bytes, scalar).all(|bits| has_exact_literal(scalar, bits)) {
            return Literals::hexadecimal(bytes, unsigned_like(scalar));
        }
        let literals = values(bytes, scalar).map(|bits| scalar.show(bits));
        Literals {
            scalar: scalar_name(scalar),
            literals: literals.collect(),
        }
    }

    fn hexadecimal(bytes: &[u8], unsigned: Scalar) -> Literals {
        let digits = 2 * unsigned.size();
        let literals = values(bytes, unsigned).map(|bits| format!("0x{bits:0digits$x}"));
        Literals {
            scalar: scalar_name(unsigned),
            literals: literals.collect(),
        }
    }
}

/// Returns OpenCL's name for a scalar type.
pub(super) fn scalar_name(scalar: Scalar) -> String {
    let element = Element {
        scalar,
        ..Element::BYTE
    };
    element.to_string()
}

/// Returns the bits of each value in `bytes`.
fn values(bytes: &[u8], scalar: Scalar) -> impl Iterator<Item = u64> {
    let values = bytes.chunks_exact(scalar.size());
    values.map(move |value| scalar.bits(value))
}

/// Returns whether both languages read the value's decimal form as these very bits.
fn has_exact_literal(scalar: Scalar, bits: u64) -> bool {
    match scalar {
        // C's `cl_half` is an integer.
        Scalar::Half => false,
        // Both read the literal as a double first, and rounding twice can give a neighbour.
        Scalar::Float => scalar.show(bits).parse().is_ok_and(|double: f64| {
            double.is_finite() && u64::from((double as f32).to_bits()) == bits
        }),
        Scalar::Double => scalar.value(bits).is_finite(),
        // In C, a decimal literal without a suffix must fit in a `long long` before it is negated.
        Scalar::Long => bits != SIGN_BIT_64,
        Scalar::Ulong => bits < SIGN_BIT_64,
        Scalar::Char | Scalar::Uchar | Scalar::Short | Scalar::Ushort => true,
        Scalar::Int | Scalar::Uint => true,
    }
}

/// Returns the unsigned integer of the same size.
fn unsigned_like(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Char | Scalar::Uchar => Scalar::Uchar,
        Scalar::Short | Scalar::Ushort | Scalar::Half => Scalar::Ushort,
        Scalar::Int | Scalar::Uint | Scalar::Float => Scalar::Uint,
        Scalar::Long | Scalar::Ulong | Scalar::Double => Scalar::Ulong,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(bytes: &[u8], type_name: &str) -> String {
        let Literals { scalar, literals } = Literals::new(bytes, type_name.parse().ok());
        format!("{scalar} {}", literals.join(" "))
    }

    #[test]
    fn floats_are_decimal() {
        let bytes = [1.5f32, -0.0].map(f32::to_le_bytes).concat();
        assert_eq!(spelled(&bytes, "float2"), "float 1.5 -0.0");
    }

    #[test]
    fn one_infinity_makes_all_hexadecimal() {
        let bytes = [0.0, f32::INFINITY].map(f32::to_le_bytes).concat();
        assert_eq!(spelled(&bytes, "float"), "uint 0x00000000 0x7f800000");
    }

    #[test]
    fn the_least_long_is_hexadecimal() {
        let bytes = i64::MIN.to_le_bytes();
        assert_eq!(spelled(&bytes, "long"), "ulong 0x8000000000000000");
    }

    #[test]
    fn a_partial_value_makes_all_bytes() {
        assert_eq!(spelled(&[1, 2, 255], "short"), "uchar 0x01 0x02 0xff");
    }
}

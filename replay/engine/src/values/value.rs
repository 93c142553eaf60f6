//! One value that has no parts: a scalar or a vector, a pointer, or some bytes of unknown type.

use clreplay_format::element::Element;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{AddressMap, Target};
use clreplay_format::types::LeafKind;
use std::fmt;

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueType {
    /// A scalar or a vector.
    Number(Element),
    /// An address.
    Pointer,
    /// It is not known.
    Bytes,
}

impl From<&LeafKind> for ValueType {
    fn from(kind: &LeafKind) -> ValueType {
        match kind {
            LeafKind::Number(element) => ValueType::Number(*element),
            LeafKind::Pointer(_) => ValueType::Pointer,
            LeafKind::Opaque => ValueType::Bytes,
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ValueType::Number(element) => element.fmt(f),
            ValueType::Pointer => f.write_str("pointer"),
            ValueType::Bytes => f.write_str("bytes"),
        }
    }
}

/// A value in memory or in an argument. Two are equal if they have the same bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A scalar or a vector, with the bytes of its lanes and without its padding.
    Number(Element, &'a [u8]),
    /// An address, and where it leads if that is in the launch's memory. The target's tag is the
    /// index of the allocation.
    Pointer(u64, Option<Target>),
    /// Bytes of unknown type.
    Bytes(&'a [u8]),
}

impl<'a> Value<'a> {
    /// Reads the value that fills `bytes`.
    pub(crate) fn read(of_type: ValueType, bytes: &'a [u8], addresses: &AddressMap) -> Value<'a> {
        match of_type {
            ValueType::Number(element) => {
                let lanes_size = element.scalar.size() * usize::from(element.lanes);
                Value::Number(element, &bytes[..lanes_size])
            }
            ValueType::Pointer => {
                let mut word = [0; size_of::<u64>()];
                word[..bytes.len()].copy_from_slice(bytes);
                let address = u64::from_le_bytes(word);
                Value::Pointer(address, addresses.target(address))
            }
            ValueType::Bytes => Value::Bytes(bytes),
        }
    }

    /// Returns its type.
    pub fn value_type(&self) -> ValueType {
        match self {
            Value::Number(element, _) => ValueType::Number(*element),
            Value::Pointer(..) => ValueType::Pointer,
            Value::Bytes(_) => ValueType::Bytes,
        }
    }
}

/// Returns the addresses that a launch's allocations had, each tagged with its index.
pub(crate) fn addresses(launch: &Launch) -> AddressMap {
    AddressMap::new(launch.address_ranges())
}

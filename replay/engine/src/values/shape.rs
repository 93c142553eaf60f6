//! A walk through the values of one element, in the order in which C would declare them.

use super::value::ValueType;
use clreplay_format::types::{DataType, Kind};
use std::fmt::Write;
use std::ops::Range;

/// The most bytes of unknown type that count as one value.
pub(super) const BYTES_IN_VALUE: u64 = 16;

/// A type as a tree, which is quicker to walk than its table.
pub(super) enum Shape {
    /// One value of this type and size.
    Value(ValueType, u64),
    /// This many bytes of unknown type.
    Bytes(u64),
    /// Elements that follow each other.
    Array {
        element: Box<Shape>,
        length: u64,
        stride: u64,
    },
    /// The name, the offset and the shape of each member of a struct or a union.
    Members(Vec<(String, u64, Shape)>),
}

impl Shape {
    pub fn of(data_type: &DataType) -> Shape {
        let size = data_type.size();
        if size == 0 {
            return Shape::Members(Vec::new());
        }
        match data_type.kind() {
            Kind::Number(element) => Shape::Value(ValueType::Number(element), size),
            Kind::Pointer { .. } => Shape::Value(ValueType::Pointer, size),
            Kind::Opaque => Shape::Bytes(size),
            Kind::Array { element, length } => Shape::Array {
                element: Shape::of(&element).into(),
                length,
                stride: element.size(),
            },
            Kind::Struct(members) | Kind::Union(members) => {
                let members = members.into_iter();
                let shapes = members.map(|it| (it.name, it.offset, Shape::of(&it.of_type)));
                Shape::Members(shapes.collect())
            }
        }
    }

    /// Hands `take` the name, the type and the bytes of each value of an element that is called
    /// `name` and starts at `offset`. It leaves `name` as it was.
    pub fn walk<E>(
        &self,
        name: &mut String,
        offset: u64,
        take: &mut impl FnMut(&str, ValueType, Range<u64>) -> Result<(), E>,
    ) -> Result<(), E> {
        let own_length = name.len();
        match self {
            Shape::Value(of_type, size) => take(name, *of_type, offset..offset + size)?,
            Shape::Bytes(size) if *size <= BYTES_IN_VALUE => {
                take(name, ValueType::Bytes, offset..offset + size)?;
            }
            Shape::Bytes(size) => {
                for start in (0..*size).step_by(BYTES_IN_VALUE as usize) {
                    let end = (start + BYTES_IN_VALUE).min(*size);
                    let _ = write!(name, "[{start}-{}]", end - 1);
                    take(name, ValueType::Bytes, offset + start..offset + end)?;
                    name.truncate(own_length);
                }
            }
            Shape::Array {
                element,
                length,
                stride,
            } => {
                for index in 0..*length {
                    let _ = write!(name, "[{index}]");
                    element.walk(name, offset + index * stride, take)?;
                    name.truncate(own_length);
                }
            }
            Shape::Members(members) => {
                for (member_name, member_offset, shape) in members {
                    name.push('.');
                    name.push_str(member_name);
                    shape.walk(name, offset + member_offset, take)?;
                    name.truncate(own_length);
                }
            }
        }
        Ok(())
    }
}

//! The table of a program's types, as a bundle stores it.
//!
//! Types stand in one table, and name each other by their places in it. A type contains only
//! earlier ones, so none contains itself. A pointer may lead to any.

use crate::element::Element;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The place of a type in [`Types::table`].
pub type TypeIndex = usize;

/// All that is known of the types of one program on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Types {
    /// Each type that a parameter leads to.
    pub table: Vec<Type>,
    /// The parameters of each kernel, in order, by the kernel's name.
    pub kernels: BTreeMap<String, Vec<Parameter>>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    /// Its name, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type, if it is known.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub of_type: Option<TypeIndex>,
    /// The scalar or vector that OpenCL C declares it to be or to point to, also through typedefs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<TypeIndex>,
}

/// A type, with its layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Type {
    /// What the source calls it, such as `real` or `struct body`, if it has a name of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its size in bytes, with any padding at its end.
    pub size: u64,
    /// The power of two that its address is a multiple of.
    pub alignment: u64,
    /// What it is made of.
    pub form: Form,
}

impl Type {
    /// Returns one of OpenCL's scalars or vectors, which is aligned to its size.
    pub fn of_element(element: Element) -> Type {
        let Element { scalar, lanes, .. } = element;
        let size = element.size() as u64;
        Type {
            name: None,
            size,
            alignment: size.next_power_of_two(),
            form: Form::Number { scalar, lanes },
        }
    }
}

/// What a type is made of. A byte that belongs to no lane and to no field is padding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Form {
    /// A scalar, which has one lane, or a vector.
    Number {
        scalar: crate::element::Scalar,
        lanes: u8,
    },
    /// Elements that follow each other.
    Array { element: TypeIndex, length: u64 },
    /// Fields in the order of their offsets, of which no two overlap.
    Struct { fields: Vec<Field> },
    /// Fields that all start at its first byte.
    Union { fields: Vec<Field> },
    /// An address. `target` is the type of the elements that it leads to, if that is known.
    Pointer {
        space: AddressSpace,
        target: Option<TypeIndex>,
    },
    /// Bytes of which nothing is known, and which are not padding. An image or a sampler is one
    /// too.
    Opaque {},
}

/// A member of a struct or a union.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// Its name, unless it has none or the program does not tell it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where it starts, in bytes. In a packed struct it need not suit the alignment of its type.
    pub offset: u64,
    /// Its type.
    #[serde(rename = "type")]
    pub of_type: TypeIndex,
}

/// The address space that a pointer leads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

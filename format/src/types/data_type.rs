//! One type of a table, with the means to reach its parts.

use super::table::{AddressSpace, Field, Form, Type, TypeIndex, Types};
use crate::element::Element;
use bincode::{Decode, Encode};
use std::fmt;
use std::sync::Arc;

/// A type with its layout: a number, an array, a struct, a union or a pointer. It is cheap to
/// clone.
///
/// Two are equal if they are the same entry of equal tables.
#[derive(Clone, Encode, Decode)]
pub struct DataType {
    types: Arc<Types>,
    index: TypeIndex,
}

/// What a [`DataType`] is made of.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A scalar or a vector.
    Number(Element),
    /// Elements that follow each other.
    Array { element: DataType, length: u64 },
    /// Members in the order of their offsets. What lies between and after them is padding.
    Struct(Vec<Member>),
    /// Members that all start at its first byte.
    Union(Vec<Member>),
    /// An address, with the type of the elements that it leads to if that is known.
    Pointer {
        space: AddressSpace,
        target: Option<DataType>,
    },
    /// Bytes of which nothing is known, and which are not padding.
    Opaque,
}

/// A member of a struct or a union.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its name. If it has none, as in SPIR-V, the third is called `field2`.
    pub name: String,
    /// Where it starts, in bytes.
    pub offset: u64,
    /// Its type.
    pub of_type: DataType,
}

impl DataType {
    /// Returns the type at `index` of a table that has passed
    /// [`check_types`](crate::validate::check_types).
    pub fn new(types: Arc<Types>, index: TypeIndex) -> DataType {
        DataType { types, index }
    }

    /// Returns one of OpenCL's scalars or vectors. A pixel of three channels takes the room of
    /// three.
    pub fn of_element(element: Element) -> DataType {
        let types = Types {
            table: vec![Type::of_element(element)],
            ..Types::default()
        };
        DataType::new(Arc::new(types), 0)
    }

    /// Returns its size in bytes, with its padding. An empty struct or array has none.
    pub fn size(&self) -> u64 {
        self.entry().size
    }

    /// Returns what the source calls it, such as `real` or `struct body`.
    pub fn name(&self) -> Option<&str> {
        self.entry().name.as_deref()
    }

    /// Returns the scalar or vector that it is, if it is one.
    pub fn element(&self) -> Option<Element> {
        let Form::Number { scalar, lanes } = self.entry().form else {
            return None;
        };
        let lanes_bytes = scalar.size() as u64 * u64::from(lanes);
        Some(Element {
            scalar,
            lanes,
            packed: lanes == 3 && self.size() == lanes_bytes,
        })
    }

    /// Returns what it is made of.
    pub fn kind(&self) -> Kind {
        match self.entry().form {
            Form::Number { .. } => Kind::Number(self.element().expect("it is a number")),
            Form::Array { element, length } => Kind::Array {
                element: self.sibling(element),
                length,
            },
            Form::Struct { ref fields } => Kind::Struct(self.members(fields)),
            Form::Union { ref fields } => Kind::Union(self.members(fields)),
            Form::Pointer { space, target } => Kind::Pointer {
                space,
                target: target.map(|target| self.sibling(target)),
            },
            Form::Opaque {} => Kind::Opaque,
        }
    }

    /// Returns its table, and its index there.
    pub fn table_and_index(&self) -> (&Arc<Types>, TypeIndex) {
        (&self.types, self.index)
    }

    /// Appends its whole table to another, and returns its index there.
    pub fn copy_into(&self, table: &mut Vec<Type>) -> TypeIndex {
        let shift = table.len();
        for mut entry in self.types.table.iter().cloned() {
            match &mut entry.form {
                Form::Array { element, .. } => *element += shift,
                Form::Struct { fields } | Form::Union { fields } => {
                    for field in fields {
                        field.of_type += shift;
                    }
                }
                Form::Pointer { target, .. } => *target = target.map(|target| target + shift),
                Form::Number { .. } | Form::Opaque {} => {}
            }
            table.push(entry);
        }
        self.index + shift
    }

    fn entry(&self) -> &Type {
        &self.types.table[self.index]
    }

    /// Returns another type of the same table.
    fn sibling(&self, index: TypeIndex) -> DataType {
        DataType::new(self.types.clone(), index)
    }

    fn members(&self, fields: &[Field]) -> Vec<Member> {
        let member = |(place, field): (usize, &Field)| Member {
            name: field
                .name
                .clone()
                .unwrap_or_else(|| format!("field{place}")),
            offset: field.offset,
            of_type: self.sibling(field.of_type),
        };
        fields.iter().enumerate().map(member).collect()
    }
}

impl PartialEq for DataType {
    fn eq(&self, other: &DataType) -> bool {
        let has_same_table = Arc::ptr_eq(&self.types, &other.types) || self.types == other.types;
        self.index == other.index && has_same_table
    }
}

/// Words the type as people know it: `float4`, `Body`, `int[3][2]` or `float*`. A typedef of a
/// number is given as that number.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Kind::Number(element) => element.fmt(f),
            Kind::Array { .. } => {
                let mut lengths = String::new();
                let mut innermost = self.clone();
                while let Kind::Array { element, length } = innermost.kind() {
                    lengths += &format!("[{length}]");
                    innermost = element;
                }
                write!(f, "{innermost}{lengths}")
            }
            Kind::Struct(_) => f.write_str(self.name().unwrap_or("struct")),
            Kind::Union(_) => f.write_str(self.name().unwrap_or("union")),
            Kind::Opaque => f.write_str(self.name().unwrap_or("bytes")),
            Kind::Pointer { target: None, .. } => f.write_str("void*"),
            Kind::Pointer {
                target: Some(target),
                ..
            } => match target.kind() {
                // These could lead back to this pointer.
                Kind::Array { .. } | Kind::Pointer { .. } => f.write_str("pointer"),
                _ => write!(f, "{target}*"),
            },
        }
    }
}

impl fmt::Debug for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({} bytes)", self.size())
    }
}

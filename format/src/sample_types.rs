//! Types that are written out by hand, for the tests of every crate.

use crate::types::{AddressSpace, DataType, Field, Form, Type, Types};
use crate::validate::check_types;
use std::sync::Arc;

/// The size of an address.
const POINTER_BYTES: u64 = 8;

/// Returns the scalar or vector of this name.
pub fn number(name: &str) -> DataType {
    DataType::of_element(name.parse().expect("it is one of OpenCL's types"))
}

/// Returns an array.
pub fn array(element: DataType, length: u64) -> DataType {
    let mut table = Vec::new();
    let size = element.size() * length;
    let element = element.copy_into(&mut table);
    finish(table, None, size, Form::Array { element, length })
}

/// Returns a pointer to global memory.
pub fn pointer(target: Option<DataType>) -> DataType {
    let mut table = Vec::new();
    let target = target.map(|target| target.copy_into(&mut table));
    let space = AddressSpace::Global;
    finish(table, None, POINTER_BYTES, Form::Pointer { space, target })
}

/// Returns a struct, given the name, the offset and the type of each member.
pub fn structure<'a>(
    name: &str,
    size: u64,
    members: impl IntoIterator<Item = (&'a str, u64, DataType)>,
) -> DataType {
    let mut table = Vec::new();
    let fields = fields_in(&mut table, members);
    finish(table, Some(name), size, Form::Struct { fields })
}

/// Returns a union, given the name and the type of each member.
pub fn union<'a>(
    name: &str,
    size: u64,
    members: impl IntoIterator<Item = (&'a str, DataType)>,
) -> DataType {
    let mut table = Vec::new();
    let members = members.into_iter().map(|(name, it)| (name, 0, it));
    let fields = fields_in(&mut table, members);
    finish(table, Some(name), size, Form::Union { fields })
}

fn fields_in<'a>(
    table: &mut Vec<Type>,
    members: impl IntoIterator<Item = (&'a str, u64, DataType)>,
) -> Vec<Field> {
    let field = |(name, offset, of_type): (&str, u64, DataType)| Field {
        name: Some(name.into()),
        offset,
        of_type: of_type.copy_into(table),
    };
    members.into_iter().map(field).collect()
}

fn finish(mut table: Vec<Type>, name: Option<&str>, size: u64, form: Form) -> DataType {
    let index = table.len();
    table.push(Type {
        name: name.map(String::from),
        size,
        alignment: 1,
        form,
    });
    let types = Types {
        table,
        ..Types::default()
    };
    check_types(&types).expect("the sample is a valid type");
    DataType::new(Arc::new(types), index)
}

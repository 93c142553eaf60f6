//! Making a table of types, in which no type stands twice.

use super::table::{Form, Parameter, Type, TypeIndex, Types};
use crate::element::Element;
use std::collections::HashMap;

/// A table of types that is being made. Parts are added before what contains them.
#[derive(Default)]
pub struct Builder {
    types: Types,
    places: HashMap<Type, TypeIndex>,
}

impl Builder {
    /// Adds a type unless it is there, and returns its index.
    pub fn add(&mut self, new: Type) -> TypeIndex {
        if let Some(&index) = self.places.get(&new) {
            return index;
        }
        let index = self.add_distinct(new.clone());
        self.places.insert(new, index);
        index
    }

    /// Adds a type that is shared with no other, so that [`Builder::aim`] may change it.
    pub fn add_distinct(&mut self, new: Type) -> TypeIndex {
        self.types.table.push(new);
        self.types.table.len() - 1
    }

    /// Gives a target to a pointer that [`Builder::add_distinct`] added. That is how a struct comes
    /// to point to its own kind.
    pub fn aim(&mut self, pointer: TypeIndex, new_target: TypeIndex) {
        if let Form::Pointer { target, .. } = &mut self.types.table[pointer].form {
            *target = Some(new_target);
        }
    }

    /// Adds one of OpenCL's scalars or vectors.
    pub fn add_element(&mut self, element: Element) -> TypeIndex {
        self.add(Type::of_element(element))
    }

    /// Returns a type that has been added.
    pub fn get(&self, index: TypeIndex) -> &Type {
        &self.types.table[index]
    }

    /// States a kernel's parameters.
    pub fn set_kernel(&mut self, name: String, parameters: Vec<Parameter>) {
        self.types.kernels.insert(name, parameters);
    }

    /// Returns the table. It must pass [`check_types`](crate::validate::check_types) before use.
    pub fn finish(self) -> Types {
        self.types
    }
}

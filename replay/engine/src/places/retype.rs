//! Makes a struct in which one field has a type that the user has stated.

use super::error::PlaceError;
use super::selected::{Hop, Selected};
use clreplay_format::types::{DataType, Field, Form, Kind, Type, TypeIndex, Types};
use clreplay_format::validate::check_types;
use std::sync::Arc;

/// Returns the type of the elements that hold a field, with `stated` as the field's type. Where
/// that is smaller, the field becomes an array of it. A union on the way keeps only that member.
pub(super) fn with_field(field: &Selected, stated: &DataType) -> Result<DataType, PlaceError> {
    let whole = field.part.data_type.as_ref().expect("it has a field");
    let mut edit = Edit {
        table: whole.table_and_index().0.table.clone(),
        label: &field.label,
        stated,
    };
    let index = edit.rebuild(whole, &field.path)?;
    let types = Types {
        table: edit.table,
        ..Types::default()
    };
    check_types(&types).map_err(|_| PlaceError::TypeTooComplex(field.label.clone()))?;
    Ok(DataType::new(Arc::new(types), index))
}

/// A copy of a table, to which the changed types are added.
struct Edit<'a> {
    table: Vec<Type>,
    label: &'a str,
    stated: &'a DataType,
}

impl Edit<'_> {
    /// Adds a copy of a type in which what `path` leads to is replaced, and returns its index.
    fn rebuild(&mut self, old: &DataType, path: &[Hop]) -> Result<TypeIndex, PlaceError> {
        let [hop, rest @ ..] = path else {
            return self.fill(old.size());
        };
        let mut new = self.table[old.table_and_index().1].clone();
        match (old.kind(), hop, &mut new.form) {
            (
                Kind::Array { element, length },
                Hop::Elements { indices, .. },
                Form::Array { element: index, .. },
            ) if indices.count() == length => *index = self.rebuild(&element, rest)?,
            (
                Kind::Struct(members) | Kind::Union(members),
                Hop::Member { name, .. },
                Form::Struct { fields } | Form::Union { fields },
            ) => {
                let place = members.iter().position(|member| member.name == *name);
                let place = place.expect("the path was found in this type");
                fields[place].of_type = self.rebuild(&members[place].of_type, rest)?;
                fields[place].name = Some(name.clone());
                if let Form::Union { fields } = &new.form {
                    new.form = self.only_member(fields[place].clone(), new.size);
                }
            }
            _ => return Err(PlaceError::TypeForPartOfField(self.label.into())),
        }
        Ok(self.add(new))
    }

    /// Returns what a union of this size is if it holds one member. Nothing is known of the rest.
    fn only_member(&mut self, member: Field, size: u64) -> Form {
        let end = self.table[member.of_type].size;
        let mut fields = vec![member];
        if end < size {
            fields.push(Field {
                name: None,
                offset: end,
                of_type: self.add_unnamed(size - end, Form::Opaque {}),
            });
        }
        Form::Struct { fields }
    }

    /// Adds the stated type, or an array of it, to fill so many bytes.
    fn fill(&mut self, bytes: u64) -> Result<TypeIndex, PlaceError> {
        let size = self.stated.size();
        if bytes == 0 || !bytes.is_multiple_of(size) {
            return Err(PlaceError::TypeDoesNotFit {
                label: self.label.into(),
                bytes,
                type_name: self.stated.to_string(),
                size,
            });
        }
        let element = self.stated.copy_into(&mut self.table);
        Ok(match bytes / size {
            1 => element,
            length => self.add_unnamed(bytes, Form::Array { element, length }),
        })
    }

    fn add_unnamed(&mut self, size: u64, form: Form) -> TypeIndex {
        self.add(Type {
            name: None,
            size,
            alignment: 1,
            form,
        })
    }

    fn add(&mut self, new: Type) -> TypeIndex {
        self.table.push(new);
        self.table.len() - 1
    }
}

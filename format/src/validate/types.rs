//! The checks of a table of types. Whoever walks a type that passes them stays inside its bytes,
//! and comes to an end.

use super::invalid::{Invalid, InvalidType, require};
use super::memory::is_alignment;
use crate::element::Element;
use crate::limits::{ALLOCATION_BYTES, ARGUMENTS, TYPE_DEPTH, TYPE_LEAVES, TYPES};
use crate::types::{Field, Form, Type, TypeIndex, Types};

/// The sizes that an address has on some device.
const POINTER_SIZES: [u64; 2] = [4, 8];

/// Fails if the types contradict each other, or exceed a limit.
pub fn check_types(types: &Types) -> Result<(), Invalid> {
    let table = &types.table;
    require(table.len() <= TYPES, Invalid::TooManyTypes)?;
    let mut extents = Vec::with_capacity(table.len());
    for index in 0..table.len() {
        let extent = check_type(table, index)
            .and_then(|()| extent_of(&table[index], &extents))
            .map_err(|fault| Invalid::Type(index, fault))?;
        extents.push(extent);
    }
    for parameters in types.kernels.values() {
        require(parameters.len() <= ARGUMENTS, Invalid::TooManyArguments)?;
        for index in parameters
            .iter()
            .flat_map(|it| [it.of_type, it.element])
            .flatten()
        {
            require(index < table.len(), Invalid::NoSuchType(index))?;
        }
    }
    Ok(())
}

fn check_type(table: &[Type], index: TypeIndex) -> Result<(), InvalidType> {
    let Type {
        size,
        alignment,
        ref form,
        ..
    } = table[index];
    require(size <= ALLOCATION_BYTES, InvalidType::Size)?;
    require(is_alignment(alignment), InvalidType::Alignment)?;

    let earlier = &table[..index];
    match *form {
        Form::Number { scalar, lanes } => {
            let is_this = |it: &Element| it.scalar == scalar && it.lanes == lanes && !it.packed;
            let element = Element::all().find(is_this);
            let has_its_size = element.is_some_and(|element| element.size() as u64 == size);
            require(has_its_size, InvalidType::Size)
        }
        Form::Array { element, length } => {
            let elements_size = size_of_part(earlier, element)?.checked_mul(length);
            require(elements_size == Some(size), InvalidType::Size)
        }
        Form::Struct { ref fields } => {
            let mut end = 0;
            for field in fields {
                require(field.offset >= end, InvalidType::FieldPlace)?;
                end = end_of(earlier, field)?;
            }
            require(end <= size, InvalidType::FieldPlace)
        }
        Form::Union { ref fields } => {
            for field in fields {
                let fits = field.offset == 0 && end_of(earlier, field)? <= size;
                require(fits, InvalidType::FieldPlace)?;
            }
            Ok(())
        }
        Form::Pointer { target, .. } => {
            require(POINTER_SIZES.contains(&size), InvalidType::Size)?;
            let has_target = target.is_none_or(|target| target < table.len());
            require(has_target, InvalidType::NoSuchTarget)
        }
        Form::Opaque {} => Ok(()),
    }
}

/// Returns the size of a type that another one contains.
fn size_of_part(earlier: &[Type], index: TypeIndex) -> Result<u64, InvalidType> {
    let part = earlier.get(index).ok_or(InvalidType::ContainsLaterType)?;
    Ok(part.size)
}

fn end_of(earlier: &[Type], field: &Field) -> Result<u64, InvalidType> {
    let size = size_of_part(earlier, field.of_type)?;
    Ok(field.offset.saturating_add(size))
}

/// How long a walk through a type is.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// How many types lie within each other.
    depth: usize,
    /// How many parts have no parts of their own. An array's element counts once.
    leaves: u64,
}

/// Returns the extent of a checked type, given that of each earlier one.
fn extent_of(checked: &Type, extents: &[Extent]) -> Result<Extent, InvalidType> {
    let parts = match &checked.form {
        Form::Array { element, .. } => vec![extents[*element]],
        Form::Struct { fields } | Form::Union { fields } => {
            fields.iter().map(|field| extents[field.of_type]).collect()
        }
        Form::Number { .. } | Form::Pointer { .. } | Form::Opaque {} => Vec::new(),
    };
    let depth = parts.iter().map(|part| part.depth).max().unwrap_or(0) + 1;
    let leaves = parts.iter().map(|part| part.leaves).sum::<u64>().max(1);
    require(depth <= TYPE_DEPTH, InvalidType::TooDeep)?;
    require(leaves <= TYPE_LEAVES, InvalidType::TooManyLeaves)?;
    Ok(Extent { depth, leaves })
}

//! What a module still tells of how its source spelled a type.

use crate::element::Element;
use crate::kernel_name;
use crate::types::{Builder, Form, TypeIndex};

/// Returns what the source calls the struct that LLVM calls `class.sycl::_V1::range.32`. SYCL's
/// compiler also puts `__generated_` before the names of the structs that it passes to a kernel.
pub(super) fn source_name(name: &str) -> Option<String> {
    let mut parts = name.split('.');
    let name = match parts.next()? {
        "struct" | "class" | "union" => parts.next()?,
        other => other,
    };
    let name = name.replace("__generated_", "");
    let is_anonymous = name.is_empty() || name.ends_with("::") || name == "anon";
    (!is_anonymous).then(|| kernel_name::of_type(&name))
}

/// Gives an integer, or a pointer to integers, the sign that the source spells out.
pub(super) fn with_sign(builder: &mut Builder, index: TypeIndex, spelled: &str) -> TypeIndex {
    let mut own = builder.get(index).clone();
    match (&mut own.form, spelled.strip_suffix('*')) {
        (
            Form::Pointer {
                target: Some(target),
                ..
            },
            Some(spelled),
        ) if !spelled.ends_with('*') => {
            *target = with_sign(builder, *target, spelled);
        }
        (Form::Number { scalar, lanes }, None) => {
            if let Ok(signed) = spelled.parse::<Element>()
                && signed.lanes == *lanes
                && scalar.name().strip_prefix('u') == Some(signed.scalar.name())
            {
                *scalar = signed.scalar;
            }
        }
        _ => return index,
    }
    builder.add(own)
}

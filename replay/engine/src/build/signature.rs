//! Tells whether an edited kernel still takes the recorded arguments.
//!
//! A driver checks little more than an argument's size. So without this check, a kernel whose
//! `float*` has become an `int*` would run on the recorded floats.

use clreplay_format::program::Program;
use clreplay_format::signature::{Parameter, Signature, Space};

/// The way in which an edit has changed what a kernel's arguments mean.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SignatureChange {
    /// The kernel has more parameters, or fewer.
    #[error("it took {recorded} arguments, and now takes {edited}")]
    Count {
        /// How many the recorded kernel has.
        recorded: usize,
        /// How many the edited kernel has.
        edited: usize,
    },
    /// A parameter has another type, or another has taken its place.
    #[error("argument {index} was {recorded}, and is now {edited}")]
    Parameter {
        /// The parameter's position.
        index: usize,
        /// Its recorded declaration.
        recorded: String,
        /// Its edited declaration.
        edited: String,
    },
}

/// What a signature says about the signs of its integers.
#[derive(Clone, Copy, PartialEq)]
enum Signs {
    Known,
    /// SPIR-V's integers have none, so `int` and `uint` cannot be told apart.
    Unknown,
}

/// Fails with the first difference that matters. Names and qualifiers may change.
pub(crate) fn compare_signatures(
    recorded: &Signature,
    edited: &Signature,
    recorded_program: &Program,
) -> Result<(), SignatureChange> {
    if recorded.len() != edited.len() {
        return Err(SignatureChange::Count {
            recorded: recorded.len(),
            edited: edited.len(),
        });
    }
    let signs = signs_of(recorded_program);
    for (index, (before, after)) in recorded.iter().zip(edited).enumerate() {
        let is_known = !before.type_name.is_empty();
        if is_known && (is_retyped(before, after, signs) || has_moved(before, after, edited)) {
            return Err(SignatureChange::Parameter {
                index,
                recorded: describe(before, after),
                edited: describe(after, before),
            });
        }
    }
    Ok(())
}

fn signs_of(program: &Program) -> Signs {
    if program.has_spirv() {
        Signs::Unknown
    } else {
        Signs::Known
    }
}

fn is_retyped(before: &Parameter, after: &Parameter, signs: Signs) -> bool {
    let is_pointer = |parameter: &Parameter| parameter.type_name.ends_with('*');
    let is_local = |parameter: &Parameter| parameter.space == Space::Local;
    if is_pointer(before) != is_pointer(after) || is_local(before) != is_local(after) {
        return true;
    }
    let is_renamed = before.type_name != after.type_name;
    match (before.element, after.element) {
        (Some(before), Some(after)) => {
            let are_integers = !before.scalar.is_float() && !after.scalar.is_float();
            if are_integers && signs == Signs::Unknown {
                return before.size() != after.size() || before.lanes != after.lanes;
            }
            before != after
        }
        (Some(_), None) | (None, Some(_)) => is_renamed,
        // A struct may be given another name. The name of an image's type is its meaning.
        (None, None) => is_renamed && (before.is_opaque() || after.is_opaque()),
    }
}

/// Returns whether the name of `before` now belongs to a parameter in another position.
fn has_moved(before: &Parameter, after: &Parameter, edited: &Signature) -> bool {
    !before.name.is_empty()
        && before.name != after.name
        && edited.iter().any(|other| other.name == before.name)
}

/// Words a parameter's declaration. Where its `counterpart` spells the type in the same way, it
/// adds what that spelling stands for: `` `real* out` (float) ``.
fn describe(parameter: &Parameter, counterpart: &Parameter) -> String {
    let space = match parameter.space {
        Space::Local => "local ",
        _ => "",
    };
    let declaration = format!("`{space}{} {}`", parameter.type_name, parameter.name);
    match parameter.element {
        Some(element) if parameter.type_name == counterpart.type_name => {
            format!("{declaration} ({element})")
        }
        _ => declaration,
    }
}

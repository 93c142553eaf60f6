//! The plan's bindings, with variables in place of allocations and literals in place of bytes.

use super::literals::Literals;
use super::memory::ScriptImage;
use crate::plan::Binding;
use crate::rules::Check;
use serde::Serialize;

/// An argument, as the templates see it.
#[derive(Serialize)]
pub(super) struct ScriptArgument {
    /// Its name, for a comment.
    label: String,
    #[serde(flatten)]
    binding: ScriptBinding,
}

/// A [`Binding`], which describes the variants. Each `memory` is the name of a variable.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum ScriptBinding {
    Bytes(Literals),
    Local {
        size: u64,
    },
    Null,
    Whole {
        memory: String,
    },
    SubBuffer {
        memory: String,
        offset: u64,
        size: u64,
    },
    ImageView {
        memory: String,
        offset: u64,
        row_pitch: u64,
        image: ScriptImage,
    },
    SameAs {
        argument: usize,
    },
    Pointer {
        memory: String,
        offset: u64,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// Describes each argument. `variables` has the name of each allocation.
pub(super) fn of(
    bindings: &[Binding],
    checks: &[Check],
    variables: &[String],
) -> Vec<ScriptArgument> {
    let arguments = bindings.iter().zip(checks);
    arguments
        .map(|(&binding, check)| ScriptArgument {
            label: check.name.clone(),
            binding: translate(binding, check, variables),
        })
        .collect()
}

fn translate(binding: Binding, check: &Check, variables: &[String]) -> ScriptBinding {
    match binding {
        Binding::Bytes(bytes) => ScriptBinding::Bytes(Literals::new(bytes, check.element)),
        Binding::Local { size } => ScriptBinding::Local { size },
        Binding::Null => ScriptBinding::Null,
        Binding::Whole { allocation } => ScriptBinding::Whole {
            memory: variables[allocation].clone(),
        },
        Binding::SubBuffer {
            allocation,
            offset,
            size,
        } => ScriptBinding::SubBuffer {
            memory: variables[allocation].clone(),
            offset,
            size,
        },
        Binding::ImageView {
            allocation,
            offset,
            row_pitch,
            shape,
        } => ScriptBinding::ImageView {
            memory: variables[allocation].clone(),
            offset,
            row_pitch,
            image: shape.into(),
        },
        Binding::SameAs { argument } => ScriptBinding::SameAs { argument },
        Binding::Pointer { allocation, offset } => ScriptBinding::Pointer {
            memory: variables[allocation].clone(),
            offset,
        },
        Binding::Sampler {
            normalized,
            addressing,
            filter,
        } => ScriptBinding::Sampler {
            normalized,
            addressing,
            filter,
        },
    }
}

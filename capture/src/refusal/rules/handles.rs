//! The objects that a call names: each must exist, have the right type, and share one context.

use crate::refusal::reason::Reason;
use opencl_sys::*;
use std::fmt;

/// What a handle names, or is meant to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Context,
    Queue,
    Program,
    Kernel,
    Sampler,
    /// A memory object of any type.
    Memory,
    /// A buffer or a sub-buffer.
    Buffer,
    /// A buffer that is no sub-buffer.
    WholeBuffer,
    SubBuffer,
    Image,
}

impl Type {
    pub fn is_memory(self) -> bool {
        self.statuses().first() == Some(&CL_INVALID_MEM_OBJECT)
    }

    /// Returns whether an object that is known to be a `found` may be one of these.
    pub fn admits(self, found: Type) -> bool {
        match (self, found) {
            (Type::Memory, _) => found.is_memory(),
            (_, Type::Memory) => self.is_memory(),
            (Type::Buffer, Type::WholeBuffer | Type::SubBuffer) => true,
            _ => self == found,
        }
    }

    /// Returns the status for a handle that is not one of these.
    pub fn statuses(self) -> &'static [i32] {
        match self {
            Type::Context => &[CL_INVALID_CONTEXT],
            Type::Queue => &[CL_INVALID_COMMAND_QUEUE],
            Type::Program => &[CL_INVALID_PROGRAM],
            Type::Kernel => &[CL_INVALID_KERNEL],
            Type::Sampler => &[CL_INVALID_SAMPLER],
            Type::Memory | Type::Buffer | Type::WholeBuffer | Type::SubBuffer | Type::Image => {
                &[CL_INVALID_MEM_OBJECT]
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Type::Context => "a context",
            Type::Queue => "a queue",
            Type::Program => "a program",
            Type::Kernel => "a kernel",
            Type::Sampler => "a sampler",
            Type::Memory => "a memory object",
            Type::Buffer | Type::WholeBuffer => "a buffer",
            Type::SubBuffer => "a sub-buffer",
            Type::Image => "an image",
        })
    }
}

/// What the registry knows of a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    Null,
    Live(Type),
    /// No live object has it.
    Nothing,
    /// It is not in the registry, but a function that we do not know may have made it.
    Unknown,
}

/// What is wrong with a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("is NULL, and must be {0}")]
    Null(Type),
    #[error("has been released, or never was {0}")]
    Gone(Type),
    #[error("is {found}, and must be {wanted}")]
    OtherType { found: Type, wanted: Type },
}

impl Misfit {
    /// Returns what is wrong with a handle that must name an object of the type `wanted`.
    pub fn of(found: Found, wanted: Type) -> Option<Misfit> {
        match found {
            Found::Null => Some(Misfit::Null(wanted)),
            Found::Nothing => Some(Misfit::Gone(wanted)),
            Found::Live(found) if !wanted.admits(found) => {
                Some(Misfit::OtherType { found, wanted })
            }
            Found::Live(_) | Found::Unknown => None,
        }
    }

    pub fn wanted(self) -> Type {
        match self {
            Misfit::Null(wanted) | Misfit::Gone(wanted) | Misfit::OtherType { wanted, .. } => {
                wanted
            }
        }
    }
}

/// An object that a call names.
pub struct Named {
    pub parameter: &'static str,
    pub wanted: Type,
    pub found: Found,
    /// The handle of its context.
    pub context: Option<u64>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum HandleReason {
    #[error("`{parameter}` {misfit}")]
    Invalid {
        parameter: &'static str,
        misfit: Misfit,
    },
    #[error("`{parameter}` belongs to another context than `{first}`")]
    OtherContext {
        parameter: &'static str,
        first: &'static str,
    },
}

impl Reason for HandleReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            HandleReason::Invalid { misfit, .. } => misfit.wanted().statuses(),
            HandleReason::OtherContext { .. } => &[CL_INVALID_CONTEXT],
        }
    }
}

/// Checks the objects that a call names, in the order of its parameters.
pub fn check(objects: &[Named]) -> Vec<HandleReason> {
    let mut reasons = Vec::new();
    let first = objects.iter().find(|object| object.context.is_some());
    for object in objects {
        let parameter = object.parameter;
        if let Some(misfit) = Misfit::of(object.found, object.wanted) {
            reasons.push(HandleReason::Invalid { parameter, misfit });
        } else if let Some(first) = first
            && object.context.is_some()
            && object.context != first.context
        {
            let first = first.parameter;
            reasons.push(HandleReason::OtherContext { parameter, first });
        }
    }
    reasons
}

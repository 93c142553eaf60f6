//! Setting one argument of a kernel.

use super::handles::{Found, Misfit, Type};
use crate::refusal::reason::Reason;
use clreplay_format::text::count;
use opencl_sys::*;
use std::fmt;

/// The size of a `cl_mem` and of a `cl_sampler`.
const HANDLE_BYTES: u64 = size_of::<cl_mem>() as u64;

/// A kernel's parameter, as far as the driver or the source tells of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub index: usize,
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub takes: Takes,
}

/// Words it as `argument 1 (float scale)`.
impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "argument {}", self.index)?;
        match (&self.type_name, &self.name) {
            (Some(type_name), Some(name)) => write!(formatter, " ({type_name} {name})"),
            (Some(word), None) | (None, Some(word)) => write!(formatter, " ({word})"),
            (None, None) => Ok(()),
        }
    }
}

/// What a parameter is to be given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    /// A value, with its size if its type is one of OpenCL C's own.
    Value(Option<u64>),
    Global,
    Constant,
    Local,
    /// An image, with the `cl_mem_flags` that forbid what the kernel does with it.
    Image {
        forbidding_flags: u64,
    },
    Sampler,
    Unknown,
}

/// What `clSetKernelArg` is given.
pub struct Given {
    pub size: u64,
    /// It is `None` where `arg_value` is NULL.
    pub value: Option<GivenValue>,
}

/// What `arg_value` points to, taken as a handle.
pub struct GivenValue {
    pub found: Found,
    /// Whether it lies in an SVM or USM allocation.
    pub is_address: bool,
    /// Whether `arg_value` is itself the handle of a memory object.
    pub lacks_indirection: bool,
    /// The flags of a memory object.
    pub flags: u64,
    pub has_other_context: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ArgumentReason {
    #[error("there is no argument {index}: the kernel has {}", count(*.arity, "argument"))]
    NoSuchIndex { index: u32, arity: usize },
    #[error("{} for {parameter}, which takes {wanted}", count(*.given, "byte"))]
    Size {
        parameter: Parameter,
        given: u64,
        wanted: u64,
    },
    #[error(
        "{} for {parameter}, whose type has another size on the device", count(*.given, "byte")
    )]
    SizeOfOwnType { parameter: Parameter, given: u64 },
    #[error(
        "{} for {parameter}, which takes the {HANDLE_BYTES} of a handle", count(*.given, "byte")
    )]
    SizeOfHandle { parameter: Parameter, given: u64 },
    #[error("`arg_value` is NULL, and {0} takes a value")]
    NoValue(Parameter),
    #[error("{0} is local memory, so `arg_value` must be NULL")]
    ValueForLocal(Parameter),
    #[error("{0} is local memory, whose size may not be 0")]
    EmptyLocal(Parameter),
    #[error("the value for {parameter} {misfit}")]
    Object {
        parameter: Parameter,
        misfit: Misfit,
    },
    #[error("`arg_value` is a cl_mem, and {0} takes the address of one")]
    HandleForItsAddress(Parameter),
    #[error(
        "the value for {0} is an SVM or USM pointer, which is set with clSetKernelArgSVMPointer \
         or clSetKernelArgMemPointerINTEL"
    )]
    AddressForHandle(Parameter),
    #[error("the memory for {0} belongs to another context than the kernel")]
    OtherContext(Parameter),
    #[error("the kernel writes to {0}, and the image was made with CL_MEM_READ_ONLY")]
    ReadOnlyImage(Parameter),
    #[error("the kernel reads {0}, and the image was made with CL_MEM_WRITE_ONLY")]
    WriteOnlyImage(Parameter),
    #[error("{0} is no pointer to global or constant memory")]
    TakesNoAddress(Parameter),
}

impl Reason for ArgumentReason {
    fn statuses(&self) -> &'static [i32] {
        use ArgumentReason::*;
        match self {
            NoSuchIndex { .. } => &[CL_INVALID_ARG_INDEX],
            Size { .. } | SizeOfOwnType { .. } | EmptyLocal(_) => &[CL_INVALID_ARG_SIZE],
            SizeOfHandle { .. } => &[CL_INVALID_ARG_SIZE, CL_INVALID_MEM_OBJECT],
            NoValue(_) => &[
                CL_INVALID_ARG_VALUE,
                CL_INVALID_MEM_OBJECT,
                CL_INVALID_SAMPLER,
            ],
            ValueForLocal(_) | ReadOnlyImage(_) | WriteOnlyImage(_) => &[CL_INVALID_ARG_VALUE],
            Object { misfit, .. } if misfit.wanted() == Type::Sampler => {
                &[CL_INVALID_SAMPLER, CL_INVALID_ARG_VALUE]
            }
            // Of a parameter that nothing tells of, only this status shows that it takes memory.
            Object { parameter, .. } | HandleForItsAddress(parameter)
                if parameter.takes == Takes::Unknown =>
            {
                &[CL_INVALID_MEM_OBJECT]
            }
            Object { .. } | HandleForItsAddress(_) | AddressForHandle(_) => {
                &[CL_INVALID_MEM_OBJECT, CL_INVALID_ARG_VALUE]
            }
            OtherContext(_) => &[CL_INVALID_CONTEXT],
            TakesNoAddress(_) => &[CL_INVALID_ARG_VALUE, CL_INVALID_ARG_INDEX],
        }
    }
}

/// Checks an index among the `arity` parameters of a kernel.
pub fn check_index(index: u32, arity: usize) -> Option<ArgumentReason> {
    (index as usize >= arity).then_some(ArgumentReason::NoSuchIndex { index, arity })
}

/// Checks a parameter that is given an SVM, USM or device address.
pub fn check_address(parameter: Parameter) -> Option<ArgumentReason> {
    match parameter.takes {
        Takes::Global | Takes::Constant | Takes::Unknown => None,
        _ => Some(ArgumentReason::TakesNoAddress(parameter)),
    }
}

/// Checks what `clSetKernelArg` gives a parameter.
pub fn check(parameter: &Parameter, given: &Given) -> Vec<ArgumentReason> {
    let reasons = [
        check_size(parameter.clone(), given.size),
        check_value(parameter.clone(), given),
    ];
    reasons.into_iter().flatten().collect()
}

fn check_size(parameter: Parameter, given: u64) -> Option<ArgumentReason> {
    match parameter.takes {
        Takes::Value(Some(wanted)) => (given != wanted).then_some(ArgumentReason::Size {
            parameter,
            given,
            wanted,
        }),
        // Only the status tells that the size is wrong, and this says of what.
        Takes::Value(None) => Some(ArgumentReason::SizeOfOwnType { parameter, given }),
        Takes::Local => (given == 0).then_some(ArgumentReason::EmptyLocal(parameter)),
        Takes::Global | Takes::Constant | Takes::Image { .. } | Takes::Sampler => {
            (given != HANDLE_BYTES).then_some(ArgumentReason::SizeOfHandle { parameter, given })
        }
        Takes::Unknown => None,
    }
}

fn check_value(parameter: Parameter, given: &Given) -> Option<ArgumentReason> {
    let Some(value) = &given.value else {
        let needs_one = matches!(
            parameter.takes,
            Takes::Value(_) | Takes::Image { .. } | Takes::Sampler
        );
        return needs_one.then_some(ArgumentReason::NoValue(parameter));
    };
    let wanted = match parameter.takes {
        Takes::Value(_) => return None,
        Takes::Local => return Some(ArgumentReason::ValueForLocal(parameter)),
        // A pointer may be NULL.
        Takes::Global | Takes::Constant | Takes::Unknown if value.found == Found::Null => {
            return None;
        }
        Takes::Global | Takes::Constant => Type::Buffer,
        Takes::Image { .. } => Type::Image,
        Takes::Sampler => Type::Sampler,
        Takes::Unknown => Type::Memory,
    };
    if given.size != HANDLE_BYTES {
        return None;
    }
    check_object(parameter, value, wanted)
}

fn check_object(parameter: Parameter, value: &GivenValue, wanted: Type) -> Option<ArgumentReason> {
    if wanted.is_memory() && value.lacks_indirection {
        return Some(ArgumentReason::HandleForItsAddress(parameter));
    }
    if wanted == Type::Buffer && value.is_address {
        return Some(ArgumentReason::AddressForHandle(parameter));
    }
    if let Some(misfit) = Misfit::of(value.found, wanted) {
        return Some(ArgumentReason::Object { parameter, misfit });
    }
    if value.has_other_context {
        return Some(ArgumentReason::OtherContext(parameter));
    }
    let Takes::Image { forbidding_flags } = parameter.takes else {
        return None;
    };
    match value.flags & forbidding_flags {
        CL_MEM_READ_ONLY => Some(ArgumentReason::ReadOnlyImage(parameter)),
        CL_MEM_WRITE_ONLY => Some(ArgumentReason::WriteOnlyImage(parameter)),
        _ => None,
    }
}

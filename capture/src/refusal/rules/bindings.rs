//! What a kernel's arguments are set to when it is launched.

use super::arguments::{Parameter, Takes};
use crate::refusal::reason::Reason;
use clreplay_format::text::join_truncated;
use opencl_sys::*;

/// How many arguments a reason names.
const MOST_NAMED: usize = 8;

/// What an argument is set to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Unset,
    /// A size without a value.
    Size(u64),
    Memory {
        /// Its size, if it is a buffer.
        bytes: Option<u64>,
        has_other_context: bool,
    },
    /// Something of a handle's size that is no live memory object.
    NoMemory,
    Other,
}

/// What the device allows a kernel.
pub struct Limits {
    pub local_bytes: u64,
    pub constant_bytes: u64,
    pub constant_arguments: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BindingReason {
    #[error("nothing is set for {}", join_truncated(.0, MOST_NAMED))]
    Unset(Vec<Parameter>),
    #[error("the memory object that was set as {0} has been released")]
    Released(Parameter),
    #[error("the memory of {0} belongs to another context than the queue")]
    OtherContext(Parameter),
    #[error(
        "{bytes} bytes of local memory, where the device has {most} (CL_DEVICE_LOCAL_MEM_SIZE)"
    )]
    LocalMemory { bytes: u64, most: u64 },
    #[error(
        "{bytes} bytes of constant memory in {parameter}, where the device allows {most} \
         (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)"
    )]
    ConstantMemory {
        parameter: Parameter,
        bytes: u64,
        most: u64,
    },
    #[error(
        "{count} arguments in constant memory, where the device allows {most} \
         (CL_DEVICE_MAX_CONSTANT_ARGS)"
    )]
    ConstantArguments { count: u64, most: u64 },
}

impl Reason for BindingReason {
    fn statuses(&self) -> &'static [i32] {
        use BindingReason::*;
        match self {
            Unset(_) => &[CL_INVALID_KERNEL_ARGS],
            Released(_) => &[CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL_ARGS],
            OtherContext(_) => &[CL_INVALID_CONTEXT, CL_INVALID_KERNEL_ARGS],
            LocalMemory { .. } | ConstantMemory { .. } | ConstantArguments { .. } => &[
                CL_OUT_OF_RESOURCES,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                CL_OUT_OF_HOST_MEMORY,
            ],
        }
    }
}

/// Checks that every argument is set to something that the launch can use.
pub fn check(arguments: &[(Parameter, Bound)]) -> Vec<BindingReason> {
    let mut reasons = Vec::new();
    let mut unset = Vec::new();
    for (parameter, bound) in arguments {
        let takes_memory = matches!(
            parameter.takes,
            Takes::Global | Takes::Constant | Takes::Image { .. }
        );
        match bound {
            Bound::Unset => unset.push(parameter.clone()),
            Bound::NoMemory if takes_memory => {
                reasons.push(BindingReason::Released(parameter.clone()));
            }
            Bound::Memory {
                has_other_context: true,
                ..
            } => reasons.push(BindingReason::OtherContext(parameter.clone())),
            _ => {}
        }
    }
    if !unset.is_empty() {
        reasons.push(BindingReason::Unset(unset));
    }
    reasons
}

/// Checks a launch's local memory. `reported` is the driver's figure for the kernel, which should
/// include the arguments, and on some drivers does not.
pub fn check_local_memory(
    arguments: &[(Parameter, Bound)],
    reported: u64,
    limits: &Limits,
) -> Option<BindingReason> {
    let sizes = arguments.iter().map(|(parameter, bound)| match bound {
        Bound::Size(bytes) if matches!(parameter.takes, Takes::Local | Takes::Unknown) => *bytes,
        _ => 0,
    });
    let bytes = reported.max(sizes.fold(0, u64::saturating_add));
    let most = limits.local_bytes;
    (bytes > most).then_some(BindingReason::LocalMemory { bytes, most })
}

/// Checks a launch's constant memory.
pub fn check_constant_memory(
    arguments: &[(Parameter, Bound)],
    limits: &Limits,
) -> Vec<BindingReason> {
    let mut reasons = Vec::new();
    let mut count = 0;
    for (parameter, bound) in arguments {
        if parameter.takes != Takes::Constant {
            continue;
        }
        count += 1;
        if let &Bound::Memory {
            bytes: Some(bytes), ..
        } = bound
            && bytes > limits.constant_bytes
        {
            reasons.push(BindingReason::ConstantMemory {
                parameter: parameter.clone(),
                bytes,
                most: limits.constant_bytes,
            });
        }
    }
    let most = limits.constant_arguments;
    if count > most {
        reasons.push(BindingReason::ConstantArguments { count, most });
    }
    reasons
}

//! Making kernels, and setting their arguments.

use super::inquiry::{Inquiry, find};
use super::parameters;
use crate::api::{Handle, ProgramRef, Value, args};
use crate::cl::{BuildOf, Info};
use crate::objects::allocations;
use crate::peek;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::arguments::{self, Given, GivenValue, Parameter};
use crate::refusal::rules::handles::Found;
use crate::refusal::rules::programs::{self, Build, ProgramReason};
use opencl_sys::*;

/// How much of a kernel's name is read.
const NAME_BYTES: usize = 4096;

pub fn create(inquiry: Inquiry, args: args::clCreateKernel, reasons: &mut Reasons) -> Option<()> {
    let address = args.kernel_name.to_raw();
    if address == 0 {
        reasons.add([ProgramReason::NoName]);
    }
    let names = kernel_names(inquiry.program()?, reasons)?;
    let bytes = peek::c_string(address, NAME_BYTES)?;
    let wanted = bytes.split(|&byte| byte == 0).next()?;
    reasons.add(programs::check_name(
        &String::from_utf8_lossy(wanted),
        names,
    ));
    Some(())
}

pub fn create_all(
    inquiry: Inquiry,
    args: args::clCreateKernelsInProgram,
    reasons: &mut Reasons,
) -> Option<()> {
    let names = kernel_names(inquiry.program()?, reasons)?;
    if !args.kernels.is_null() {
        reasons.add(programs::check_room(args.kernels.capacity(), names.len()));
    }
    Some(())
}

/// Returns the names of a program's kernels, or adds the reason why it can have none.
fn kernel_names(program: ProgramRef, reasons: &mut Reasons) -> Option<Vec<String>> {
    let devices = program.devices().ok()?.into_iter();
    let builds = devices.map(|device| progress_of(BuildOf { program, device }));
    let builds: Vec<Build> = builds.collect::<Option<_>>()?;
    if let Some(reason) = programs::check_builds(&builds) {
        reasons.add([reason]);
        return None;
    }
    let names = program.text(CL_PROGRAM_KERNEL_NAMES).ok()?;
    let names = names.split(';').filter(|name| !name.is_empty());
    Some(names.map(String::from).collect())
}

/// Returns how far a build has come.
pub fn progress_of(build: BuildOf) -> Option<Build> {
    let is_unlinked = || {
        matches!(
            build.uint(CL_PROGRAM_BINARY_TYPE),
            Ok(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY)
        )
    };
    Some(match build.status().ok()? {
        CL_BUILD_NONE => Build::NotBegun,
        CL_BUILD_ERROR => Build::Failed,
        CL_BUILD_IN_PROGRESS => Build::Running,
        _ if is_unlinked() => Build::Unlinked,
        _ => Build::Executable,
    })
}

pub fn set_argument(
    inquiry: Inquiry,
    args: args::clSetKernelArg,
    reasons: &mut Reasons,
) -> Option<()> {
    let parameter = parameter_at(inquiry, args.arg_index, reasons)?;
    let given = Given {
        size: args.arg_size as u64,
        value: (!args.arg_value.is_null()).then(|| describe_value(inquiry, args)),
    };
    reasons.add(arguments::check(&parameter, &given));
    Some(())
}

pub fn set_address(inquiry: Inquiry, index: u32, reasons: &mut Reasons) -> Option<()> {
    let parameter = parameter_at(inquiry, index, reasons)?;
    reasons.add(arguments::check_address(parameter));
    Some(())
}

/// Returns a parameter of the call's kernel, or adds the reason that there is none at this index.
fn parameter_at(inquiry: Inquiry, index: u32, reasons: &mut Reasons) -> Option<Parameter> {
    let (kernel, entry) = inquiry.kernel()?;
    let parameters = parameters::of(kernel, &entry);
    reasons.add(arguments::check_index(index, parameters.len()));
    parameters.into_iter().nth(index as usize)
}

fn describe_value(inquiry: Inquiry, args: args::clSetKernelArg) -> GivenValue {
    let address = args.arg_value.to_raw();
    let has_size_of_handle = args.arg_size == size_of::<Handle>();
    let handle: Option<Handle> = has_size_of_handle.then(|| peek::value(address)).flatten();
    let context = inquiry.context_of_kernel();
    let mem = handle.and_then(|handle| inquiry.memory(handle));
    let context_of_memory = mem.as_ref().and_then(|mem| mem.context());
    let is_address = |(context, word): (Handle, Handle)| {
        allocations::range_around(context, word.word()).is_some()
    };
    let pointer_itself = find(Handle::from_word(address));
    GivenValue {
        found: handle.map_or(Found::Unknown, find),
        is_address: context.zip(handle).is_some_and(is_address),
        lacks_indirection: matches!(pointer_itself, Found::Live(found) if found.is_memory()),
        flags: mem.and_then(|mem| mem.view()).map_or(0, |view| view.flags),
        has_other_context: context.zip(context_of_memory).is_some_and(|(a, b)| a != b),
    }
}

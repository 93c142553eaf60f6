//! Making programs, and taking their binaries.

use crate::api::{Call, Code, List, Value, args};
use crate::cl::Info;
use crate::objects::binaries::{self, GivenBinary};
use crate::objects::programs::{self, Material, PROGRAMS};
use opencl_sys::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};

/// Adds a program that is made of source, SPIR-V or binaries.
pub fn create(call: &Call) {
    let Some(program) = call.forward_for_handle() else {
        return;
    };
    let material = match call.code() {
        Some(Code::Source(text)) => Material::Source(text.into()),
        Some(Code::Il(module)) => Material::Il(module.into()),
        Some(Code::Binaries(given)) => {
            let binaries = given
                .into_iter()
                .map(|(device, binary)| (device.handle(), GivenBinary::new(binary)));
            Material::Binaries(binaries.collect())
        }
        None => Material::Unknown,
    };
    programs::add(program, material);
}

/// Adds a program of a device's built-in kernels.
pub fn create_built_in(call: &Call, args: args::clCreateProgramWithBuiltInKernels) {
    if let Some(program) = call.forward_for_handle() {
        let names = args.kernel_names.to_string_lossy().unwrap_or_default();
        programs::add(program, Material::BuiltIn(names));
    }
}

/// Records a specialization constant for the program's next build.
pub fn set_constant(call: &Call, args: args::clSetProgramSpecializationConstant) {
    if call.forward_succeeds()
        && let Some(program) = PROGRAMS.get(args.program.handle())
    {
        program.set_constant(args.spec_id, args.spec_value.items());
    }
}

/// Remembers where the binaries that the application takes away came from.
pub fn remember_binaries(call: &Call, args: args::clGetProgramInfo) {
    if args.name != CL_PROGRAM_BINARIES || args.value.is_null() || !call.forward_succeeds() {
        return;
    }
    let Some(program) = PROGRAMS.get(args.program.handle()) else {
        return;
    };
    let Ok(devices) = args.program.devices() else {
        return;
    };
    let Ok(sizes) = args.program.words(CL_PROGRAM_BINARY_SIZES) else {
        return;
    };
    // The answer is a list of the places to which the driver has copied each device's binary.
    let answer = args.value.read(devices.len() * size_of::<u64>());
    let places = answer.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
    for (device, (place, size)) in devices.into_iter().zip(places.zip(sizes)) {
        // SAFETY: the driver has just filled each place that is not NULL, to the size it reports.
        let binary = unsafe { List::from_raw(place, size) }.items();
        if let Some(recipe) = program.recipe_on(device) {
            binaries::remember(binary, recipe);
        }
    }
}

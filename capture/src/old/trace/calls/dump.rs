//! What a build gave: its logs, its binaries, and its kernels' figures.

use crate::old::entry::Handle;
use crate::old::entry::driver::{About, private_kernel};
use crate::old::entry::table::cl;
use crate::old::trace::Tracer;
use clreplay_format::launch::sizes;
use clreplay_wire::old_trace::dump::{BUILD_LOG, DEVICE_BINARY, KERNELS};
use opencl_sys::*;
use std::path::Path;

const FIGURES: [(&str, u32, usize); 5] = [
    ("largest work-group", CL_KERNEL_WORK_GROUP_SIZE, 1),
    (
        "preferred work-group multiple",
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
        1,
    ),
    ("required work-group", CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3),
    ("local memory, bytes", CL_KERNEL_LOCAL_MEM_SIZE, 1),
    ("private memory, bytes", CL_KERNEL_PRIVATE_MEM_SIZE, 1),
];

/// Returns false, and writes nothing, while the build is still going on.
pub fn build(tracer: &Tracer, program: Handle, folder: &Path) -> bool {
    let devices = About::Program(program)
        .handles(CL_PROGRAM_DEVICES)
        .unwrap_or_default();
    let state = |&device: &Handle| {
        About::Build { program, device }
            .uint(CL_PROGRAM_BUILD_STATUS)
            .map(|it| it as i32)
    };
    let states: Vec<_> = devices
        .iter()
        .map(|device| state(device).unwrap_or(CL_BUILD_NONE))
        .collect();
    if states.contains(&CL_BUILD_IN_PROGRESS) {
        return false;
    }
    let (mut logs, mut kernels) = (String::new(), String::new());
    for (index, (&device, &state)) in devices
        .iter()
        .zip(&states)
        .enumerate()
        .filter(|it| *it.1.1 != CL_BUILD_NONE)
    {
        let title = format!(
            "device {index}: {}\n",
            About::Device(device)
                .text(CL_DEVICE_NAME)
                .unwrap_or_default()
        );
        logs += &format!(
            "{title}{}\n",
            About::Build { program, device }
                .text(CL_PROGRAM_BUILD_LOG)
                .unwrap_or_default()
        );
        if state == CL_BUILD_SUCCESS {
            kernels += &(title + &figures(program, device));
        }
    }
    tracer.save(&folder.join(BUILD_LOG), logs.as_bytes());
    if states.contains(&CL_BUILD_SUCCESS) {
        tracer.save(&folder.join(KERNELS), kernels.as_bytes());
        for (index, binary) in binaries(program)
            .iter()
            .enumerate()
            .filter(|(_, binary)| !binary.is_empty())
        {
            tracer.save(&folder.join(format!("{DEVICE_BINARY}{index}.bin")), binary);
        }
    }
    true
}

fn figures(program: Handle, device: Handle) -> String {
    let is_executable = |kind| kind == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    if !(About::Build { program, device })
        .uint(CL_PROGRAM_BINARY_TYPE)
        .is_ok_and(is_executable)
    {
        return String::new();
    }
    let mut text = String::new();
    for name in About::Program(program)
        .text(CL_PROGRAM_KERNEL_NAMES)
        .unwrap_or_default()
        .split_terminator(';')
    {
        let Ok(kernel) = private_kernel(program, name) else {
            continue;
        };
        text += &format!("kernel {name}\n");
        for (label, query, count) in FIGURES {
            let mut value = [0u64; 3];
            let place = value.as_mut_ptr() as usize;
            // SAFETY: there is room for three sizes.
            if unsafe {
                cl::clGetKernelWorkGroupInfo(kernel.handle(), device, query, 8 * count, place, 0)
            } == CL_SUCCESS
            {
                let value = if count == 3 && value == [0; 3] {
                    "none".into()
                } else {
                    sizes(&value[..count])
                };
                text += &format!("  {label}: {value}\n");
            }
        }
    }
    text
}

fn binaries(program: Handle) -> Vec<Vec<u8>> {
    let sizes = About::Program(program)
        .words(CL_PROGRAM_BINARY_SIZES)
        .unwrap_or_default();
    let mut binaries: Vec<_> = sizes.iter().map(|&size| vec![0u8; size as usize]).collect();
    let place = |binary: &mut Vec<u8>| {
        if binary.is_empty() {
            0
        } else {
            binary.as_mut_ptr() as usize
        }
    };
    let mut places: Vec<_> = binaries.iter_mut().map(place).collect();
    let (size, list) = (size_of_val(&places[..]), places.as_mut_ptr() as usize);
    // SAFETY: each place has room for the size that the driver gave.
    let status = unsafe { cl::clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, list, 0) };
    if status == CL_SUCCESS {
        binaries
    } else {
        Vec::new()
    }
}

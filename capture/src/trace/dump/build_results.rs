//! Writes what a build has given: its logs, its kernels' figures, and its binaries.

use super::files;
use crate::api::ProgramRef;
use crate::cl::{self, BuildOf, Info, WorkGroupOf};
use clreplay_format::launch::sizes;
use clreplay_wire::trace::Sender;
use clreplay_wire::trace::dump::{BUILD_LOG, KERNELS, device_binary_file};
use opencl_sys::{
    CL_BUILD_IN_PROGRESS, CL_BUILD_NONE, CL_BUILD_SUCCESS, CL_DEVICE_NAME,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE,
    CL_KERNEL_WORK_GROUP_SIZE, CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES,
};
use std::path::Path;

/// The build has not ended, as one that was given a callback need not have. Nothing was written.
pub struct StillBuilding;

/// Writes the results of a program's build to its folder.
pub fn save(sender: &Sender, program: ProgramRef, folder: &Path) -> Result<(), StillBuilding> {
    let mut logs = String::new();
    let mut figures = String::new();
    for (index, device) in program
        .devices()
        .unwrap_or_default()
        .into_iter()
        .enumerate()
    {
        let build = BuildOf { program, device };
        let status = build.status().unwrap_or(CL_BUILD_NONE);
        match status {
            CL_BUILD_IN_PROGRESS => return Err(StillBuilding),
            CL_BUILD_NONE => continue,
            _ => {}
        }
        let name = device.text(CL_DEVICE_NAME).unwrap_or_default();
        let heading = format!("device {index}: {name}");
        let log = build.text(CL_PROGRAM_BUILD_LOG).unwrap_or_default();
        logs += &format!("{heading}\n{log}\n");
        if status == CL_BUILD_SUCCESS {
            figures += &format!("{heading}\n{}", figures_of(build));
        }
    }

    files::save(sender, &folder.join(BUILD_LOG), logs.as_bytes());
    let has_succeeded = !figures.is_empty();
    if has_succeeded {
        files::save(sender, &folder.join(KERNELS), figures.as_bytes());
        save_binaries(sender, program, folder);
    }
    Ok(())
}

fn save_binaries(sender: &Sender, program: ProgramRef, folder: &Path) {
    for (index, binary) in program.binaries().unwrap_or_default().iter().enumerate() {
        if !binary.is_empty() {
            files::save(sender, &folder.join(device_binary_file(index)), binary);
        }
    }
}

/// Words the figures of each kernel. A compiled object or a library has no kernels to ask.
fn figures_of(build: BuildOf) -> String {
    let binary_type = build.uint(CL_PROGRAM_BINARY_TYPE);
    if binary_type.ok() != Some(CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
        return String::new();
    }
    let names = build
        .program
        .text(CL_PROGRAM_KERNEL_NAMES)
        .unwrap_or_default();
    let mut text = String::new();
    for name in names.split_terminator(';') {
        let Ok(kernel) = build.program.private_kernel(name) else {
            continue;
        };
        text += &format!("kernel {name}\n");
        text += &kernel_figures(WorkGroupOf {
            kernel: kernel.as_ref(),
            device: build.device,
        });
    }
    text
}

/// Returns a line for each figure that the driver gives for a kernel.
fn kernel_figures(kernel: WorkGroupOf) -> String {
    let number = |query| kernel.word(query).map(|number| number.to_string());
    let required_size: cl::Result<[u64; 3]> = kernel.value(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let required_size = required_size.map(|size| match size {
        [0, 0, 0] => "none".into(),
        _ => sizes(&size),
    });
    let figures = [
        ("largest work-group", number(CL_KERNEL_WORK_GROUP_SIZE)),
        (
            "preferred work-group multiple",
            number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        ),
        ("required work-group", required_size),
        ("local memory, bytes", number(CL_KERNEL_LOCAL_MEM_SIZE)),
        ("private memory, bytes", number(CL_KERNEL_PRIVATE_MEM_SIZE)),
    ];
    let mut text = String::new();
    for (label, figure) in figures {
        if let Ok(figure) = figure {
            text += &format!("  {label}: {figure}\n");
        }
    }
    text
}

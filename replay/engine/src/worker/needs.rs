//! Says in plain words what a device lacks.

use super::cl::{self, Kernel, Session};
use super::protocol::{DeviceInfo, Failure};
use crate::verdict::Verdict;
use clreplay_format::element::{Element, Scalar, format_name};
use clreplay_format::launch::{Device, Launch, Value, sizes};
use clreplay_format::program::{Code, Program};
use clreplay_recorder::ui;
use clreplay_source::options::{self, OptionKind};
use opencl_sys::*;

pub const OTHER_DEVICE: &str = "pick another with --device";

pub fn lacks(info: &DeviceInfo, what: impl std::fmt::Display) -> Failure {
    Failure::new(
        Verdict::Unsupported,
        format!(
            "it needs {what}, which \"{}\" lacks; {OTHER_DEVICE}",
            info.device.name
        ),
    )
}

fn exceeds(info: &DeviceInfo, needed: String, limit: String) -> Failure {
    Failure::new(
        Verdict::Unsupported,
        format!(
            "it needs {needed}, and \"{}\" allows {limit}; {OTHER_DEVICE}",
            info.device.name
        ),
    )
}

fn local_bytes(launch: &Launch) -> u64 {
    launch
        .arguments
        .iter()
        .map(|it| {
            if let Value::Local { size } = it.value {
                size
            } else {
                0
            }
        })
        .fold(0, u64::saturating_add)
}

fn group_size(launch: &Launch) -> u64 {
    launch
        .work
        .local
        .iter()
        .flatten()
        .fold(1, |size, &n| size.saturating_mul(n))
}

pub fn of_launch(launch: &Launch, session: &Session) -> Result<(), Failure> {
    let (info, captured) = (&session.info, &launch.device);
    if captured.big_endian != info.device.big_endian {
        return Err(lacks(
            info,
            "the byte order of the device that it was captured on",
        ));
    }
    if launch
        .allocations
        .iter()
        .any(|it| it.storage.address().is_some())
        && captured.address_bits != info.device.address_bits
    {
        return Err(lacks(
            info,
            format!("{}-bit addresses", captured.address_bits),
        ));
    }
    // Drivers often allow more than they say, and on the capture's own device this launch has shown that.
    if *captured != info.device {
        // Some drivers build such a program, but start each kernel with fresh variables.
        if launch.follows.is_some() && !info.program_scope_variables {
            return Err(lacks(info, "program-scope variables"));
        }
        let largest = launch
            .allocations
            .iter()
            .map(|it| it.size)
            .max()
            .unwrap_or(0);
        if largest > info.max_allocation {
            return Err(exceeds(
                info,
                format!("an allocation of {}", ui::size(largest)),
                ui::size(info.max_allocation),
            ));
        }
    }
    let total = launch.allocations.iter().map(|it| it.size).sum();
    if total
        > info
            .memory
            .saturating_mul(if *captured == info.device { 2 } else { 1 })
    {
        return Err(exceeds(
            info,
            format!("{} of memory", ui::size(total)),
            ui::size(info.memory),
        ));
    }
    if local_bytes(launch) > info.local_memory {
        return Err(exceeds(
            info,
            format!("{} of local memory", ui::size(local_bytes(launch))),
            ui::size(info.local_memory),
        ));
    }
    if let Some(local) = &launch.work.local
        && (group_size(launch) > info.max_work_group
            || local
                .iter()
                .zip(&info.max_work_items)
                .any(|(n, most)| n > most))
    {
        let limit = format!(
            "{} work-items, within {}",
            info.max_work_group,
            sizes(&info.max_work_items)
        );
        return Err(exceeds(
            info,
            format!("a work-group size of {}", sizes(local)),
            limit,
        ));
    }
    for argument in &launch.arguments {
        match &argument.value {
            Value::Image { .. } | Value::Sampler { .. } if !info.images => {
                return Err(lacks(info, "images"));
            }
            Value::Image { shape, .. } if *captured != info.device && !session.supports(shape) => {
                return Err(lacks(
                    info,
                    format!("the image format {}", format_name(shape)),
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn foreign_binary(captured: &Device) -> Failure {
    let reason = format!(
        "its program is a binary for {captured}, which this driver does not take; capture again with --reject-binaries"
    );
    Failure::new(Verdict::Unsupported, reason)
}

pub fn of_program(program: &Program, captured: &Device, info: &DeviceInfo) -> Result<(), Failure> {
    // Some drivers crash on another's binary. An imported launch does not know its driver, so that must be tried.
    if program.is_tied_to_driver()
        && !captured.driver.is_empty()
        && captured.platform != info.device.platform
    {
        return Err(foreign_binary(captured));
    }
    let has_il = program
        .parts()
        .iter()
        .any(|part| matches!(part.code, Code::Il { .. }));
    if has_il && !info.spirv {
        Err(lacks(info, "SPIR-V"))
    } else {
        Ok(())
    }
}

/// How the options start that only one vendor's compiler knows.
pub const VENDOR_OPTIONS: [(&str, &[&str]); 3] = [
    ("NVIDIA", &["-cl-nv-", "-nv-"]),
    ("Intel", &["-cl-intel-", "-ze-"]),
    ("AMD", &["-fbin-", "-fno-bin-", "-legacy", "-frontend="]),
];

/// Drops the options that only the capturing vendor's compiler knows, and says which.
pub fn without_foreign_options(
    program: &Program,
    captured: &Device,
    info: &DeviceInfo,
) -> (Program, Vec<String>) {
    let (mut program, mut notes) = (program.clone(), Vec::new());
    let foreign = VENDOR_OPTIONS.iter().filter(|(vendor, _)| {
        captured.platform != info.device.platform && !info.device.platform.contains(vendor)
    });
    let prefixes: Vec<_> = foreign.flat_map(|vendor| vendor.1).collect();
    for text in program
        .parts_mut()
        .into_iter()
        .filter_map(|part| part.options.as_mut())
    {
        for option in options::split(text).into_iter().rev() {
            if let OptionKind::Other(word) = option.kind
                && prefixes.iter().any(|prefix| word.starts_with(**prefix))
            {
                text.replace_range(option.span, "");
                notes.push(format!(
                    "built without {word}, which is another vendor's option"
                ));
            }
        }
    }
    (program, notes)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// A build that fails for want of a feature is not the kernel's failure.
pub fn explain_build(
    failure: Failure,
    program: &Program,
    captured: &Device,
    info: &DeviceInfo,
) -> Failure {
    if failure.verdict != Verdict::BuildFailed || *captured == info.device {
        return failure;
    }
    let errors = failure
        .log
        .lines()
        .filter(|line| line.to_lowercase().contains("error"));
    // The compiler's guess at a misspelt name is not what the source asks for.
    let errors: Vec<_> = errors
        .filter_map(|line| line.split("did you mean").next())
        .collect();
    let said = |words: &[&str]| {
        errors
            .iter()
            .any(|line| words.iter().any(|word| line.contains(word)))
    };
    let named = || errors.iter().flat_map(|line| words(line));
    let lacks_floats = |bits: u8, scalar: Scalar| {
        let mut quoted = errors
            .iter()
            .flat_map(|line| line.split('\'').skip(1).step_by(2))
            .flat_map(words);
        let features = [
            "fp",
            "cl_khr_fp",
            "__opencl_c_fp",
            "Float",
            "SpvCapabilityFloat",
        ]
        .map(|it| format!("{it}{bits}"));
        !info.has(&format!("cl_khr_fp{bits}"))
            && (named().any(|word| features.iter().any(|feature| feature == word))
                || quoted.any(|word| word.parse().is_ok_and(|it: Element| it.scalar == scalar)))
    };
    let is_extension = |word: &&str| {
        [
            "cl_khr_",
            "cl_ext_",
            "cl_intel_",
            "cl_amd_",
            "cl_nv_",
            "cl_arm_",
        ]
        .iter()
        .any(|it| word.starts_with(it))
    };
    let versions = program
        .parts()
        .into_iter()
        .flat_map(|part| options::split(part.options.as_deref().unwrap_or_default()));
    let mut versions = versions.filter_map(|it| {
        if let OptionKind::Other(word) = it.kind {
            word.strip_prefix("-cl-std=").map(String::from)
        } else {
            None
        }
    });
    let refuses_version = failure.reason.contains("_OPTIONS")
        || ["-cl-std", "OpenCL C version"]
            .iter()
            .any(|it| failure.log.contains(it));
    let what = if program.is_tied_to_driver() {
        return Failure {
            log: failure.log,
            ..foreign_binary(captured)
        };
    } else if lacks_floats(64, Scalar::Double) {
        "cl_khr_fp64 (double precision)".into()
    } else if lacks_floats(16, Scalar::Half) {
        "cl_khr_fp16 (half precision)".into()
    } else if said(&["kernel parameters may not contain pointers"]) {
        "pointers in by-value structs".into()
    } else if program.variables && said(&["constant address space"]) {
        "program-scope variables".into()
    } else if let Some(extension) = named().find(|word| is_extension(word) && !info.has(word)) {
        extension.to_owned()
    } else if let Some(version) = versions.next().filter(|_| refuses_version) {
        format!("the language version {version}")
    } else {
        return failure;
    };
    Failure {
        log: failure.log,
        ..lacks(info, what)
    }
}

pub fn explain_launch(
    error: cl::Error,
    launch: &Launch,
    kernel: &Kernel,
    session: &Session,
) -> Failure {
    let (info, work) = (&session.info, &launch.work);
    if error.call != "clEnqueueNDRangeKernel" {
        return Failure::new(
            Verdict::Crashed,
            format!("the kernel ended with {}", cl::status_name(error.code)),
        );
    }
    let (most, local) = kernel.limits(session);
    if group_size(launch) > most {
        exceeds(
            info,
            format!("a work-group size of {}", group_size(launch)),
            format!("{most} for this kernel"),
        )
    } else if local > info.local_memory {
        exceeds(
            info,
            format!("{} of local memory", ui::size(local)),
            ui::size(info.local_memory),
        )
    } else if work
        .local
        .iter()
        .flatten()
        .zip(&work.global)
        .any(|(&local, global)| !global.is_multiple_of(local))
    {
        lacks(info, format!("work-groups of unequal size ({work})"))
    } else if error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE {
        lacks(info, "more free memory")
    } else {
        error.unsupported(&format!(
            "\"{}\" refused the launch ({work})",
            info.device.name
        ))
    }
}

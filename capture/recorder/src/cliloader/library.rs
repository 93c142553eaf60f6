//! The controls that the capture library acts on, inside the application.

use super::controls::Controls;
use super::error::Error;
use crate::launcher::folder_for_library;
use clreplay_wire::trace::{Answer, BufferDump, Config, Override};
use opencl_sys::*;
use std::path::{Path, PathBuf};

/// The folder, in the dump folder, that gets the memory from before each launch.
const MEMORY_FOLDER: &str = "memDumpPreEnqueue";
/// The folder, in the dump folder, that edited programs and memory are taken from.
const INJECT_FOLDER: &str = "Inject";

/// The switches of which any one dumps every form of each program.
const PROGRAM_DUMPS: [&str; 7] = [
    "DumpProgramSource",
    "DumpProgramSPIRV",
    "DumpProgramBinaries",
    "DumpInputProgramBinaries",
    "DumpProgramBuildLogs",
    "DumpKernelISABinaries",
    "SimpleDumpProgramSource",
];

/// The switches of which any one injects all that has been edited.
const INJECTIONS: [&str; 5] = [
    "InjectProgramSource",
    "InjectProgramSPIRV",
    "InjectProgramBinaries",
    "InjectBuffers",
    "InjectImages",
];

/// The switches of which either times a kernel apart for each pair of work sizes.
const TIMING_BY_SIZE: [&str; 2] = [
    "DevicePerformanceTimeGWSTracking",
    "DevicePerformanceTimeLWSTracking",
];

/// The controls that replace a text that a platform or a device reports, each with its query.
const TEXT_OVERRIDES: [(&str, u32); 12] = [
    ("PlatformName", CL_PLATFORM_NAME),
    ("PlatformVendor", CL_PLATFORM_VENDOR),
    ("PlatformProfile", CL_PLATFORM_PROFILE),
    ("PlatformVersion", CL_PLATFORM_VERSION),
    ("DeviceName", CL_DEVICE_NAME),
    ("DeviceVendor", CL_DEVICE_VENDOR),
    ("DeviceProfile", CL_DEVICE_PROFILE),
    ("DeviceVersion", CL_DEVICE_VERSION),
    ("DeviceCVersion", CL_DEVICE_OPENCL_C_VERSION),
    ("DeviceExtensions", CL_DEVICE_EXTENSIONS),
    ("DeviceILVersion", CL_DEVICE_IL_VERSION),
    ("DriverVersion", CL_DRIVER_VERSION),
];

/// The controls that replace a number that a device reports, each with its query.
const NUMBER_OVERRIDES: [(&str, u32); 10] = [
    ("DeviceType", CL_DEVICE_TYPE),
    ("DeviceVendorID", CL_DEVICE_VENDOR_ID),
    ("DeviceMaxComputeUnits", CL_DEVICE_MAX_COMPUTE_UNITS),
    (
        "DevicePreferredVectorWidthChar",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    ),
    (
        "DevicePreferredVectorWidthShort",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    ),
    (
        "DevicePreferredVectorWidthInt",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    ),
    (
        "DevicePreferredVectorWidthLong",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    ),
    (
        "DevicePreferredVectorWidthHalf",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    ),
    (
        "DevicePreferredVectorWidthFloat",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    ),
    (
        "DevicePreferredVectorWidthDouble",
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    ),
];

/// Returns what the capture library is to do. `folder` is the dump folder.
pub fn config(controls: &mut Controls, folder: &Path) -> Result<Config, Error> {
    Ok(Config {
        overrides: overrides(controls)?,
        calls: controls.is_on("CallLogging")?,
        errors: controls.is_on("ErrorLogging")?,
        build_logs: controls.is_on("BuildLogging")?,
        // The trace turns this on if its report or its timeline needs it.
        device_times: false,
        by_size: controls.is_any_on(&TIMING_BY_SIZE)?,
        leaks: controls.is_on("LeakChecking")?,
        hazards: false,
        ignored_hazards: Vec::new(),
        dump_programs: folder_if_any_on(controls, &PROGRAM_DUMPS, folder)?,
        dump_buffers: memory_dump(controls, folder)?,
        inject: folder_if_any_on(controls, &INJECTIONS, &folder.join(INJECT_FOLDER))?,
        build_options: controls.text("AppendBuildOptions"),
        link_options: controls.text("AppendLinkOptions"),
        finish_each: controls.is_on("FinishAfterEnqueue")?,
        flush_each: controls.is_on("FlushAfterEnqueue")?,
        in_order: controls.is_on("InOrderQueue")?,
        null_local_size: controls.is_on("NullLocalWorkSize")?,
        zero_buffers: controls.is_on("InitializeBuffers")?,
        reject_binaries: controls.is_on("RejectProgramBinaries")?,
        capture_enqueues: controls.enqueue_range("CaptureReplay")?,
    })
}

/// Returns the answers that queries are to give in place of the driver's.
fn overrides(controls: &mut Controls) -> Result<Vec<Override>, Error> {
    let mut overrides = Vec::new();
    for (control, query) in TEXT_OVERRIDES {
        if let Some(text) = controls.text(control) {
            let answer = Answer::Text(text);
            overrides.push(Override { query, answer });
        }
    }
    for (control, query) in NUMBER_OVERRIDES {
        if let Some(number) = controls.changed_number(control)? {
            let answer = Answer::Numbers(vec![number]);
            overrides.push(Override { query, answer });
        }
    }
    Ok(overrides)
}

/// Returns the folder as the library must be told of it, if any of the switches is on.
fn folder_if_any_on(
    controls: &mut Controls,
    switches: &[&str],
    folder: &Path,
) -> Result<Option<PathBuf>, Error> {
    if !controls.is_any_on(switches)? {
        return Ok(None);
    }
    Ok(Some(folder_for_library(folder)?))
}

/// Returns the launches whose memory is to be dumped. The Intercept Layer has controls for buffers
/// and for images, but the library dumps both or neither.
fn memory_dump(controls: &mut Controls, folder: &Path) -> Result<Option<BufferDump>, Error> {
    let buffers = dump_of_kind(controls, "DumpBuffers", folder)?;
    let images = dump_of_kind(controls, "DumpImages", folder)?;
    match (buffers, images) {
        (Some(buffers), Some(images)) if buffers != images => Err(Error::UnequalDumps),
        (buffers, images) => Ok(buffers.or(images)),
    }
}

/// Returns the dump that the controls with this prefix ask for.
fn dump_of_kind(
    controls: &mut Controls,
    prefix: &str,
    folder: &Path,
) -> Result<Option<BufferDump>, Error> {
    // These are read even if the dump is off, so that they count as supported.
    let selection = controls.kernel(&format!("{prefix}ForKernel"))?;
    let enqueues = controls.enqueue_range(prefix)?;
    if !controls.is_on(&format!("{prefix}BeforeEnqueue"))? {
        return Ok(None);
    }
    let folder = folder_for_library(&folder.join(MEMORY_FOLDER))?;
    Ok(Some(BufferDump::new(folder, &selection, enqueues)))
}

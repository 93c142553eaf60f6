//! `clreplay cliloader`: a trace, asked for in the Intercept Layer's words. `docs/intercept-layer.md` maps them.

use super::capture::unless_failed;
use super::trace::{absolute, buffer_dump, start};
use crate::exit::{NOT_JUDGED, PASSED};
use crate::report::trace::{Interval, Plan, Text, Tracks};
use crate::ui;
use anyhow::{Context, Result, anyhow, ensure};
use clreplay_format::select::Selection;
use clreplay_recorder::cliloader::controls::Controls;
use clreplay_recorder::cliloader::flags::{self, FLAGS};
use clreplay_recorder::launcher::{Application, Via};
use clreplay_wire::trace::{Answer, BufferDump, Config, Override};
use opencl_sys::*;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// cliloader's flags, then the application and its arguments
    #[arg(
        value_name = "FLAGS APP",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<OsString>,
}

const TEXTS: [(&str, u32); 12] = [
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

const NUMBERS: [(&str, u32); 10] = [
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

/// What every trace does.
const ALWAYS_ON: [&str; 7] = [
    "CallLoggingThreadId",
    "CallLoggingThreadNumber",
    "CallLoggingElapsedTime",
    "DemangleKernelNames",
    "ChromeFlowEvents",
    "FlushFiles",
    "OmitProgramNumber",
];

const PROGRAM_DUMPS: [&str; 7] = [
    "DumpProgramSource",
    "DumpProgramSPIRV",
    "DumpProgramBinaries",
    "DumpInputProgramBinaries",
    "DumpProgramBuildLogs",
    "DumpKernelISABinaries",
    "SimpleDumpProgramSource",
];

const INJECTIONS: [&str; 5] = [
    "InjectProgramSource",
    "InjectProgramSPIRV",
    "InjectProgramBinaries",
    "InjectBuffers",
    "InjectImages",
];

/// All that the controls ask for. No file has been opened yet.
struct Request {
    plan: Plan,
    folder: PathBuf,
    capture: Option<Selection>,
    quiet: bool,
    log_to_file: bool,
    report_to_file: bool,
    report_to_stderr: bool,
    append: bool,
}

fn dump_folder(controls: &mut Controls, application: &Path) -> Result<PathBuf> {
    let default = || {
        Some(
            std::env::home_dir()?
                .join("CLIntercept_Dump")
                .join(application.file_name().unwrap_or_default()),
        )
    };
    let folder = controls.text("DumpDir").map(PathBuf::from).or_else(default);
    let mut folder = folder
        .context("there is no home folder to write to; pass --dump-dir")?
        .into_os_string();
    if controls.any(&["AppendPid"])? {
        folder.push(format!(".{}", std::process::id()));
    }
    Ok(folder.into())
}

/// The launches of the kernel that a control names, or of all.
fn of_kernel(controls: &mut Controls, control: &str) -> Result<Selection> {
    let kernels = controls
        .text(control)
        .map(|name| name.parse().map_err(|cause| anyhow!("{control}: {cause}")));
    Ok(Selection {
        kernels: kernels.into_iter().collect::<Result<_>>()?,
        ..Selection::default()
    })
}

fn memory_dump(controls: &mut Controls, folder: &Path) -> Result<Option<BufferDump>> {
    let mut dumps = Vec::new();
    for prefix in ["DumpBuffers", "DumpImages"] {
        let (selection, range) = (
            of_kernel(controls, &format!("{prefix}ForKernel"))?,
            controls.range(prefix)?,
        );
        if controls.any(&[&format!("{prefix}BeforeEnqueue")])? {
            dumps.push(buffer_dump(
                &folder.join("memDumpPreEnqueue"),
                &selection,
                range,
            )?);
        }
    }
    dumps.dedup();
    ensure!(
        dumps.len() < 2,
        "buffers and images are dumped together; give DumpBuffers* and DumpImages* the same limits"
    );
    Ok(dumps.pop())
}

fn library(controls: &mut Controls, folder: &Path) -> Result<Config> {
    let mut overrides = Vec::new();
    for (control, query) in TEXTS {
        overrides.extend(controls.text(control).map(|text| Override {
            query,
            answer: Answer::Text(text),
        }));
    }
    for (control, query) in NUMBERS {
        overrides.extend(controls.changed(control)?.map(|number| Override {
            query,
            answer: Answer::Numbers(vec![number]),
        }));
    }
    Ok(Config {
        calls: controls.any(&["CallLogging"])?,
        errors: controls.any(&["ErrorLogging"])?,
        build_logs: controls.any(&["BuildLogging"])?,
        device_times: false,
        by_size: controls.any(&[
            "DevicePerformanceTimeGWSTracking",
            "DevicePerformanceTimeLWSTracking",
        ])?,
        leaks: controls.any(&["LeakChecking"])?,
        dump_programs: controls
            .any(&PROGRAM_DUMPS)?
            .then(|| absolute(folder))
            .transpose()?,
        dump_buffers: memory_dump(controls, folder)?,
        inject: controls
            .any(&INJECTIONS)?
            .then(|| absolute(&folder.join("Inject")))
            .transpose()?,
        build_options: controls.text("AppendBuildOptions"),
        link_options: controls.text("AppendLinkOptions"),
        finish_each: controls.any(&["FinishAfterEnqueue"])?,
        flush_each: controls.any(&["FlushAfterEnqueue"])?,
        in_order: controls.any(&["InOrderQueue"])?,
        null_local_size: controls.any(&["NullLocalWorkSize"])?,
        zero_buffers: controls.any(&["InitializeBuffers"])?,
        reject_binaries: controls.any(&["RejectProgramBinaries"])?,
        overrides,
        capture_enqueues: controls
            .range("CaptureReplay")?
            .map(|(first, last)| first..=last),
    })
}

fn request(controls: &mut Controls, application: &Path) -> Result<Request> {
    controls.any(&ALWAYS_ON)?;
    let folder = dump_folder(controls, application)?;
    let tracks = Tracks {
        host: controls.any(&["ChromeCallLogging"])?,
        device: controls.any(&["ChromePerformanceTiming"])?,
        per_kernel: controls.any(&["ChromePerformanceTimingPerKernel"])?,
    };
    let plan = Plan {
        library: library(controls, &folder)?,
        host_times: controls.any(&["HostPerformanceTiming"])?,
        device_times: controls.any(&["DevicePerformanceTiming"])?,
        enqueue_numbers: controls.any(&["CallLoggingEnqueueCounter"])?,
        timeline: (tracks.host || tracks.device).then(|| folder.join("clintercept_trace.json")),
        tracks,
        interval: controls.changed("ReportInterval")?.map(Interval::Enqueues),
        ..Plan::default()
    };
    let selection = Selection {
        unique: controls.any(&["CaptureReplayUniqueKernels"])?,
        skip: controls
            .number("CaptureReplayNumKernelEnqueuesSkip")?
            .unwrap_or(0),
        count: controls.changed("CaptureReplayNumKernelEnqueuesCapture")?,
        ..of_kernel(controls, "CaptureReplayKernelName")?
    };
    let log_to_file = controls.any(&["LogToFile"])?;
    Ok(Request {
        plan,
        folder,
        capture: controls.any(&["CaptureReplay"])?.then_some(selection),
        quiet: controls.any(&["SuppressLogging"])?,
        log_to_file,
        report_to_file: controls.number("ReportToFile")? != Some(0),
        report_to_stderr: controls
            .number("ReportToStderr")?
            .map_or(!log_to_file, |on| on != 0),
        append: controls.any(&["AppendFiles"])?,
    })
}

/// The controls that we have.
fn supported() -> Result<Vec<String>> {
    let mut controls = Controls::default();
    request(&mut controls, "".as_ref())?;
    Ok(controls.asked_for.into_iter().collect())
}

fn usage() -> Result<String> {
    let supported = supported()?;
    let row = |flag: &flags::Flag| {
        let is_ours = flag.controls.iter().all(|it| {
            supported
                .iter()
                .any(|ours| ours == it.trim_end_matches('='))
        });
        let sets = flag
            .controls
            .iter()
            .map(|it| it.replace('=', "=VALUE"))
            .collect::<Vec<_>>()
            .join(", ");
        vec![
            format!("  {}", flag.names.join(", ")),
            if is_ours {
                sets
            } else {
                "not supported".into()
            },
        ]
    };
    Ok(format!(
        "Run with the Intercept Layer's flags and CLI_* variables\n\nUsage: clreplay cliloader [FLAGS] APP [ARGS]...\n\n\
         Flags, and the controls that they set:\n{}\n\n--controls lists the controls that are supported.",
        ui::table(&FLAGS.iter().map(row).collect::<Vec<_>>())
    ))
}

pub fn run(args: Args) -> Result<u8> {
    let parsed = flags::parse(args.words)?;
    if parsed.help || parsed.list_controls {
        ui::out(if parsed.help {
            usage()?
        } else {
            supported()?.join("\n")
        });
        return Ok(PASSED);
    }
    let program = parsed
        .command
        .first()
        .context("no application is named; --help shows the usage")?;
    let mut controls = Controls::gather(parsed.controls);
    let Request {
        mut plan,
        folder,
        capture,
        quiet,
        log_to_file,
        report_to_file,
        report_to_stderr,
        append,
    } = request(&mut controls, program.as_ref())?;
    if parsed.debug {
        controls.all().for_each(ui::say);
    }
    let [lacking, unknown] = controls.left_over();
    unknown.iter().for_each(|origin| {
        ui::say(format_args!(
            "{origin} is not a control of the Intercept Layer"
        ))
    });
    lacking.iter().for_each(|origin| {
        ui::error(format_args!(
            "{origin} is not supported; the application runs without it"
        ))
    });

    let open = if append { Text::append } else { Text::create };
    if log_to_file {
        plan.log = open(&folder.join("clintercept_log.txt"))?;
    }
    let has_report = plan.host_times || plan.device_times || plan.library.leaks;
    plan.reports.push(if report_to_stderr {
        Text::default()
    } else {
        Text::nowhere()
    });
    if report_to_file && has_report {
        plan.reports
            .push(open(&folder.join("clintercept_report.txt"))?);
    }
    if !quiet && (log_to_file || plan.timeline.is_some()) {
        ui::say(format_args!("writing to {}", folder.display()));
    }
    // An earlier capture stays.
    let mut bundles = (0..).map(|count| {
        folder.join(if count == 0 {
            "Replay".into()
        } else {
            format!("Replay-{count}")
        })
    });
    let capture = capture
        .zip(bundles.find(|bundle| !bundle.exists()))
        .map(|(it, bundle)| (bundle, false, it));
    let application = Application {
        via: if parsed.layer_only {
            Via::Layer
        } else {
            Via::Auto
        },
        command: parsed.command,
    };
    Ok(unless_failed(
        start(plan, &application, capture)?,
        if lacking.is_empty() {
            PASSED
        } else {
            NOT_JUDGED
        },
    ))
}

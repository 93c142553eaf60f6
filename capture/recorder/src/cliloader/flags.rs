//! The flags of the Intercept Layer's launcher. As there, each only sets controls.

use anyhow::{Context, Result, bail};
use std::ffi::OsString;

pub struct Flag {
    pub names: &'static [&'static str],
    /// `Name` is set to 1, and `Name=` to the word that follows the flag.
    pub controls: &'static [&'static str],
}

const fn flag(names: &'static [&'static str], controls: &'static [&'static str]) -> Flag {
    Flag { names, controls }
}

pub const FLAGS: &[Flag] = &[
    flag(&["-q", "--quiet"], &["SuppressLogging"]),
    flag(&["-c", "--call-logging"], &["CallLogging"]),
    flag(&["-e", "--error-logging"], &["ErrorLogging"]),
    flag(&["--tid"], &["CallLoggingThreadId"]),
    flag(&["--appendpid"], &["AppendPid"]),
    flag(&["--demangle"], &["DemangleKernelNames"]),
    flag(&["-dsrc", "--dump-source"], &["DumpProgramSource"]),
    flag(&["-dspv", "--dump-spirv"], &["DumpProgramSPIRV"]),
    flag(&["--dump-output-binaries"], &["DumpProgramBinaries"]),
    flag(&["--dump-kernel-isa-binaries"], &["DumpKernelISABinaries"]),
    flag(
        &["-ct", "--conditional-timing"],
        &["PerformanceTimingConditional"],
    ),
    flag(&["-d", "--device-timing"], &["DevicePerformanceTiming"]),
    flag(
        &["-dv", "--device-timing-verbose"],
        &[
            "DevicePerformanceTiming",
            "DevicePerformanceTimeGWSTracking",
        ],
    ),
    flag(&["-ccl", "--chrome-call-logging"], &["ChromeCallLogging"]),
    flag(
        &["-cdt", "--chrome-device-timeline"],
        &["ChromePerformanceTiming"],
    ),
    flag(
        &["-ckt", "--chrome-kernel-timeline"],
        &[
            "ChromePerformanceTiming",
            "ChromePerformanceTimingPerKernel",
        ],
    ),
    flag(
        &["-cds", "--chrome-device-stages"],
        &["ChromePerformanceTiming", "ChromePerformanceTimingInStages"],
    ),
    flag(
        &["-ddiag", "--driver-diagnostics"],
        &["ContextCallbackLogging"],
    ),
    flag(&["--mdapi-ebs"], &["DevicePerfCounterEventBasedSampling"]),
    flag(&["--mdapi-tbs"], &["DevicePerfCounterTimeBasedSampling"]),
    flag(&["--mdapi-group"], &["DevicePerfCounterCustom="]),
    flag(&["--mdapi-device"], &["DevicePerfCounterAdapterIndex="]),
    flag(&["-h", "--host-timing"], &["HostPerformanceTiming"]),
    flag(&["-l", "--leak-checking"], &["LeakChecking"]),
    flag(
        &["--capture-enqueue"],
        &[
            "CaptureReplay",
            "InitializeBuffers",
            "CaptureReplayMinEnqueue=",
            "CaptureReplayMaxEnqueue=",
        ],
    ),
    flag(
        &["--capture-kernel"],
        &[
            "CaptureReplay",
            "InitializeBuffers",
            "CaptureReplayKernelName=",
            "CaptureReplayNumKernelEnqueuesCapture",
        ],
    ),
    flag(&["-f", "--output-to-file"], &["LogToFile"]),
    flag(&["--dump-dir"], &["DumpDir="]),
];

#[derive(Default)]
pub struct Parsed {
    /// Each control, its value, and the flag that set it.
    pub controls: Vec<(&'static str, String, String)>,
    pub command: Vec<OsString>,
    pub debug: bool,
    /// Use the loader's layers alone, and leave the dynamic linker's variables as they are.
    pub layer_only: bool,
    pub list_controls: bool,
    pub help: bool,
}

pub fn parse(words: Vec<OsString>) -> Result<Parsed> {
    let (mut parsed, mut words) = (Parsed::default(), words.into_iter().peekable());
    while let Some(word) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
        match &*word.to_string_lossy() {
            "--" => break,
            "--help" => parsed.help = true,
            "--debug" => parsed.debug = true,
            "--controls" => parsed.list_controls = true,
            "--no-LD_PRELOAD" | "--no-LD_LIBRARY_PATH" => parsed.layer_only = true,
            name @ ("--metrics" | "--mdapi-devices") => {
                bail!("{name} is not supported: clreplay has no MDAPI metrics")
            }
            name => {
                let flag = FLAGS.iter().find(|flag| flag.names.contains(&name));
                let flag = flag.with_context(|| {
                    format!("{name} is not a flag of cliloader; --help lists them")
                })?;
                let value = match flag.controls.iter().any(|control| control.ends_with('=')) {
                    true => words
                        .next()
                        .with_context(|| format!("{name} needs a value"))?
                        .to_string_lossy()
                        .into(),
                    false => String::new(),
                };
                parsed.controls.extend(flag.controls.iter().map(|&control| {
                    match control.strip_suffix('=') {
                        Some(control) => (control, value.clone(), name.into()),
                        None => (control, "1".into(), name.into()),
                    }
                }));
            }
        }
    }
    parsed.command = words.collect();
    Ok(parsed)
}

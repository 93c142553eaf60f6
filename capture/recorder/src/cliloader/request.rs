//! The trace that the controls ask for, and the files that it writes.
//!
//! Every supported control must be read whatever the others say, since being read is what marks it
//! as supported.

use super::controls::Controls;
use super::error::Error;
use super::library;
use crate::recording;
use crate::trace::Interval;
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use clreplay_wire::trace::Config;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, process};

/// The folder, in the user's home, that holds a dump folder for each application.
const DEFAULT_PARENT: &str = "CLIntercept_Dump";

// The names in a dump folder. They are the Intercept Layer's, so that people's scripts find them.
const LOG_FILE: &str = "clintercept_log.txt";
const REPORT_FILE: &str = "clintercept_report.txt";
const TIMELINE_FILE: &str = "clintercept_trace.json";
const BUNDLE_FOLDER: &str = "Replay";

/// The switches for what every trace does, whether they are on or off.
const ALWAYS_ON: [&str; 7] = [
    "CallLoggingThreadId",
    "CallLoggingThreadNumber",
    "CallLoggingElapsedTime",
    "DemangleKernelNames",
    "ChromeFlowEvents",
    "FlushFiles",
    "OmitProgramNumber",
];

/// All that the controls ask for. No file has been opened or made yet.
pub struct Request {
    /// What the capture library does inside the application.
    pub library: Config,
    /// Whether the report has the host's time for each call.
    pub host_times: bool,
    /// Whether the report has the device's time for each command.
    pub device_times: bool,
    /// Whether each logged call has the number of commands that were enqueued before it.
    pub enqueue_numbers: bool,
    /// The timeline, if it has anything to show.
    pub timeline: Option<Timeline>,
    /// How often a report is made while the application runs.
    pub interval: Option<Interval>,
    /// The capture to make as well.
    pub capture: Option<recording::Request>,
    /// Where the log and the report go.
    pub files: Files,
    /// Whether reports go to standard error, besides any file.
    pub report_to_stderr: bool,
    /// Whether to leave out the line that names the dump folder.
    pub quiet: bool,
}

/// A timeline's file, and what it shows.
pub struct Timeline {
    /// The file.
    pub path: PathBuf,
    /// Whether it shows the calls on the host.
    pub host: bool,
    /// Whether it shows the commands on the device.
    pub device: bool,
    /// Whether each kernel has a track, in place of each queue.
    pub per_kernel: bool,
}

/// The text files of a trace, which lie in its dump folder.
pub struct Files {
    /// The dump folder.
    pub folder: PathBuf,
    /// The log. Without a file, it goes to standard error.
    pub log: Option<PathBuf>,
    /// The report, if there is one to make.
    pub report: Option<PathBuf>,
    /// Whether the log and the report are added to earlier ones, and do not replace them.
    pub append: bool,
}

impl Request {
    /// Reads every supported control, for a trace of `program`.
    pub fn read(controls: &mut Controls, program: &Path) -> Result<Request, Error> {
        controls.is_any_on(&ALWAYS_ON)?;
        let folder = dump_folder(controls, program)?;
        let timeline = timeline(controls, &folder)?;
        let library = library::config(controls, &folder)?;
        let host_times = controls.is_on("HostPerformanceTiming")?;
        let device_times = controls.is_on("DevicePerformanceTiming")?;

        let has_report = host_times || device_times || library.leaks;
        let log_to_file = controls.is_on("LogToFile")?;
        let report_to_file = controls.switch("ReportToFile")?.unwrap_or(true);
        let files = Files {
            log: log_to_file.then(|| folder.join(LOG_FILE)),
            report: (has_report && report_to_file).then(|| folder.join(REPORT_FILE)),
            append: controls.is_on("AppendFiles")?,
            folder,
        };
        Ok(Request {
            library,
            host_times,
            device_times,
            enqueue_numbers: controls.is_on("CallLoggingEnqueueCounter")?,
            timeline,
            interval: controls
                .changed_number("ReportInterval")?
                .map(Interval::Enqueues),
            capture: capture(controls, &files.folder)?,
            files,
            report_to_stderr: controls.switch("ReportToStderr")?.unwrap_or(!log_to_file),
            quiet: controls.is_on("SuppressLogging")?,
        })
    }
}

/// Returns the names of the controls that are supported, which are those that a request reads.
pub fn supported_controls() -> Result<BTreeSet<String>, Error> {
    let mut controls = Controls::default();
    Request::read(&mut controls, Path::new(""))?;
    Ok(controls.into_names_read())
}

/// Returns the folder that a trace of `program` writes its files to.
fn dump_folder(controls: &mut Controls, program: &Path) -> Result<PathBuf, Error> {
    let mut folder = match controls.text("DumpDir") {
        Some(folder) => PathBuf::from(folder),
        None => {
            let home = env::home_dir().ok_or(Error::NoHome)?;
            home.join(DEFAULT_PARENT)
                .join(program.file_name().unwrap_or_default())
        }
    };
    if controls.is_on("AppendPid")? {
        folder
            .as_mut_os_string()
            .push(format!(".{}", process::id()));
    }
    Ok(folder)
}

/// Returns the timeline that the controls ask for.
fn timeline(controls: &mut Controls, folder: &Path) -> Result<Option<Timeline>, Error> {
    let timeline = Timeline {
        path: folder.join(TIMELINE_FILE),
        host: controls.is_on("ChromeCallLogging")?,
        device: controls.is_on("ChromePerformanceTiming")?,
        per_kernel: controls.is_on("ChromePerformanceTimingPerKernel")?,
    };
    Ok((timeline.host || timeline.device).then_some(timeline))
}

/// Returns the capture that the controls ask for. Its range of enqueues is in the library's
/// configuration, because only a trace counts enqueues.
fn capture(controls: &mut Controls, folder: &Path) -> Result<Option<recording::Request>, Error> {
    let selection = Selection {
        unique: controls.is_on("CaptureReplayUniqueKernels")?,
        skip: controls
            .number("CaptureReplayNumKernelEnqueuesSkip")?
            .unwrap_or(0),
        count: controls.changed_number("CaptureReplayNumKernelEnqueuesCapture")?,
        ..controls.kernel("CaptureReplayKernelName")?
    };
    if !controls.is_on("CaptureReplay")? {
        return Ok(None);
    }
    let settings = Settings {
        output: folder.join(BUNDLE_FOLDER),
        selection,
        ..Settings::default()
    };
    Ok(Some(recording::Request {
        settings,
        if_exists: recording::IfExists::TakeNextName,
        ..recording::Request::default()
    }))
}

//! What the commands that run an application share: its flags, the capture library that goes into
//! it, the messages while it runs, and the exit status afterwards.

use crate::exit::Exit;
use crate::ui;
use clreplay_engine::Status;
use clreplay_recorder::launcher::{self, Application, CannotStart, CaptureLibrary};
use clreplay_recorder::recording::Event;
use clreplay_recorder::seal::Progress;
use indicatif::ProgressBar;
use std::ffi::OsString;

/// The capture library, which `build.rs` has built.
pub static LIBRARY: CaptureLibrary = CaptureLibrary(include_bytes!(concat!(
    env!("OUT_DIR"),
    "/capture-library.bin"
)));

// The flags that name an application. A doc comment here would become each command's description.
#[derive(clap::Args)]
pub struct ApplicationFlags {
    /// How to get inside the application
    #[arg(long, value_enum, default_value_t)]
    via: Via,
    /// The application and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The values of `--via`.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Via {
    /// As a layer, and also as the shim where the system's loader has no layers
    #[default]
    Auto,
    /// As a layer of the OpenCL loader
    Layer,
    /// In place of libOpenCL.so.1
    Shim,
}

impl ApplicationFlags {
    /// Returns the application that the flags name.
    pub fn into_application(self) -> Application {
        let via = match self.via {
            Via::Auto => launcher::Via::Auto,
            Via::Layer => launcher::Via::Layer,
            Via::Shim => launcher::Via::Shim,
        };
        from_words(self.command, via).expect("clap requires APP")
    }
}

/// Returns the application that a command line starts, or `None` if the line is empty.
pub fn from_words(command: Vec<OsString>, via: launcher::Via) -> Option<Application> {
    let mut words = command.into_iter();
    Some(Application {
        program: words.next()?,
        arguments: words.collect(),
        library: LIBRARY,
        via,
    })
}

/// Returns how a command ends whose application has exited with `application_status`.
///
/// The application's own failure outranks ours, so that a script sees what it would without us.
pub fn exit_after(application_status: u8, ours: Status) -> Exit {
    match application_status {
        0 => Exit::Status(ours),
        failure => Exit::Application(failure),
    }
}

/// Returns our own status, given whether we did all that was asked.
pub fn status_if_whole(is_whole: bool) -> Status {
    if is_whole {
        Status::Passed
    } else {
        Status::NotJudged
    }
}

/// Says that the application cannot be started, and ends as a shell would.
pub fn report_failed_start(error: &CannotStart) -> Exit {
    ui::error(error);
    Exit::Application(error.exit_status())
}

/// Returns a function that tells the user of a recording's events. Drop it before printing anything
/// else, which clears its progress bar.
pub fn event_printer() -> impl FnMut(Event) + Send {
    let mut sealing_bar: Option<ProgressBar> = None;
    move |event| match event {
        Event::RunningWithoutCapture(cause) => {
            ui::error(format_args!(
                "{cause}; the application runs without capture"
            ));
        }
        Event::AwaitingTrigger { bundle } => {
            let bundle = ui::quoted_path(&bundle);
            ui::say(format_args!(
                "waiting; save launches with: clreplay trigger {bundle}"
            ));
        }
        Event::Warning(warning) => ui::warn(warning),
        Event::Stopping => ui::say("the selection is saved; ending the application"),
        Event::WaitingForProcess { pid } => ui::say(format_args!(
            "waiting for process {pid}, which the application left running; Ctrl-C stops waiting"
        )),
        Event::AbandonedProcess { pid } => ui::warn(format_args!(
            "the application left process {pid} running; what it launches from now on is not saved"
        )),
        Event::LeftOutBuilds {
            count,
            last,
            remark,
        } => {
            sealing_bar = None;
            let builds = ui::count(count, "failed build");
            ui::say(format_args!(
                "left out {builds}, which --failed-builds would save; {last} {remark}"
            ));
        }
        Event::Sealing(Progress { sealed, written }) => {
            let bar = sealing_bar.get_or_insert_with(|| ui::byte_progress("sealing", written));
            bar.set_length(written);
            bar.set_position(sealed);
        }
    }
}

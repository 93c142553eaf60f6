//! The command line of the Intercept Layer's launcher.
//!
//! It is parsed by hand, because flags such as `-dsrc` have one dash and several letters, which
//! argument parsers take for a cluster of short flags.

use super::error::Error;
use super::setting::{Origin, Setting};
use Effect::{Enable, SetToNextWord};
use std::ffi::OsString;
use std::fmt;

/// A flag that is short for setting some controls.
pub struct Flag {
    /// The ways to spell it.
    pub names: &'static [&'static str],
    /// What it does.
    pub effects: &'static [Effect],
}

/// What a flag does to the control of this name.
#[derive(Clone, Copy)]
pub enum Effect {
    /// It sets it to 1.
    Enable(&'static str),
    /// It sets it to the word that follows the flag.
    SetToNextWord(&'static str),
}

impl Effect {
    /// Returns the name of the control.
    pub fn control(self) -> &'static str {
        match self {
            Enable(control) | SetToNextWord(control) => control,
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Enable(control) => f.write_str(control),
            SetToNextWord(control) => write!(f, "{control}=VALUE"),
        }
    }
}

/// Makes a row of [`FLAGS`].
const fn flag(names: &'static [&'static str], effects: &'static [Effect]) -> Flag {
    Flag { names, effects }
}

/// Every flag that sets controls, whether or not those are supported here.
pub const FLAGS: &[Flag] = &[
    flag(&["-q", "--quiet"], &[Enable("SuppressLogging")]),
    flag(&["-c", "--call-logging"], &[Enable("CallLogging")]),
    flag(&["-e", "--error-logging"], &[Enable("ErrorLogging")]),
    flag(&["--tid"], &[Enable("CallLoggingThreadId")]),
    flag(&["--appendpid"], &[Enable("AppendPid")]),
    flag(&["--demangle"], &[Enable("DemangleKernelNames")]),
    flag(&["-dsrc", "--dump-source"], &[Enable("DumpProgramSource")]),
    flag(&["-dspv", "--dump-spirv"], &[Enable("DumpProgramSPIRV")]),
    flag(
        &["--dump-output-binaries"],
        &[Enable("DumpProgramBinaries")],
    ),
    flag(
        &["--dump-kernel-isa-binaries"],
        &[Enable("DumpKernelISABinaries")],
    ),
    flag(
        &["-ct", "--conditional-timing"],
        &[Enable("PerformanceTimingConditional")],
    ),
    flag(
        &["-d", "--device-timing"],
        &[Enable("DevicePerformanceTiming")],
    ),
    flag(
        &["-dv", "--device-timing-verbose"],
        &[
            Enable("DevicePerformanceTiming"),
            Enable("DevicePerformanceTimeGWSTracking"),
        ],
    ),
    flag(
        &["-ccl", "--chrome-call-logging"],
        &[Enable("ChromeCallLogging")],
    ),
    flag(
        &["-cdt", "--chrome-device-timeline"],
        &[Enable("ChromePerformanceTiming")],
    ),
    flag(
        &["-ckt", "--chrome-kernel-timeline"],
        &[
            Enable("ChromePerformanceTiming"),
            Enable("ChromePerformanceTimingPerKernel"),
        ],
    ),
    flag(
        &["-cds", "--chrome-device-stages"],
        &[
            Enable("ChromePerformanceTiming"),
            Enable("ChromePerformanceTimingInStages"),
        ],
    ),
    flag(
        &["-ddiag", "--driver-diagnostics"],
        &[Enable("ContextCallbackLogging")],
    ),
    flag(
        &["--mdapi-ebs"],
        &[Enable("DevicePerfCounterEventBasedSampling")],
    ),
    flag(
        &["--mdapi-tbs"],
        &[Enable("DevicePerfCounterTimeBasedSampling")],
    ),
    flag(
        &["--mdapi-group"],
        &[SetToNextWord("DevicePerfCounterCustom")],
    ),
    flag(
        &["--mdapi-device"],
        &[SetToNextWord("DevicePerfCounterAdapterIndex")],
    ),
    flag(&["-h", "--host-timing"], &[Enable("HostPerformanceTiming")]),
    flag(&["-l", "--leak-checking"], &[Enable("LeakChecking")]),
    flag(
        &["--capture-enqueue"],
        &[
            Enable("CaptureReplay"),
            Enable("InitializeBuffers"),
            SetToNextWord("CaptureReplayMinEnqueue"),
            SetToNextWord("CaptureReplayMaxEnqueue"),
        ],
    ),
    flag(
        &["--capture-kernel"],
        &[
            Enable("CaptureReplay"),
            Enable("InitializeBuffers"),
            SetToNextWord("CaptureReplayKernelName"),
            Enable("CaptureReplayNumKernelEnqueuesCapture"),
        ],
    ),
    flag(&["-f", "--output-to-file"], &[Enable("LogToFile")]),
    flag(&["--dump-dir"], &[SetToNextWord("DumpDir")]),
];

/// A parsed command line of `cliloader`.
#[derive(Debug, Default)]
pub struct CommandLine {
    /// The controls that its flags set, in order.
    pub settings: Vec<Setting>,
    /// The application and its arguments. It is empty if none is named.
    pub command: Vec<OsString>,
    /// Whether to show the controls that are set.
    pub debug: bool,
    /// Whether to use the loader's layers alone, and leave the dynamic linker's variables alone.
    pub layer_only: bool,
    /// Whether to list the supported controls, and run nothing.
    pub list_controls: bool,
    /// Whether to show the usage, and run nothing.
    pub help: bool,
}

impl CommandLine {
    /// Parses flags up to `--`, or up to the first word without a dash, which names the
    /// application.
    pub fn parse(words: Vec<OsString>) -> Result<CommandLine, Error> {
        let mut line = CommandLine::default();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
            match &*word.to_string_lossy() {
                "--" => break,
                "--help" => line.help = true,
                "--debug" => line.debug = true,
                "--controls" => line.list_controls = true,
                "--no-LD_PRELOAD" | "--no-LD_LIBRARY_PATH" => line.layer_only = true,
                name @ ("--metrics" | "--mdapi-devices") => {
                    return Err(Error::Metrics(name.into()));
                }
                name => line.apply_flag(name, &mut words)?,
            }
        }
        line.command = words.collect();
        Ok(line)
    }

    /// Adds the settings of one of the [`FLAGS`], and takes its value from `words` if it has one.
    fn apply_flag(
        &mut self,
        word: &str,
        words: &mut impl Iterator<Item = OsString>,
    ) -> Result<(), Error> {
        let (name, flag) = find_flag(word).ok_or_else(|| Error::UnknownFlag(word.into()))?;
        let takes_value = flag
            .effects
            .iter()
            .any(|effect| matches!(effect, SetToNextWord(_)));
        let next_word = if takes_value {
            words.next().ok_or(Error::MissingValue(name))?
        } else {
            OsString::new()
        };
        for effect in flag.effects {
            let value = match effect {
                Enable(_) => "1".into(),
                SetToNextWord(_) => next_word.to_string_lossy().into(),
            };
            self.settings.push(Setting {
                control: effect.control().into(),
                value,
                origin: Origin::Flag(name),
            });
        }
        Ok(())
    }
}

/// Returns the flag that a word spells, with that spelling as the table holds it.
fn find_flag(word: &str) -> Option<(&'static str, &'static Flag)> {
    FLAGS.iter().find_map(|flag| {
        let name = flag.names.iter().find(|&&name| name == word)?;
        Some((*name, flag))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<CommandLine, Error> {
        CommandLine::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn flags_after_the_application_are_its_own() {
        let line = parse("-c app -d").unwrap();
        assert_eq!(line.settings.len(), 1);
        assert_eq!(line.command, ["app", "-d"]);
    }

    #[test]
    fn one_value_sets_both_ends_of_the_captured_range() {
        let line = parse("--capture-enqueue 7 app").unwrap();
        let sevens = line.settings.iter().filter(|setting| setting.value == "7");
        let controls: Vec<&str> = sevens.map(|setting| setting.control.as_str()).collect();
        assert_eq!(
            controls,
            ["CaptureReplayMinEnqueue", "CaptureReplayMaxEnqueue"]
        );
        assert_eq!(line.command, ["app"]);
    }

    #[test]
    fn a_flag_without_its_value_is_refused() {
        assert!(matches!(
            parse("--dump-dir"),
            Err(Error::MissingValue("--dump-dir"))
        ));
    }
}

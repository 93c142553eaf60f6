//! What a capture is asked to do, and how that reaches the capture library.
//!
//! The launcher passes [`Settings`] to the application as environment variables, which
//! `docs/capture.md` documents. The spool keeps the same variables as `NAME=value` lines, for
//! whoever seals it later, and so does each trigger.

use clreplay_format::select::{Condition, Glob, Selection};
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

/// The variable that names the bundle to capture into. Without it the library captures nothing.
pub const OUTPUT: &str = "CLREPLAY_OUTPUT";
/// The variable that names the real OpenCL loader, to which the shim forwards.
pub const LOADER: &str = "CLREPLAY_LOADER";
const PROCESS: &str = "CLREPLAY_PROCESS";
const RANK: &str = "CLREPLAY_RANK";
const LAUNCH: &str = "CLREPLAY_LAUNCH";
const KERNEL: &str = "CLREPLAY_KERNEL";
const UNIQUE: &str = "CLREPLAY_UNIQUE";
const SKIP: &str = "CLREPLAY_SKIP";
const COUNT: &str = "CLREPLAY_COUNT";
const WHEN: &str = "CLREPLAY_WHEN";
const BEFORE: &str = "CLREPLAY_BEFORE";
const LIST: &str = "CLREPLAY_LIST";
const ON_DEMAND: &str = "CLREPLAY_ON_DEMAND";
const LAST: &str = "CLREPLAY_LAST";
const MAX_SIZE: &str = "CLREPLAY_MAX_SIZE";
const SPOOL_SIZE: &str = "CLREPLAY_SPOOL_SIZE";
const HASHES_ONLY: &str = "CLREPLAY_HASHES_ONLY";
const READ_ALL: &str = "CLREPLAY_READ_ALL";
const REJECT_BINARIES: &str = "CLREPLAY_REJECT_BINARIES";
const FAILED_BUILDS: &str = "CLREPLAY_FAILED_BUILDS";

/// The variables in which launchers of MPI jobs put the rank.
const RANK_VARIABLES: [&str; 6] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
];

/// What a launcher appends to the path in [`OUTPUT`], which then still names the same folder. It
/// tells the launcher's application from a stranger that was given that folder. A variable of its
/// own would be lost wherever a job passes on only those that the manual names.
const LAUNCHER_MARK: &str = "/.";

/// Returns this process's MPI rank, if its environment names one.
pub fn mpi_rank() -> Option<u64> {
    let rank_in = |name: &&str| std::env::var(name).ok()?.parse().ok();
    RANK_VARIABLES.iter().find_map(rank_in)
}

/// The options of one capture. Most are the flags of `clreplay capture` of the same name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The bundle's folder.
    pub output: PathBuf,
    /// The launches to save.
    pub selection: Selection,
    /// The kind of value that a launch must write, to be selected.
    pub when: Option<Condition>,
    /// How many of the launches before each selected one are saved too.
    pub before: u64,
    /// Whether each selected launch is only noted, for `clreplay list`, and none is saved.
    pub list: bool,
    /// Whether nothing is saved until a trigger asks.
    pub on_demand: bool,
    /// If set, only this many of each process's last launches are kept.
    pub last: Option<u64>,
    /// The size of the bundle, in bytes, at which saving stops.
    pub max_size: Option<u64>,
    /// How many raw bytes may wait for sealing before the application waits.
    pub spool_size: Option<u64>,
    /// Whether only the hashes of memory are saved.
    pub hashes_only: bool,
    /// Whether all memory is read on both sides of every kernel, even if it is known.
    pub read_all: bool,
    /// Whether the application's cached binaries are refused, so that it builds from source.
    pub reject_binaries: bool,
    /// Whether every failed build is saved, even if launches are saved too.
    pub failed_builds: bool,
}

/// A variable whose value makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{variable}: {cause}")]
pub struct InvalidSetting {
    variable: &'static str,
    cause: String,
}

impl Settings {
    /// Reads the settings from this process's environment. Returns `None` if no capture is asked
    /// for.
    pub fn from_environment() -> Result<Option<Self>, InvalidSetting> {
        let Some(output) = std::env::var_os(OUTPUT).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let variables = Variables(|name: &str| std::env::var(name).ok());
        let settings = variables.settings(output.into())?;
        if settings.is_sifted() && !settings.is_from_launcher() {
            return Err(InvalidSetting {
                variable: settings.when.map_or(BEFORE, |_| WHEN),
                cause: "it needs the launcher, which decides beside the application what is kept: \
                        use `clreplay capture`"
                    .into(),
            });
        }
        Ok(Some(settings))
    }

    /// Returns whether the capture is *sifted*. The library then saves every *candidate*, which is
    /// a launch that may turn out to be wanted. The launcher's sealer keeps some, and drops the
    /// rest.
    pub fn is_sifted(&self) -> bool {
        self.when.is_some() || self.before > 0
    }

    /// Returns whether every launch is a candidate all the time, since a trigger may come for which
    /// it is among those before.
    pub fn watches_ahead_of_triggers(&self) -> bool {
        self.on_demand && self.before > 0
    }

    /// Returns `last`, where the spool holds those launches until the end. In a sifted capture the
    /// sealer does.
    pub fn last_in_spool(&self) -> Option<u64> {
        self.last.filter(|_| !self.is_sifted())
    }

    /// Returns every variable for the application's environment. One with an empty value is to be
    /// unset.
    pub fn to_environment(&self) -> Vec<(&'static str, OsString)> {
        let mut environment = Vec::new();
        for (name, value) in self.variables() {
            environment.push((name, value.into()));
        }
        environment.push((OUTPUT, self.marked_output()));
        environment
    }

    /// Returns the value of [`OUTPUT`] that a launcher gives to its application.
    pub fn marked_output(&self) -> OsString {
        let mut value = OsString::from(&self.output);
        value.push(LAUNCHER_MARK);
        value
    }

    /// Returns whether settings that were read from the environment come from a launcher.
    pub fn is_from_launcher(&self) -> bool {
        let path = self.output.as_os_str().as_encoded_bytes();
        path.ends_with(LAUNCHER_MARK.as_bytes())
    }

    /// Reads what [`to_lines`](Self::to_lines) wrote. The output is left empty.
    pub fn from_lines(lines: &str) -> Result<Self, InvalidSetting> {
        let variables = Variables(|name: &str| {
            let mut assignments = lines.lines().filter_map(|line| line.split_once('='));
            let (_, value) = assignments.find(|&(found, _)| found == name)?;
            Some(value.to_owned())
        });
        variables.settings(PathBuf::new())
    }

    /// Writes all but the output as `NAME=value` lines.
    pub fn to_lines(&self) -> String {
        self.variables()
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={value}\n"))
            .collect()
    }

    /// Returns the name and value of each variable but the output. A default is an empty value.
    fn variables(&self) -> Vec<(&'static str, String)> {
        let selection = &self.selection;
        let kernels: Vec<String> = selection.kernels.iter().map(Glob::to_string).collect();
        let skip = Some(selection.skip).filter(|&skip| skip > 0);
        let before = Some(self.before).filter(|&before| before > 0);
        vec![
            (PROCESS, text_or_empty(&selection.processes)),
            (RANK, text_or_empty(&selection.ranks)),
            (LAUNCH, text_or_empty(&selection.numbers)),
            (KERNEL, kernels.join(",")),
            (UNIQUE, flag_text(selection.unique)),
            (SKIP, text_or_empty(&skip)),
            (COUNT, text_or_empty(&selection.count)),
            (WHEN, text_or_empty(&self.when)),
            (BEFORE, text_or_empty(&before)),
            (LIST, flag_text(self.list)),
            (ON_DEMAND, flag_text(self.on_demand)),
            (LAST, text_or_empty(&self.last)),
            (MAX_SIZE, text_or_empty(&self.max_size)),
            (SPOOL_SIZE, text_or_empty(&self.spool_size)),
            (HASHES_ONLY, flag_text(self.hashes_only)),
            (READ_ALL, flag_text(self.read_all)),
            (REJECT_BINARIES, flag_text(self.reject_binaries)),
            (FAILED_BUILDS, flag_text(self.failed_builds)),
        ]
    }
}

fn text_or_empty(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn flag_text(is_on: bool) -> String {
    if is_on { "1" } else { "" }.into()
}

/// A source of variables, as a function that looks one up by name.
struct Variables<F>(F);

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    fn settings(&self, output: PathBuf) -> Result<Settings, InvalidSetting> {
        let selection = Selection {
            processes: self.optional(PROCESS)?,
            ranks: self.optional(RANK)?,
            numbers: self.optional(LAUNCH)?,
            kernels: self.patterns(KERNEL)?,
            unique: self.flag(UNIQUE)?,
            skip: self.optional(SKIP)?.unwrap_or(0),
            count: self.optional(COUNT)?,
        };
        Ok(Settings {
            output,
            selection,
            when: self.optional(WHEN)?,
            before: self.optional(BEFORE)?.unwrap_or(0),
            list: self.flag(LIST)?,
            on_demand: self.flag(ON_DEMAND)?,
            last: self.optional(LAST)?.filter(|&count| count > 0),
            max_size: self.optional(MAX_SIZE)?.map(|ByteSize(bytes)| bytes),
            spool_size: self.optional(SPOOL_SIZE)?.map(|ByteSize(bytes)| bytes),
            hashes_only: self.flag(HASHES_ONLY)?,
            read_all: self.flag(READ_ALL)?,
            reject_binaries: self.flag(REJECT_BINARIES)?,
            failed_builds: self.flag(FAILED_BUILDS)?,
        })
    }

    /// Returns a variable's value. An unset variable counts as empty.
    fn text(&self, variable: &str) -> String {
        self.0(variable).unwrap_or_default()
    }

    fn optional<T>(&self, variable: &'static str) -> Result<Option<T>, InvalidSetting>
    where
        T: FromStr<Err: Display>,
    {
        let text = self.text(variable);
        if text.is_empty() {
            return Ok(None);
        }
        parse(variable, &text).map(Some)
    }

    /// Reads patterns that are separated by commas.
    fn patterns(&self, variable: &'static str) -> Result<Vec<Glob>, InvalidSetting> {
        let text = self.text(variable);
        if text.is_empty() {
            return Ok(Vec::new());
        }
        let list = text.strip_suffix(',').unwrap_or(&text);
        Glob::list(list).map_err(|cause| InvalidSetting {
            variable,
            cause: cause.to_string(),
        })
    }

    fn flag(&self, variable: &'static str) -> Result<bool, InvalidSetting> {
        match self.text(variable).to_lowercase().as_str() {
            "" | "0" | "false" | "no" | "off" => Ok(false),
            "1" | "true" | "yes" | "on" => Ok(true),
            other => Err(InvalidSetting {
                variable,
                cause: format!("`{other}` is neither 0 nor 1"),
            }),
        }
    }
}

fn parse<T>(variable: &'static str, text: &str) -> Result<T, InvalidSetting>
where
    T: FromStr<Err: Display>,
{
    text.parse().map_err(|error: T::Err| InvalidSetting {
        variable,
        cause: error.to_string(),
    })
}

/// A number of bytes, written `4096`, `500M` or `1.5GiB`. Every unit is a power of 1024.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByteSize(pub u64);

/// Text that is not a [`ByteSize`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a size such as 500M or 2G")]
pub struct InvalidSize(String);

impl FromStr for ByteSize {
    type Err = InvalidSize;

    fn from_str(text: &str) -> Result<Self, InvalidSize> {
        /// Each prefix stands at its power of 1024.
        const PREFIXES: [&str; 5] = ["", "k", "m", "g", "t"];

        let unit_start = text.find(char::is_alphabetic).unwrap_or(text.len());
        let (number, unit) = text.split_at(unit_start);
        let unit = unit.to_lowercase();
        let prefix = unit
            .strip_suffix("ib")
            .or(unit.strip_suffix('b'))
            .unwrap_or(&unit);
        let power = PREFIXES.iter().position(|&known| known == prefix);
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number >= 0.0 => {
                Ok(ByteSize((number * 1024f64.powi(power as i32)) as u64))
            }
            _ => Err(InvalidSize(text.into())),
        }
    }
}

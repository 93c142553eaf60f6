//! What the capture library is told, as environment variables. `docs/capture.md` documents them.

use clreplay_format::select::Selection;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

/// The bundle to capture into. Without it the library captures nothing.
pub const OUTPUT: &str = "CLREPLAY_OUTPUT";
/// The loader that the stand-in forwards to.
pub const LOADER: &str = "CLREPLAY_LOADER";
const PROCESS: &str = "CLREPLAY_PROCESS";
const RANK: &str = "CLREPLAY_RANK";
const LAUNCH: &str = "CLREPLAY_LAUNCH";
const KERNEL: &str = "CLREPLAY_KERNEL";
const UNIQUE: &str = "CLREPLAY_UNIQUE";
const SKIP: &str = "CLREPLAY_SKIP";
const COUNT: &str = "CLREPLAY_COUNT";
const LIST: &str = "CLREPLAY_LIST";
const ON_DEMAND: &str = "CLREPLAY_ON_DEMAND";
const LAST: &str = "CLREPLAY_LAST";
const MAX_SIZE: &str = "CLREPLAY_MAX_SIZE";
const SPOOL_SIZE: &str = "CLREPLAY_SPOOL_SIZE";
const HASHES_ONLY: &str = "CLREPLAY_HASHES_ONLY";
const REJECT_BINARIES: &str = "CLREPLAY_REJECT_BINARIES";
const FAILED_BUILDS: &str = "CLREPLAY_FAILED_BUILDS";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub output: PathBuf,
    pub selection: Selection,
    /// Note each launch and save none.
    pub list: bool,
    pub on_demand: bool,
    pub last: Option<u64>,
    pub max_size: Option<u64>,
    /// How many raw bytes may wait for sealing before the application waits.
    pub spool_size: Option<u64>,
    pub hashes_only: bool,
    pub reject_binaries: bool,
    pub failed_builds: bool,
}

/// Looks a variable up. An empty one counts as unset.
pub struct Variables<'a>(pub &'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    pub fn parse<T: FromStr<Err: ToString>>(&self, name: &str) -> Result<Option<T>, String> {
        let value = (self.0)(name).filter(|value| !value.is_empty());
        value
            .map(|value| {
                value
                    .parse()
                    .map_err(|error: T::Err| format!("{name}: {}", error.to_string()))
            })
            .transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool, String> {
        match (self.0)(name).unwrap_or_default().to_lowercase().as_str() {
            "" | "0" | "false" | "no" | "off" => Ok(false),
            "1" | "true" | "yes" | "on" => Ok(true),
            other => Err(format!("{name}: `{other}` is neither 0 nor 1")),
        }
    }
}

fn text(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn flag(on: bool) -> String {
    if on { "1" } else { "" }.into()
}

impl Settings {
    /// `None` where no capture is asked for.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let Some(output) = std::env::var_os(OUTPUT).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        Self::from_variables(output.into(), &Variables(&|name| std::env::var(name).ok())).map(Some)
    }

    fn from_variables(output: PathBuf, variables: &Variables) -> Result<Self, String> {
        let kernels = variables.parse::<String>(KERNEL)?.unwrap_or_default();
        let kernels = kernels
            .split_terminator(',')
            .map(|glob| glob.parse().map_err(|e| format!("{KERNEL}: {e}")));
        Ok(Settings {
            output,
            selection: Selection {
                processes: variables.parse(PROCESS)?,
                ranks: variables.parse(RANK)?,
                numbers: variables.parse(LAUNCH)?,
                kernels: kernels.collect::<Result<_, _>>()?,
                unique: variables.flag(UNIQUE)?,
                skip: variables.parse(SKIP)?.unwrap_or(0),
                count: variables.parse(COUNT)?,
            },
            list: variables.flag(LIST)?,
            on_demand: variables.flag(ON_DEMAND)?,
            last: variables.parse(LAST)?.filter(|&count| count > 0),
            max_size: variables.parse(MAX_SIZE)?.map(|ByteSize(bytes)| bytes),
            spool_size: variables.parse(SPOOL_SIZE)?.map(|ByteSize(bytes)| bytes),
            hashes_only: variables.flag(HASHES_ONLY)?,
            reject_binaries: variables.flag(REJECT_BINARIES)?,
            failed_builds: variables.flag(FAILED_BUILDS)?,
        })
    }

    fn variables(&self) -> Vec<(&'static str, String)> {
        let selection = &self.selection;
        vec![
            (PROCESS, text(&selection.processes)),
            (RANK, text(&selection.ranks)),
            (LAUNCH, text(&selection.numbers)),
            (
                KERNEL,
                selection
                    .kernels
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(","),
            ),
            (UNIQUE, flag(selection.unique)),
            (SKIP, text(&Some(selection.skip).filter(|&skip| skip > 0))),
            (COUNT, text(&selection.count)),
            (LIST, flag(self.list)),
            (ON_DEMAND, flag(self.on_demand)),
            (LAST, text(&self.last)),
            (MAX_SIZE, text(&self.max_size)),
            (SPOOL_SIZE, text(&self.spool_size)),
            (HASHES_ONLY, flag(self.hashes_only)),
            (REJECT_BINARIES, flag(self.reject_binaries)),
            (FAILED_BUILDS, flag(self.failed_builds)),
        ]
    }

    /// Every variable; those with an empty value are to be unset.
    pub fn to_environment(&self) -> Vec<(&'static str, OsString)> {
        let variables = self
            .variables()
            .into_iter()
            .map(|(name, value)| (name, value.into()));
        variables
            .chain([(OUTPUT, self.output.clone().into())])
            .collect()
    }

    /// All but the output, as `NAME=value` lines.
    pub fn to_lines(&self) -> String {
        self.variables()
            .iter()
            .filter(|pair| !pair.1.is_empty())
            .map(|(name, value)| format!("{name}={value}\n"))
            .collect()
    }

    pub fn from_lines(lines: &str) -> Result<Self, String> {
        let find = |name: &str| {
            lines
                .lines()
                .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        Self::from_variables(PathBuf::new(), &Variables(&find))
    }
}

/// A number of bytes, written `4096`, `500M` or `1.5GiB`. Every unit is a power of 1024.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByteSize(pub u64);

impl FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_lowercase();
        let unit = unit
            .strip_suffix("ib")
            .or(unit.strip_suffix('b'))
            .unwrap_or(&unit);
        match (
            number.trim().parse::<f64>(),
            ["", "k", "m", "g", "t"]
                .iter()
                .position(|&known| known == unit),
        ) {
            (Ok(number), Some(power)) if number >= 0.0 => {
                Ok(ByteSize((number * 1024f64.powi(power as i32)) as u64))
            }
            _ => Err(format!("`{text}` is not a size such as 500M or 2G")),
        }
    }
}

//! The Intercept Layer's controls, as the user has set them.
//!
//! [`Controls`] remembers which of them have been read, and that is the only record of which are
//! supported. So a control cannot be ignored in silence: one that is set and never read is named.

use super::error::Error;
use super::setting::{Origin, Setting, VARIABLE_PREFIX};
use crate::os;
use crate::trace::overrides::parse_number;
use clreplay_format::select::Selection;
use clreplay_format::text;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Every control that the Intercept Layer has, as lines of `NAME=DEFAULT`. There, 0 also stands for
/// an empty text.
const DEFAULTS: &str = include_str!("controls.txt");

/// The name of the configuration file, in the system's OpenCL folder and in the user's home.
const FILE_NAME: &str = "clintercept.conf";
/// The characters that start a comment in that file.
const COMMENT_MARKS: [char; 3] = ['#', ';', '/'];

/// The controls that the user has set, and the names of those that have been read.
#[derive(Default)]
pub struct Controls {
    settings: BTreeMap<String, Setting>,
    read: BTreeSet<String>,
}

/// The settings that nothing has read, by their [labels](Setting::label).
#[derive(Debug, Default)]
pub struct Unread {
    /// Those of controls that the Intercept Layer has, and we lack.
    pub unsupported: BTreeSet<String>,
    /// Those of controls that do not exist, as when a name is misspelt.
    pub unknown: BTreeSet<String>,
}

impl Controls {
    /// Gathers the settings from every place. As in the Intercept Layer, the environment outranks
    /// flags, which outrank the user's file, which outranks the system's.
    pub fn gather(from_flags: Vec<Setting>) -> Controls {
        let mut settings = read_file(Path::new(os::loading::SYSTEM_CONFIGURATION));
        if let Some(home) = env::home_dir() {
            settings.extend(read_file(&home));
        }
        settings.extend(from_flags);
        settings.extend(read_environment());
        Controls::new(settings)
    }

    /// Takes the last setting of each control.
    pub(super) fn new(settings: Vec<Setting>) -> Controls {
        let mut controls = Controls::default();
        for setting in settings {
            controls.settings.insert(setting.control.clone(), setting);
        }
        controls
    }

    /// Returns the settings that are in force, in the order of their controls' names.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.settings.values()
    }

    /// Returns the settings that would have had an effect in the Intercept Layer, or were meant to,
    /// and have not been read.
    pub fn unread(&self) -> Unread {
        let mut unread = Unread::default();
        for setting in self.settings() {
            if self.read.contains(&setting.control) {
                continue;
            }
            let Some(default) = default_of(&setting.control) else {
                unread.unknown.insert(setting.label());
                continue;
            };
            // People keep files that spell out every default, but nobody types a flag for nothing.
            let is_flag = matches!(setting.origin, Origin::Flag(_));
            let is_default = setting.value.is_empty() || setting.value == default;
            if is_flag || !is_default {
                unread.unsupported.insert(setting.label());
            }
        }
        unread
    }

    /// Returns the names of the controls that have been read, set or not.
    pub(super) fn into_names_read(self) -> BTreeSet<String> {
        self.read
    }

    /// Reads a control. An empty value counts as none.
    fn setting(&mut self, name: &str) -> Option<&Setting> {
        debug_assert!(default_of(name).is_some(), "{name} is not a control");
        self.read.insert(name.into());
        self.settings
            .get(name)
            .filter(|setting| !setting.value.is_empty())
    }

    /// Reads a control that holds text.
    pub(super) fn text(&mut self, name: &str) -> Option<String> {
        self.setting(name).map(|setting| setting.value.clone())
    }

    /// Reads a control that holds a number, or `true` or `false`.
    pub(super) fn number(&mut self, name: &str) -> Result<Option<u64>, Error> {
        let Some(setting) = self.setting(name) else {
            return Ok(None);
        };
        let value = setting.value.trim();
        let number = match value.to_lowercase().as_str() {
            "true" => 1,
            "false" => 0,
            _ => parse_number(value).ok_or_else(|| Error::NotANumber(setting.clone()))?,
        };
        Ok(Some(number))
    }

    /// Reads a number, unless it is the control's default, which stands for "no limit" or "no
    /// change".
    pub(super) fn changed_number(&mut self, name: &str) -> Result<Option<u64>, Error> {
        let default = default_of(name).and_then(parse_number);
        Ok(self.number(name)?.filter(|&number| Some(number) != default))
    }

    /// Reads a switch. Returns `None` if it is not set.
    pub(super) fn switch(&mut self, name: &str) -> Result<Option<bool>, Error> {
        Ok(self.number(name)?.map(|number| number != 0))
    }

    /// Reads a switch that is off unless it is set.
    pub(super) fn is_on(&mut self, name: &str) -> Result<bool, Error> {
        Ok(self.switch(name)?.unwrap_or(false))
    }

    /// Reads every one of these switches, and returns whether any is on.
    pub(super) fn is_any_on(&mut self, names: &[&str]) -> Result<bool, Error> {
        let mut is_any_on = false;
        for name in names {
            is_any_on |= self.is_on(name)?;
        }
        Ok(is_any_on)
    }

    /// Reads the enqueue numbers from `PREFIXMinEnqueue` to `PREFIXMaxEnqueue`, if either is
    /// changed.
    pub(super) fn enqueue_range(
        &mut self,
        prefix: &str,
    ) -> Result<Option<RangeInclusive<u64>>, Error> {
        let first = self.changed_number(&format!("{prefix}MinEnqueue"))?;
        let last = self.changed_number(&format!("{prefix}MaxEnqueue"))?;
        if first.is_none() && last.is_none() {
            return Ok(None);
        }
        Ok(Some(first.unwrap_or(0)..=last.unwrap_or(u64::MAX)))
    }

    /// Reads a control that names a kernel, as a selection of its launches. Without a name, every
    /// launch is selected.
    pub(super) fn kernel(&mut self, name: &str) -> Result<Selection, Error> {
        let mut selection = Selection::default();
        if let Some(kernel) = self.text(name) {
            let pattern = kernel.parse().map_err(|cause| Error::NotAKernelName {
                control: name.into(),
                cause,
            })?;
            selection.kernels.push(pattern);
        }
        Ok(selection)
    }
}

/// Returns a control's default, or `None` if the Intercept Layer has no such control.
fn default_of(name: &str) -> Option<&'static str> {
    DEFAULTS
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}

/// Reads the configuration file in a folder. One that cannot be read sets nothing.
fn read_file(folder: &Path) -> Vec<Setting> {
    let path = folder.join(FILE_NAME);
    let bytes = fs::read(&path).unwrap_or_default();
    parse_file(&text::decode(&bytes), path)
}

/// Parses lines of `NAME=VALUE`, with any system's line ends. A line without `=` counts as the name
/// of an unknown control, so that it is reported.
fn parse_file(text: &str, path: PathBuf) -> Vec<Setting> {
    let origin = Origin::File(path);
    let setting_of = |line: &str| {
        let (control, value) = match line.split_once('=') {
            Some((control, value)) => (control.trim().into(), value.trim().into()),
            None => (
                format!("the line `{line}`, which lacks `=`,"),
                String::new(),
            ),
        };
        let origin = origin.clone();
        Setting {
            control,
            value,
            origin,
        }
    };
    let lines = text.split(['\r', '\n']).map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with(COMMENT_MARKS))
        .map(setting_of)
        .collect()
}

/// Reads the controls that this process's environment sets.
fn read_environment() -> Vec<Setting> {
    let mut settings = Vec::new();
    for (variable, value) in env::vars_os() {
        if let Some(control) = variable.to_string_lossy().strip_prefix(VARIABLE_PREFIX) {
            settings.push(Setting {
                control: control.into(),
                value: value.to_string_lossy().into(),
                origin: Origin::Environment,
            });
        }
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(text: &str) -> Controls {
        Controls::new(parse_file(text, "f".into()))
    }

    #[test]
    fn a_comment_sets_nothing() {
        let controls = from_file("# CallLogging=1\r\n// CallLogging=1\r\n; CallLogging=1");
        assert_eq!(controls.settings().count(), 0);
    }

    #[test]
    fn the_last_setting_of_a_control_holds() {
        let mut controls = from_file("CallLogging=1\nCallLogging = False");
        assert!(!controls.is_on("CallLogging").unwrap());
    }

    #[test]
    fn a_control_is_unsupported_until_it_is_read() {
        let mut controls = from_file("CallLogging=1");
        assert!(controls.unread().unsupported.contains("CallLogging in f"));
        controls.is_on("CallLogging").unwrap();
        assert!(controls.unread().unsupported.is_empty());
    }

    #[test]
    fn an_unread_control_at_its_default_is_not_named() {
        assert!(from_file("CallLogging=0").unread().unsupported.is_empty());
    }

    #[test]
    fn a_misspelt_control_is_unknown_whatever_its_value() {
        assert!(
            from_file("CallLoging=0")
                .unread()
                .unknown
                .contains("CallLoging in f")
        );
    }

    #[test]
    fn a_line_that_sets_nothing_is_named() {
        let unread = from_file("CallLogging\n \nErrorLogging: 1\n").unread();
        assert_eq!(unread.unknown.len(), 2);
    }

    #[test]
    fn a_range_with_only_a_start_has_no_end() {
        let range = from_file("CaptureReplayMinEnqueue=5").enqueue_range("CaptureReplay");
        assert_eq!(range.unwrap(), Some(5..=u64::MAX));
    }
}

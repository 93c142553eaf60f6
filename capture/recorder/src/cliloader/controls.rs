//! The Intercept Layer's controls, as the user has set them. `controls.txt` lists all that it has, with their defaults;
//! there, 0 also stands for an empty string.
//!
//! A control is supported if something asks for it here. So whatever is left over can be named, and none is ignored.

use crate::trace::overrides::parse_number as number;
use anyhow::{Context, Result};
use clreplay_wire::trace::dump::edited_text;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const FILE: &str = "clintercept.conf";

#[derive(Default)]
pub struct Controls {
    /// Each one's value, and how the user set it.
    set: BTreeMap<String, (String, String)>,
    pub asked_for: BTreeSet<String>,
}

fn default_of(name: &str) -> Option<&'static str> {
    include_str!("controls.txt")
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}

impl Controls {
    /// The environment outranks flags, which outrank the user's file, which outranks the system's.
    pub fn gather(flags: Vec<(&str, String, String)>) -> Controls {
        let mut set = BTreeMap::new();
        for folder in [Some(PathBuf::from("/etc/OpenCL")), std::env::home_dir()]
            .into_iter()
            .flatten()
        {
            let path = folder.join(FILE);
            let text = edited_text(&std::fs::read(&path).unwrap_or_default());
            for line in String::from_utf8_lossy(&text)
                .split(['\r', '\n'])
                .map(str::trim)
            {
                if let Some((name, value)) = line
                    .split_once('=')
                    .filter(|_| !line.starts_with(['#', ';', '/']))
                {
                    let origin = format!("{} in {}", name.trim(), path.display());
                    set.insert(name.trim().into(), (value.trim().into(), origin));
                }
            }
        }
        set.extend(
            flags
                .into_iter()
                .map(|(name, value, flag)| (name.into(), (value, flag))),
        );
        for (variable, value) in std::env::vars_os() {
            let variable = variable.to_string_lossy();
            if let Some(name) = variable.strip_prefix("CLI_") {
                set.insert(
                    name.into(),
                    (value.to_string_lossy().into(), variable.to_string()),
                );
            }
        }
        Controls {
            set,
            asked_for: BTreeSet::new(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = String> {
        self.set
            .iter()
            .map(|(name, (value, origin))| format!("{name}={value}, from {origin}"))
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        debug_assert!(default_of(name).is_some(), "{name} is a control");
        self.asked_for.insert(name.into());
        self.set
            .get(name)
            .map(|set| set.0.clone())
            .filter(|value| !value.is_empty())
    }

    pub fn number(&mut self, name: &str) -> Result<Option<u64>> {
        let Some(text) = self.text(name) else {
            return Ok(None);
        };
        let value = match text.trim().to_lowercase().as_str() {
            "true" => Some(1),
            "false" => Some(0),
            _ => number(text.trim()),
        };
        value
            .map(Some)
            .with_context(|| format!("{}: `{text}` is not a number", self.set[name].1))
    }

    /// A number that is not the control's default.
    pub fn changed(&mut self, name: &str) -> Result<Option<u64>> {
        Ok(self
            .number(name)?
            .filter(|&value| default_of(name).and_then(number) != Some(value)))
    }

    /// Whether any of them is on.
    pub fn any(&mut self, names: &[&str]) -> Result<bool> {
        names.iter().try_fold(false, |on, name| {
            Ok(self.number(name)?.is_some_and(|value| value != 0) || on)
        })
    }

    /// The enqueues from `PREFIXMinEnqueue` to `PREFIXMaxEnqueue`, if either is set.
    pub fn range(&mut self, prefix: &str) -> Result<Option<(u64, u64)>> {
        let (first, last) = (
            self.changed(&format!("{prefix}MinEnqueue"))?,
            self.changed(&format!("{prefix}MaxEnqueue"))?,
        );
        Ok(first
            .or(last)
            .map(|_| (first.unwrap_or(0), last.unwrap_or(u64::MAX))))
    }

    /// How the user set each control that nothing asked for: those that we lack, and those that do not exist.
    pub fn left_over(&self) -> [BTreeSet<&str>; 2] {
        let [mut lacking, mut unknown] = [BTreeSet::new(), BTreeSet::new()];
        for (name, (value, origin)) in self
            .set
            .iter()
            .filter(|(name, _)| !self.asked_for.contains(*name))
        {
            match default_of(name) {
                None => unknown.insert(origin.as_str()),
                Some(default)
                    if !origin.starts_with('-') && (value.is_empty() || value == default) =>
                {
                    false
                }
                Some(_) => lacking.insert(origin.as_str()),
            };
        }
        [lacking, unknown]
    }
}

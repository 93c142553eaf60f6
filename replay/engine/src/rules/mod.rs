//! A bundle's `clreplay.toml`, and the flags that do the same: types, tolerances, what to ignore, and what may fail.

mod file;

use crate::compare::{Check, Padding, Tolerance};
use crate::input::Input;
use crate::verdict::Verdict;
use anyhow::{Context, Result};
use clreplay_format::bundle::RULES;
use clreplay_format::element::Element;
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::select::{Glob, Numbers};
use clreplay_format::signature::Signature;

/// What the user says of the launches and arguments that its selectors match. A selector left out matches all.
#[derive(Clone, Default)]
pub struct Rule {
    /// Where it was written, for messages.
    pub origin: String,
    kernel: Option<Glob>,
    launches: Option<Numbers>,
    /// In lower case.
    device: Option<String>,
    /// A name, or an index.
    pub argument: Option<String>,
    element: Option<Element>,
    tolerance: Tolerance,
    ignore: Option<Numbers>,
    expected: Option<Expectation>,
}

/// A failure that is known.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Expectation {
    pub verdicts: Vec<Verdict>,
    pub reason: Option<String>,
}

impl Rule {
    /// From `--type ARGUMENT=TYPE`.
    pub fn stating_type(text: &str) -> Result<Rule, String> {
        let (argument, element) = text
            .split_once('=')
            .ok_or("write an argument's name or index and its type: out=float")?;
        let (argument, element) = (
            Some(argument.trim().into()),
            Some(
                element
                    .trim()
                    .parse()
                    .map_err(|e: clreplay_format::element::UnknownType| e.to_string())?,
            ),
        );
        Ok(Rule {
            origin: format!("--type {text}"),
            argument,
            element,
            ..Rule::default()
        })
    }

    pub fn selects(&self, kernel: &str, number: u64) -> bool {
        self.kernel.as_ref().is_none_or(|glob| glob.matches(kernel))
            && self
                .launches
                .as_ref()
                .is_none_or(|numbers| numbers.contains(number))
    }

    fn applies(&self, launch: &Launch, device: &Device) -> bool {
        let alias = if device.platform == "Portable Computing Language" {
            " pocl"
        } else {
            ""
        };
        let described = || format!("{device}{alias}").to_lowercase();
        self.selects(&launch.kernel, launch.number)
            && self
                .device
                .as_ref()
                .is_none_or(|part| described().contains(part))
    }

    fn names(&self, index: usize, name: &str) -> bool {
        let is_index = |text: &str| text.strip_prefix("arg").unwrap_or(text).parse() == Ok(index);
        self.argument
            .as_deref()
            .is_none_or(|wanted| wanted == name || is_index(wanted))
    }

    /// Whether the launch has memory that the rule is about.
    pub fn finds_argument(&self, launch: &Launch, signature: &Signature) -> bool {
        let mut arguments = launch.arguments.iter().zip(signature).enumerate();
        arguments.any(|(index, (argument, parameter))| {
            argument.value.view(&launch.allocations).is_some()
                && self.names(index, &parameter.label(index))
        })
    }
}

/// Later rules override earlier ones.
#[derive(Clone, Default)]
pub struct Rules(pub Vec<Rule>);

impl Rules {
    pub fn of(input: &Input) -> Result<Rules> {
        let Some(bytes) = input.bundle.rules()? else {
            return Ok(Rules::default());
        };
        let name = input.name.join(RULES).display().to_string();
        file::parse(&bytes, &name).map(Rules).context(name)
    }

    /// These rules, overridden by the command line.
    pub fn with_flags(&self, types: &[Rule], tolerance: Tolerance) -> Rules {
        Rules(
            self.0
                .iter()
                .chain(types)
                .cloned()
                .chain([Rule {
                    tolerance,
                    ..Rule::default()
                }])
                .collect(),
        )
    }

    /// The name of each argument, and how it is to be compared on `device`.
    pub fn checks(
        &self,
        launch: &Launch,
        device: &Device,
        signature: &Signature,
    ) -> Vec<(String, Check)> {
        let rules: Vec<_> = self
            .0
            .iter()
            .filter(|rule| rule.applies(launch, device))
            .collect();
        let mut checks = Vec::new();
        for (index, (argument, parameter)) in launch.arguments.iter().zip(signature).enumerate() {
            let element = match &argument.value {
                Value::Image { shape, .. } => Element::of_pixel(shape),
                _ => parameter.element,
            };
            let (name, mut check) = (
                parameter.label(index),
                Check {
                    element,
                    ..Check::default()
                },
            );
            let is_pointer = matches!(argument.value, Value::Pointer { .. });
            check.padding = if is_pointer {
                Padding::Compared
            } else {
                Padding::Skipped
            };
            for rule in rules.iter().filter(|rule| rule.names(index, &name)) {
                if rule.element.is_some() {
                    check.element = rule.element;
                    check.padding = if is_pointer || rule.element != element {
                        Padding::Ignored
                    } else {
                        Padding::Skipped
                    };
                }
                // Limits are alternatives, so a stricter rule must replace them all to have any effect.
                if rule.tolerance != Tolerance::default() {
                    check.tolerance = rule.tolerance;
                }
                check.ignore.extend(rule.ignore.clone());
            }
            checks.push((name, check));
        }
        checks
    }

    pub fn expectation(&self, launch: &Launch, device: &Device) -> Option<Expectation> {
        self.0
            .iter()
            .rev()
            .filter(|rule| rule.applies(launch, device))
            .find_map(|rule| rule.expected.clone())
    }
}

//! All the rules that are in force, and what they add up to for one launch.

use super::check::{Check, Padding};
use super::error::RulesError;
use super::file;
use super::rule::{Expectation, Ignored, Rule};
use super::tolerance::Tolerance;
use clreplay_format::bundle::Bundle;
use clreplay_format::element::Element;
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::names;
use clreplay_format::signature::Signature;
use std::path::Path;

/// A list of rules, in which later ones override earlier ones. Only what they ignore adds up.
#[derive(Clone, Debug, Default)]
pub struct Rules(Vec<Rule>);

impl Rules {
    /// Reads a bundle's rules; it need not have any. Messages call the bundle `bundle_name`.
    pub fn read(bundle: &Bundle, bundle_name: &Path) -> Result<Rules, RulesError> {
        let Some(bytes) = bundle.rules()? else {
            return Ok(Rules::default());
        };
        file::parse(&bytes, &bundle_name.join(names::RULES)).map(Rules)
    }

    /// Returns these rules followed by those of the command line, which thus override them.
    pub fn with_flags(&self, types: &[Rule], tolerance: Tolerance) -> Rules {
        let mut rules = self.0.clone();
        rules.extend_from_slice(types);
        rules.push(Rule {
            tolerance,
            ..Rule::default()
        });
        Rules(rules)
    }

    /// Returns the rules in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Rule> {
        self.0.iter()
    }

    /// Returns how each argument of `launch` is compared when it runs on `device`.
    pub fn checks_for(
        &self,
        launch: &Launch,
        device: &Device,
        signature: &Signature,
    ) -> Vec<Check> {
        let rules: Vec<&Rule> = self
            .iter()
            .filter(|rule| rule.applies_to(launch, device))
            .collect();
        let arguments = launch.arguments.iter().take(signature.len()).enumerate();
        arguments
            .map(|(index, argument)| check(&rules, index, &argument.value, signature))
            .collect()
    }

    /// Returns the failure that is expected of `launch` on `device`, if there is one.
    pub fn expectation(&self, launch: &Launch, device: &Device) -> Option<Expectation> {
        self.iter()
            .rev()
            .filter(|rule| rule.applies_to(launch, device))
            .find_map(|rule| rule.expected.clone())
    }
}

/// Returns the check for the argument with this index, under the rules that apply to its launch.
fn check(rules: &[&Rule], index: usize, value: &Value, signature: &Signature) -> Check {
    let parameter = &signature[index];
    let mut stated_type = None;
    let mut tolerance = Tolerance::default();
    let mut ignore = Vec::new();
    for rule in rules
        .iter()
        .filter(|it| it.selects_argument(index, signature))
    {
        stated_type = rule.element.or(stated_type);
        tolerance = tolerance.overridden_by(rule.tolerance);
        match &rule.ignore {
            Some(Ignored::Elements(elements)) => ignore.push(elements.clone()),
            Some(Ignored::Nothing) => ignore.clear(),
            None => {}
        }
    }

    let known_type = match value {
        Value::Image { shape, .. } => Element::of_pixel(shape),
        _ => parameter.element,
    };
    let element = stated_type.or(known_type);
    // Bytes of unknown type are compared as integers, but may be parts of anything.
    if element.is_none() {
        tolerance = Tolerance::default();
    }
    // In such a pixel, an error of 1 in one channel is an error of thousands in the word.
    let has_packed_channels = stated_type.is_none()
        && matches!(value, Value::Image { shape, .. } if shape.packs_channels());
    if has_packed_channels {
        tolerance.int_abs = None;
    }
    Check {
        name: parameter.label(index),
        element,
        tolerance,
        ignore,
        padding: padding(value, known_type, stated_type),
        has_packed_channels,
    }
}

/// Decides how sure it is that the fourth lanes of an argument's 3-vectors are padding.
fn padding(value: &Value, known_type: Option<Element>, stated_type: Option<Element>) -> Padding {
    let is_pointer = matches!(value, Value::Pointer { .. });
    match stated_type {
        None if is_pointer => Padding::Compared,
        Some(_) if is_pointer || stated_type != known_type => Padding::Ignored,
        None | Some(_) => Padding::Skipped,
    }
}

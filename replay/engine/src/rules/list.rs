//! All the rules that are in force, and what they add up to for one launch.

use super::checks::Checks;
use super::error::RulesError;
use super::file;
use super::rule::{Expectation, Rule};
use super::tolerance::Tolerance;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::{Device, Launch};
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
        file::parse(&bytes, &bundle_name.join(names::RULES), bundle).map(Rules)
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

    /// Returns how `launch` is compared when it runs on `device`.
    pub fn checks_for(&self, launch: &Launch, device: &Device, signature: &Signature) -> Checks {
        let rules = self.iter().filter(|rule| rule.applies_to(launch, device));
        Checks::new(rules, launch, signature)
    }

    /// Returns the failure that is expected of `launch` on `device`, if there is one.
    pub fn expectation(&self, launch: &Launch, device: &Device) -> Option<Expectation> {
        self.iter()
            .rev()
            .filter(|rule| rule.applies_to(launch, device))
            .find_map(|rule| rule.expected.clone())
    }
}

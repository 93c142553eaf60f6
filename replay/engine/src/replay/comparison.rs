//! Comparing two states of a launch's memory, by its types and under its rules.
//!
//! `compare` does the comparing. This module supplies the checks that it goes by.

use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::compare::{self, Difference, MemoryState};
use crate::error::Error;
use crate::memory::Snapshot;
use crate::rules::{Checks, Tolerance};
use crate::survey::Survey;
use clreplay_format::signature::Signature;

impl Replayer {
    /// Returns how each argument differs between two states of the launch's memory, under the
    /// bundle's rules and the options that it was prepared with.
    pub fn compare(
        &mut self,
        prepared: &Prepared,
        expected: &Snapshot,
        actual: &Snapshot,
    ) -> Result<Vec<Difference>, Error> {
        // Equal hashes need no types, which saves a build.
        if expected.contents == actual.contents {
            return Ok(Vec::new());
        }
        let checks = self.checks(prepared);
        let [expected, actual] = [expected, actual].map(|snapshot| MemoryState {
            chunks: &snapshot.chunks,
            contents: &snapshot.contents,
        });
        let differences = compare::differences(&prepared.launch, expected, actual, &checks)?;
        Ok(differences)
    }

    /// Adds a run's errors to `survey`, if the options ask for that. Their tolerance is left out,
    /// since suggested rules must do without it.
    pub(crate) fn survey(
        &mut self,
        prepared: &Prepared,
        expected: &Snapshot,
        actual: &Snapshot,
        survey: &mut Survey,
    ) -> Result<(), Error> {
        if !prepared.options.surveys || expected.contents == actual.contents {
            return Ok(());
        }
        let checks = self.checks_under(prepared, Tolerance::default());
        Ok(survey.add_run(&prepared.launch, &checks, expected.into(), actual.into())?)
    }

    /// Returns the name of each argument, and how it is to be compared.
    #[doc(hidden)]
    pub fn checks(&mut self, prepared: &Prepared) -> Checks {
        self.checks_under(prepared, prepared.options.tolerance)
    }

    /// Returns the checks with this tolerance in place of that of the options.
    fn checks_under(&mut self, prepared: &Prepared, tolerance: Tolerance) -> Checks {
        let signature = self.signature(prepared);
        self.checks_by(prepared, &signature, tolerance)
    }

    fn checks_by(&self, prepared: &Prepared, types: &Signature, tolerance: Tolerance) -> Checks {
        let rules = prepared
            .rules
            .with_flags(&prepared.options.types, tolerance);
        let device = &self.devices()[prepared.device].device;
        rules.checks_for(&prepared.launch, device, types)
    }

    /// Fails if an edit has changed what the kernel's arguments mean, or if an edit or the device
    /// has changed what a rule's place means.
    pub fn check_signature(&mut self, prepared: &Prepared) -> Result<(), Error> {
        if !prepared.launch.gaps.is_empty() || prepared.launch.is_build() {
            return Ok(());
        }
        self.check_parameters(prepared)?;
        self.check_places(prepared)
    }

    /// Fails if a rule names other values than it does by the recorded types. It could then ignore
    /// or tolerate what it was not written for.
    fn check_places(&mut self, prepared: &Prepared) -> Result<(), Error> {
        let mut rules = prepared.rules.iter().chain(&prepared.options.types);
        if !rules.any(|rule| rule.names_place_in(&prepared.launch)) {
            return Ok(());
        }
        let recorded = self.recorded_signature(prepared);
        let current = self.signature(prepared);
        if recorded == current {
            return Ok(());
        }
        let [recorded, current] =
            [recorded, current].map(|it| self.checks_by(prepared, &it, Tolerance::default()));
        match current.first_shifted(&recorded, &prepared.launch, &prepared.chunks) {
            Some(rule) => Err(Error::RuleShifted {
                kernel: prepared.launch.kernel.clone(),
                rule: rule.origin().clone(),
            }),
            None => Ok(()),
        }
    }
}

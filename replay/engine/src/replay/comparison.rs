//! Finding out a launch's types, and comparing two states of its memory by them.
//!
//! `compare` does the comparing. This module supplies what it needs from the device: where the
//! recording does not tell an argument's type, the compiler is asked.

use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::build;
use crate::compare::{self, Difference, MemoryState};
use crate::error::Error;
use crate::memory::Snapshot;
use crate::rules::Check;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::program::Program;
use clreplay_format::signature::{self, Signature};
use std::sync::Arc;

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

    /// Returns the name and type of each of the kernel's parameters, as far as they can be known.
    /// The first call for a program may cost a build.
    pub fn signature(&mut self, prepared: &Prepared) -> Signature {
        let known = self.declared_signature(&prepared.launch, &prepared.program);
        // What was recorded about the parameters may not hold for an edited program.
        let is_recorded_program = Arc::ptr_eq(&prepared.program, &prepared.recorded.program);
        if is_recorded_program && is_complete(&known, &prepared.launch) {
            return known;
        }
        match self.ask_compiler(prepared) {
            Some(told) if told.len() == known.len() => signature::merge(told, Some(&known)),
            _ => known,
        }
    }

    /// Returns what can be told of the kernel's parameters without a compiler.
    pub(crate) fn declared_signature(&mut self, launch: &Launch, program: &Program) -> Signature {
        self.cache.recorded.signature(launch, program)
    }

    /// Returns the name of each argument, and how it is to be compared.
    #[doc(hidden)]
    pub fn checks(&mut self, prepared: &Prepared) -> Vec<Check> {
        let signature = self.signature(prepared);
        let options = &prepared.options;
        let rules = prepared.rules.with_flags(&options.types, options.tolerance);
        let device = &self.devices()[prepared.device].device;
        rules.checks_for(&prepared.launch, device, &signature)
    }

    /// Fails if other source or other macros have changed what the kernel's arguments mean. The
    /// recorded values would then be read as something that they are not.
    pub fn check_signature(&mut self, prepared: &Prepared) -> Result<(), Error> {
        let launch = &prepared.launch;
        let can_run = launch.gaps.is_empty() && !launch.is_build();
        if !can_run || !prepared.edits().may_change_types() || !prepared.has_edited_program() {
            return Ok(());
        }
        // A program that does not build is reported by its run.
        let Some(edited) = self.ask_compiler(prepared) else {
            return Ok(());
        };
        let recorded_program = &prepared.recorded.program;
        let recorded = prepared
            .as_recorded()
            .and_then(|recorded| self.ask_compiler(&recorded))
            .unwrap_or_else(|| self.declared_signature(launch, recorded_program));

        build::compare_signatures(&recorded, &edited, recorded_program).map_err(|change| {
            Error::SignatureChanged {
                kernel: launch.kernel.clone(),
                change,
            }
        })
    }

    /// Returns the kernel's parameters as the device's compiler sees them, if it will say.
    fn ask_compiler(&mut self, prepared: &Prepared) -> Option<Signature> {
        let (program, _) = self.portable(prepared);
        let kernel = &prepared.launch.kernel;
        self.worker
            .signature(prepared.device, &program, kernel, prepared.timeouts())
    }
}

/// Returns whether every parameter has a name, and every buffer and pointer an element type.
fn is_complete(signature: &Signature, launch: &Launch) -> bool {
    let mut pairs = signature.iter().zip(&launch.arguments);
    pairs.all(|(parameter, argument)| {
        let needs_element = matches!(argument.value, Value::Buffer { .. } | Value::Pointer { .. });
        !parameter.name.is_empty() && (parameter.element.is_some() || !needs_element)
    })
}

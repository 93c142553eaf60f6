//! Finding out a launch's types, and comparing two states of its memory by them.
//!
//! `compare` does the comparing. This module supplies what it needs from the device: where the
//! recording does not tell an argument's type, the compiler is asked.

use super::options::Options;
use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::build;
use crate::compare::{self, Difference, MemoryState};
use crate::error::Error;
use crate::memory::Snapshot;
use crate::rules::{Checks, Tolerance};
use crate::survey::Survey;
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::program::Program;
use clreplay_format::signature::{self, Parameter, Signature};
use clreplay_format::types::Types;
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

    /// Returns the name and type of each of the kernel's parameters, as far as they can be known.
    /// The first call for a program may cost a build.
    pub fn signature(&mut self, prepared: &Prepared) -> Signature {
        // What was recorded about the parameters may not hold for an edited program.
        if Arc::ptr_eq(&prepared.program, &prepared.recorded.program) {
            return self.signature_of_recorded(prepared);
        }
        let mut launch = prepared.launch.clone();
        launch.types = None;
        let declared = self.declared_signature(&launch, &prepared.program);
        let mut edited = self.completed_by_compiler(prepared, declared, false);

        let is_compound = |it: &Parameter| it.data_type.is_some() && it.element.is_none();
        if edited.iter().any(is_compound) {
            let recorded = match prepared.as_recorded() {
                Some(recorded) => self.signature_of_recorded(&recorded),
                None => {
                    self.declared_signature(&prepared.recorded.launch, &prepared.recorded.program)
                }
            };
            forget_changed_layouts(&mut edited, &recorded);
        }
        edited
    }

    /// Returns the parameters of a launch whose program is the recorded one.
    fn signature_of_recorded(&mut self, prepared: &Prepared) -> Signature {
        let known = self.declared_signature(&prepared.launch, &prepared.program);
        if is_complete(&known, &prepared.launch) {
            return known;
        }
        self.completed_by_compiler(prepared, known, prepared.launch.types.is_some())
    }

    /// Returns what the compiler tells of the kernel's parameters, and for the rest what is `known`.
    /// If that has stored types they stay, since they are those of the recorded bytes.
    fn completed_by_compiler(
        &mut self,
        prepared: &Prepared,
        known: Signature,
        has_stored_types: bool,
    ) -> Signature {
        let told = self.ask_compiler(prepared);
        let Some(told) = told.filter(|told| told.len() == known.len()) else {
            return known;
        };
        let mut signature = signature::merge(told, Some(&known));
        // A module tells more than a driver does, which calls every untyped pointer `char*`.
        let is_spirv = prepared.program.has_spirv();
        for (parameter, known) in signature.iter_mut().zip(known) {
            if is_spirv || (has_stored_types && known.data_type.is_some()) {
                parameter.data_type = known.data_type;
            }
        }
        signature
    }

    /// Returns the types of a program that is about to be stored, as the device's compiler lays
    /// them out. There are none for SPIR-V, whose own text tells more.
    pub(crate) fn program_types(&mut self, prepared: &Prepared) -> Option<Arc<Types>> {
        if prepared.program.has_spirv() {
            return None;
        }
        let (program, _) = self.portable(prepared);
        self.worker
            .types(prepared.device, &program, prepared.timeouts())
    }

    /// Returns the types of a program that no bundle need hold, as the compiler of the device that
    /// it was `captured` on lays them out, or else that of the device which a replay would take.
    pub(crate) fn recorded_types(
        &mut self,
        program: &Arc<Program>,
        captured: &Device,
        options: &Options,
    ) -> Option<Arc<Types>> {
        let device = self.worker.devices().choose(captured);
        let is_allowed = options.edits.trust_options || build::check_options(program).is_ok();
        if !is_allowed || self.identities[device].address_bits != captured.address_bits {
            return None;
        }
        let (program, _) = self.portable_to(device, program, "", captured);
        self.worker.types(device, &program, options.timeouts())
    }

    /// Returns what can be told of the kernel's parameters without a compiler.
    pub(crate) fn declared_signature(&mut self, launch: &Launch, program: &Program) -> Signature {
        self.cache.recorded.signature(launch, program)
    }

    /// Returns the name of each argument, and how it is to be compared.
    #[doc(hidden)]
    pub fn checks(&mut self, prepared: &Prepared) -> Checks {
        self.checks_under(prepared, prepared.options.tolerance)
    }

    /// Returns the checks with this tolerance in place of that of the options.
    fn checks_under(&mut self, prepared: &Prepared, tolerance: Tolerance) -> Checks {
        let signature = self.signature(prepared);
        let rules = prepared
            .rules
            .with_flags(&prepared.options.types, tolerance);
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

/// Returns whether a compiler has nothing to add: every parameter has a name, and all that has a
/// part in a comparison has a type, or has been asked about when the bundle was made.
fn is_complete(signature: &Signature, launch: &Launch) -> bool {
    let types = launch.types.as_ref();
    let was_asked = types.is_some_and(|types| types.kernels.contains_key(&launch.kernel));
    let has_pointers = launch
        .allocations
        .iter()
        .any(|it| it.storage.address().is_some());
    let mut pairs = signature.iter().zip(&launch.arguments);
    pairs.all(|(parameter, argument)| {
        let needs_type = match argument.value {
            Value::Buffer { .. } | Value::Pointer { .. } => true,
            // It may be a struct of pointers.
            Value::Bytes { .. } => has_pointers,
            _ => false,
        };
        let lacks_type = needs_type && parameter.data_type.is_none() && !was_asked;
        !parameter.name.is_empty() && !lacks_type
    })
}

/// Leaves as bytes each struct that an edit has laid out anew. The two states of memory would have
/// different types, and what is padding in one may be data in the other.
fn forget_changed_layouts(edited: &mut Signature, recorded: &Signature) {
    for (index, parameter) in edited.iter_mut().enumerate() {
        let before = recorded.get(index).and_then(|it| it.data_type.as_ref());
        let both = parameter.data_type.as_ref().zip(before);
        if parameter.element.is_none()
            && !both.is_some_and(|(now, before)| now.has_layout_of(before))
        {
            parameter.data_type = None;
        }
    }
}

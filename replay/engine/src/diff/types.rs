//! The types by which two launches are compared.
//!
//! Each capture has types of its own, and what is padding in one may be data in the other. So an
//! argument is compared as bytes unless its type is known to hold for both.

use super::error::DiffError;
use crate::error::Error;
use crate::input::{Input, ProgramCache};
use crate::plan;
use crate::rules::{Checks, Rules};
use clreplay_format::launch::Launch;
use clreplay_format::signature::{self, Parameter, Signature};
use clreplay_format::types::DataType;

/// Both captures' programs, and the rules.
pub(super) struct Typer<'a> {
    inputs: [&'a Input; 2],
    rules: &'a Rules,
    programs: [ProgramCache; 2],
}

impl<'a> Typer<'a> {
    pub fn new(inputs: [&'a Input; 2], rules: &'a Rules) -> Typer<'a> {
        Typer {
            inputs,
            rules,
            programs: Default::default(),
        }
    }

    /// Returns how each argument is compared. The second capture stands where a replay would, so
    /// its device is the one that rules select.
    pub fn checks(&mut self, [first, second]: &[Launch; 2]) -> Result<Checks, DiffError> {
        let own = self.signature(0, first)?;
        let others = self.signature(1, second)?;
        // One driver may have told the types that the other kept to itself.
        let merged = signature::merge(own.clone(), Some(&others));
        let mut common = merged.clone();
        for (parameter, (own, other)) in common.iter_mut().zip(own.iter().zip(&others)) {
            if !suits_both([own, other], first.program == second.program) {
                parameter.element = None;
                parameter.data_type = None;
            }
        }

        let checks_by = |signature| self.rules.checks_for(first, &second.device, signature);
        let checks = checks_by(&common);
        if common != merged
            && let Some(rule) =
                checks.first_shifted(&checks_by(&merged), first, &self.inputs[0].chunks())
        {
            return Err(DiffError::Rule(Box::new(Error::RuleShifted {
                kernel: first.kernel.clone(),
                rule: rule.origin().clone(),
            })));
        }
        Ok(checks)
    }

    fn signature(&mut self, side: usize, launch: &Launch) -> Result<Signature, DiffError> {
        let programs = &mut self.programs[side];
        let program = programs.read(&self.inputs[side].bundle, &launch.program)?;
        Ok(programs.signature(launch, &program))
    }
}

/// Returns whether what either capture knows of a parameter's type may be used for both.
fn suits_both(parameters: [&Parameter; 2], is_same_program: bool) -> bool {
    let type_of = |it: &Parameter| {
        it.data_type
            .clone()
            .or(it.element.map(DataType::of_element))
    };
    match parameters.map(type_of) {
        [Some(own), Some(other)] => own.has_layout_of(&other),
        [Some(known), None] | [None, Some(known)] => {
            is_same_program || plan::padding_of(&known).is_empty()
        }
        [None, None] => true,
    }
}

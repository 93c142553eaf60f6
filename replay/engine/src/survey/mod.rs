//! Measures the errors of a launch's runs more closely than a verdict needs, to suggest rules from.
//!
//! A [`Survey`] holds a [`Finding`] for each argument or field that the rules refuse. `measure.rs`
//! sorts its errors into those that a correct driver may make and those that are too large, by the
//! bounds of `precision.rs`. `errors.rs` sums each kind up, so that [`crate::suggest`] can choose
//! limits for many runs without their memory.

mod atomics;
mod errors;
mod finding;
mod measure;
mod precision;

pub(crate) use atomics::may_have_float_atomics;
pub(crate) use errors::{Errors, Largest};
pub(crate) use finding::{Excess, Finding, Subject};
pub(crate) use precision::Precision;

use crate::compare::{self, Difference, MemoryState};
use crate::rules::{Checks, Rule};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;

/// What the rules refuse in the runs of one launch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survey {
    /// One for each place, in the order in which they were first refused.
    pub(crate) findings: Vec<Finding>,
    pub(crate) variation: Variation,
    /// The values of `--type` that the findings go by.
    pub(crate) type_flags: Vec<String>,
}

/// What is known of how a kernel's results change from run to run. The greatest holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variation {
    /// There is no sign of any.
    #[default]
    Steady,
    /// Its runs agreed, but its program may have atomics on floats.
    Suspected,
    /// Its runs disagreed.
    Seen,
}

impl Survey {
    /// How often a launch whose program may have atomics is run, unless the user asks for repeats.
    pub(crate) const RUNS_WITH_ATOMICS: u32 = 10;

    /// Adds a run that has left `actual`.
    pub(crate) fn add_run(
        &mut self,
        launch: &Launch,
        checks: &Checks,
        expected: MemoryState,
        actual: MemoryState,
    ) -> Result<(), Error> {
        let differences = compare::differences(launch, expected, actual, checks)?;
        let stated = checks.types_in_use(launch, expected.chunks).into_iter();
        let flags = stated.filter_map(Rule::type_flag_value);
        self.type_flags = flags.map(String::from).collect();
        let fields = differences.iter().flat_map(Difference::by_field);
        for field in fields.filter(|field| field.is_beyond_tolerance()) {
            let finding = measure::finding(launch, field, expected, actual)?;
            match self.findings.iter_mut().find(|it| it.is_like(&finding)) {
                Some(earlier) => earlier.merge(finding),
                None => self.findings.push(finding),
            }
        }
        Ok(())
    }
}

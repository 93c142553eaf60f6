//! How closely the outputs of two runs agree.

use super::rounding;
use crate::compare::Difference;
use crate::error::Error;
use crate::judge::verdict_of;
use crate::memory::Snapshot;
use crate::replay::Prepared;
use crate::verdict::Verdict;

/// How closely the outputs of two runs agree. It refines a comparison's verdict: `differs` is split
/// into what rounding explains and what it does not.
#[derive(Clone, Debug)]
pub enum Agreement {
    /// They are identical.
    Same,
    /// They are within the user's tolerance.
    Close,
    /// These arguments are beyond the tolerance, but each by no more than rounding gives.
    Rounding(Vec<Difference>),
    /// These arguments are beyond the tolerance, and one at least by more than rounding gives.
    Different(Vec<Difference>),
}

impl Agreement {
    /// Rates the differences that a comparison with `expected` has found.
    pub(super) fn of(
        prepared: &Prepared,
        expected: &Snapshot,
        mut differences: Vec<Difference>,
    ) -> Result<Agreement, Error> {
        match verdict_of(&differences) {
            Verdict::Identical => return Ok(Agreement::Same),
            Verdict::Close => return Ok(Agreement::Close),
            _ => {}
        }
        differences.retain(Difference::is_beyond_tolerance);
        for difference in &differences {
            if !rounding::explains(prepared, expected, difference)? {
                return Ok(Agreement::Different(differences));
            }
        }
        Ok(Agreement::Rounding(differences))
    }

    /// Returns the arguments that are beyond the tolerance.
    pub fn differences(&self) -> &[Difference] {
        match self {
            Agreement::Same | Agreement::Close => &[],
            Agreement::Rounding(differences) | Agreement::Different(differences) => differences,
        }
    }

    /// Returns the verdict that a replay gives for such outputs.
    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Agreement::Same => Verdict::Identical,
            Agreement::Close => Verdict::Close,
            Agreement::Rounding(_) | Agreement::Different(_) => Verdict::Differs,
        }
    }

    pub(super) fn is_within_tolerance(&self) -> bool {
        matches!(self, Agreement::Same | Agreement::Close)
    }

    pub(super) fn is_rounding(&self) -> bool {
        matches!(self, Agreement::Rounding(_))
    }

    pub(super) fn is_beyond_rounding(&self) -> bool {
        matches!(self, Agreement::Different(_))
    }
}

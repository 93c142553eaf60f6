//! The limits that the first case was held to.
//!
//! `scaled` and `outliers` go by an argument's contents, so they tighten as memory is cut away. An
//! error that the first case was forgiven would then become a failure, and could take the place of
//! the one that is being reduced.

use crate::compare::{Difference, MemoryState};
use crate::rules::Tolerance;
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use std::collections::HashMap;

/// What those two limits came to in the first case, by the name of the argument or field.
#[derive(Default)]
pub(super) struct FirstLimits(HashMap<String, Limits>);

struct Limits {
    tolerance: Tolerance,
    outliers: u64,
}

impl FirstLimits {
    /// Takes the limits from all the differences of the first case.
    pub(super) fn of(differences: &[Difference]) -> FirstLimits {
        let mut by_name = HashMap::new();
        for field in differences.iter().flat_map(Difference::by_field) {
            let tolerance = field.tolerance();
            if tolerance.scaled.is_some() || tolerance.outliers.is_some() {
                let outliers = field.allowed_outliers.unwrap_or(0);
                let limits = Limits {
                    tolerance,
                    outliers,
                };
                by_name.insert(field.name.clone(), limits);
            }
        }
        FirstLimits(by_name)
    }

    /// Returns whether a difference of a smaller case is beyond these limits as well as its own.
    pub(super) fn refuse(
        &self,
        launch: &Launch,
        difference: &Difference,
        states: [MemoryState; 2],
    ) -> Result<bool, Error> {
        let fields = difference.by_field().iter();
        for field in fields.filter(|field| field.is_beyond_tolerance()) {
            let limits = self.0.get(&field.name);
            let Some(limits) = limits.filter(|_| field.tally.not_finite == 0) else {
                return Ok(true);
            };
            if field.count_refused_by(launch, states, limits.tolerance)? > limits.outliers {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

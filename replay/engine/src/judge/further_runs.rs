//! Runs that are made only for a survey, and have no part in the verdict.

use super::repeats::Repeats;
use crate::error::Error;
use crate::memory::Snapshot;
use crate::replay::{Prepared, Replayer};
use crate::survey::{self, Survey, Variation};

/// Surveys more runs of a launch that has had one, if its results may vary. Rules from that one run
/// would fail the next.
pub(super) fn survey_if_varying(
    replayer: &mut Replayer,
    prepared: &Prepared,
    [expected, first]: [&Snapshot; 2],
    survey: &mut Survey,
) -> Result<(), Error> {
    if !survey::may_have_float_atomics(&prepared.program) {
        return Ok(());
    }
    survey.variation = survey.variation.max(Variation::Suspected);
    if prepared.options.runs > 1 {
        return Ok(());
    }
    let mut repeats = Repeats::new(prepared, Some(first), Survey::RUNS_WITH_ATOMICS);
    while let Some(repetition) = repeats.next(replayer)? {
        let Ok(run) = &repetition.result else {
            break;
        };
        if repetition.disagrees() {
            survey.variation = Variation::Seen;
            replayer.survey(prepared, expected, &run.outputs, survey)?;
        }
    }
    Ok(())
}

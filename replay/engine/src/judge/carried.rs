//! The rule that a chain's launch answers only for the memory that it writes.
//!
//! Its inputs hold the errors of earlier launches. Each was judged when it was made, by the types
//! and the rules of its own kernel, which a kernel that only reads it need not share.

use crate::compare::{self, Change, Difference};
use crate::error::Error;
use crate::memory::Snapshot;
use crate::replay::{Prepared, Replayer};

/// Returns how a run's outputs differ from what is expected. In a chain, that leaves out what both
/// the run and the recorded launch left as they found it.
pub(super) fn own_differences(
    replayer: &mut Replayer,
    prepared: &Prepared,
    expected: &Snapshot,
    outputs: &Snapshot,
) -> Result<Vec<Difference>, Error> {
    let recorded = &*prepared.recorded.launch;
    if prepared.link.is_none() || !recorded.finished {
        return replayer.compare(prepared, expected, outputs);
    }

    // The names of the chunks settle that for a whole allocation, which is then not read.
    let mut expected = Snapshot::new(expected.contents.clone(), outputs.chunks.clone());
    for (index, fed) in prepared.launch.allocations.iter().enumerate() {
        let was_left_alone = recorded.allocations[index].before == expected.contents[index];
        if was_left_alone && fed.before == outputs.contents[index] {
            expected.contents[index].clone_from(&fed.before);
        }
    }
    let mut differences = replayer.compare(prepared, &expected, outputs)?;
    if differences.is_empty() {
        return Ok(differences);
    }

    let mut run = prepared.launch.clone();
    run.set_reference(outputs.contents.clone());
    let changes = [recorded, &run].map(|it| compare::recorded_changes(it, &outputs.chunks));
    let is_only_read = |argument: usize| changes.iter().all(|it| it[argument] == Change::No);
    differences.retain(|difference| !difference.argument.is_some_and(is_only_read));
    Ok(differences)
}

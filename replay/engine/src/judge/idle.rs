//! Notices a pass that shows nothing, because a kernel that does nothing would pass as well.

use super::remarks::Note;
use crate::compare;
use crate::memory::Snapshot;
use crate::replay::{Prepared, Replayer};
use crate::rules::Rule;

/// Returns the note for a launch that has passed with these outputs, if its inputs would pass too.
pub(super) fn note(
    replayer: &mut Replayer,
    prepared: &Prepared,
    outputs: &Snapshot,
) -> Option<Note> {
    let launch = &prepared.launch;
    let reference = prepared.reference()?;
    let inputs = Snapshot::new(launch.inputs(), prepared.chunks.clone());
    if reference.contents == inputs.contents {
        return Some(Note::ChangedNoMemory);
    }
    // A kernel that has given the very bytes of the reference has done its work. To look further
    // costs a comparison, which only a rule that ignores something is worth.
    let is_exact = outputs.contents == reference.contents;
    if is_exact && !prepared.rules.iter().any(Rule::ignores_elements) {
        return None;
    }
    let checks = replayer.checks(prepared);
    let would_fail =
        compare::is_beyond_tolerance(launch, (&reference).into(), (&inputs).into(), &checks);
    (!would_fail.ok()?).then_some(Note::ChangesAreForgiven)
}

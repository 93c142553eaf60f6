//! Which processes a selection still asks for, beyond those that have joined the capture.

use clreplay_format::select::{Numbers, Selection};
use clreplay_wire::spool::Member;

/// How many absent processes a loss lists, however many the selection names.
const MOST_LISTED: usize = 64;

/// Returns the index that the next process to join would get.
pub fn next_index(members: &[Member]) -> u32 {
    let last = members.last().map(|member| member.process.index);
    last.map_or(0, |last| last.saturating_add(1))
}

/// Returns the indices of the absent processes that the selection names, by index or by rank.
pub fn named(members: &[Member], selection: &Selection) -> Vec<u32> {
    let next = next_index(members);
    if let Some(processes) = finite(&selection.processes) {
        let absent = processes.intersection(&Numbers::from(next.into()..=u64::MAX));
        let indices = absent.iter().take(MOST_LISTED);
        return indices.filter_map(|it| it.try_into().ok()).collect();
    }
    let has_joined = |rank| members.iter().any(|it| it.process.rank == Some(rank));
    let lacks_rank = finite(&selection.ranks).is_some_and(|ranks| !ranks.iter().all(has_joined));
    Vec::from_iter(lacks_rank.then_some(next))
}

/// Returns the indices of the absent processes that the selection names, or else of the next one,
/// if that would be taken. As for `--stop`, a selection that one process has completed waits for no
/// process that it does not name.
pub fn wanted(members: &[Member], selection: &Selection) -> Vec<u32> {
    let has_completed = |member: &Member| {
        selection.takes_process(member.process.index, member.process.rank)
            && member.account.outstanding.is_empty()
    };
    if finite(&selection.processes).is_some() || members.iter().any(has_completed) {
        return named(members, selection);
    }
    vec![next_index(members)]
}

/// Returns the numbers if they end, which `2-` does not.
fn finite(numbers: &Option<Numbers>) -> Option<&Numbers> {
    numbers.as_ref().filter(|it| it.last() != Some(u64::MAX))
}

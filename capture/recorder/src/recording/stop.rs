//! Decides when a selection is saved, so that `capture --stop` can end the application.

use clreplay_format::select::{Numbers, Selection};
use clreplay_wire::spool::Member;

/// What happens to the application once its selection is saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WhenSaved {
    /// It runs on to its own end.
    #[default]
    Continue,
    /// We end it.
    Stop,
}

/// Returns whether there comes a launch after which the selection takes no other.
pub fn has_end(selection: &Selection) -> bool {
    selection.count.is_some() || selection.numbers.as_ref().is_some_and(is_finite)
}

/// Returns whether one selected process has saved its selection, and every other has too or has
/// ended.
pub fn is_saved(selection: &Selection, members: &[Member]) -> bool {
    // A process that the selection names may be yet to start.
    let indices: Vec<u64> = members
        .iter()
        .map(|member| member.process.index.into())
        .collect();
    let ranks: Vec<u64> = members
        .iter()
        .filter_map(|member| member.process.rank)
        .collect();
    if !have_all_joined(selection.processes.as_ref(), &indices)
        || !have_all_joined(selection.ranks.as_ref(), &ranks)
    {
        return false;
    }

    let is_selected =
        |member: &&Member| selection.takes_process(member.process.index, member.process.rank);
    let selected: Vec<&Member> = members.iter().filter(is_selected).collect();
    selected.iter().any(|member| member.account.done)
        && selected
            .iter()
            .all(|member| member.account.done || !member.is_running())
}

/// Returns whether each of the `named` numbers is among those that have `joined`. A range without
/// an end, such as `2-`, names no process in particular.
fn have_all_joined(named: Option<&Numbers>, joined: &[u64]) -> bool {
    match named {
        Some(named) if is_finite(named) => named.iter().all(|number| joined.contains(&number)),
        _ => true,
    }
}

/// Returns whether the numbers end, which `50-` does not.
fn is_finite(numbers: &Numbers) -> bool {
    numbers.last() != Some(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::launch::Process;
    use clreplay_wire::os::liveness::Holder;
    use clreplay_wire::spool::Account;

    /// Returns a running member that has more to save.
    fn working(index: u32) -> Member {
        Member {
            process: Process {
                index,
                ..Process::default()
            },
            holder: Some(Holder { pid: None }),
            account: Account::default(),
        }
    }

    fn done(index: u32) -> Member {
        let mut member = working(index);
        member.account.done = true;
        member
    }

    fn ended(index: u32) -> Member {
        Member {
            holder: None,
            ..working(index)
        }
    }

    fn of_processes(numbers: &str) -> Selection {
        Selection {
            processes: Some(numbers.parse().unwrap()),
            ..Selection::default()
        }
    }

    #[test]
    fn nothing_is_saved_before_a_process_has_joined() {
        assert!(!is_saved(&Selection::default(), &[]));
    }

    #[test]
    fn a_process_that_has_more_to_save_is_waited_for() {
        assert!(!is_saved(&Selection::default(), &[done(0), working(1)]));
    }

    #[test]
    fn a_process_that_has_ended_is_not_waited_for() {
        assert!(is_saved(&Selection::default(), &[ended(0), done(1)]));
    }

    #[test]
    fn a_process_that_has_ended_does_not_count_as_having_saved() {
        assert!(!is_saved(&Selection::default(), &[ended(0)]));
    }

    #[test]
    fn a_process_that_is_not_selected_is_not_waited_for() {
        assert!(is_saved(&of_processes("1"), &[working(0), done(1)]));
    }

    #[test]
    fn a_named_process_that_has_not_started_is_waited_for() {
        assert!(!is_saved(&of_processes("0-1"), &[done(0)]));
    }

    #[test]
    fn an_open_range_of_processes_names_none_to_wait_for() {
        assert!(is_saved(&of_processes("0-"), &[done(0)]));
    }
}

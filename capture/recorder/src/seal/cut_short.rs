//! Decides which processes were ended before they had made the launches that were asked of them.
//!
//! An application that ends by itself has lost nothing, even if it fails or crashes: the bundle has
//! every launch that there was going to be. One that is killed may have had more to make. What
//! tells them apart is the exit status, and whether each process has called `exit`.

use crate::os::exit_status;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Ending, Member};

/// Returns the processes that were killed, or may have been, while their selection was not done.
pub fn killed<'a>(members: &'a [Member], ending: Ending, settings: &Settings) -> Vec<&'a Member> {
    // The launches before the end are what `--last` asks for, whatever the end.
    if settings.last.is_some() || settings.list {
        return Vec::new();
    }
    let has_abrupt_end = members.iter().any(has_ended_abruptly);
    let was_killed = |member: &Member| match ending {
        Ending::Stopped => false,
        Ending::Unseen => has_ended_abruptly(member),
        // If each process had exited, a script was killed between two, or one obeyed the signal.
        Ending::Exited { status, .. } if exit_status::kill_name(status).is_some() => {
            has_ended_abruptly(member) || (!has_abrupt_end && !member.is_running())
        }
        Ending::Exited { status, .. } if exit_status::crash_name(status).is_some() => false,
        Ending::Exited { pid, .. } if pid == member.process.pid => false,
        // An application that succeeds may end its idle workers as it likes.
        Ending::Exited { status: 0, .. } => {
            has_ended_abruptly(member) && member.account.is_capturing
        }
        Ending::Exited { .. } => has_ended_abruptly(member),
    };
    let has_lost = |member: &&Member| has_more_to_save(member) && was_killed(member);
    members.iter().filter(has_lost).collect()
}

/// Returns the processes of an application that succeeded which may have been killed, although
/// [`killed`] gives them the benefit of the doubt.
pub fn dismissed<'a>(
    members: &'a [Member],
    ending: Ending,
    settings: &Settings,
) -> Vec<&'a Member> {
    let (Ending::Exited { pid, status: 0 }, None) = (ending, settings.last) else {
        return Vec::new();
    };
    let is_idle_worker =
        |member: &Member| member.process.pid != pid && !member.account.is_capturing;
    let is_dismissed = |member: &&Member| {
        is_idle_worker(member) && has_ended_abruptly(member) && has_more_to_save(member)
    };
    members.iter().filter(is_dismissed).collect()
}

fn has_ended_abruptly(member: &Member) -> bool {
    !member.is_running() && !member.account.has_exited
}

fn has_more_to_save(member: &Member) -> bool {
    !member.account.outstanding.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::launch::Process;
    use clreplay_wire::spool::Account;

    const SIGINT: u8 = 130;
    const SIGKILL: u8 = 137;
    const SIGSEGV: u8 = 139;
    const PID: u32 = 100;

    /// Returns a process that has ended without `exit`, and from which more was wanted.
    fn abrupt() -> Member {
        Member {
            process: Process {
                pid: PID,
                ..Process::default()
            },
            holder: None,
            account: Account {
                outstanding: 3..u64::MAX,
                ..Account::default()
            },
        }
    }

    fn abrupt_but(change: impl FnOnce(&mut Account)) -> Member {
        let mut member = abrupt();
        change(&mut member.account);
        member
    }

    fn orderly() -> Member {
        abrupt_but(|account| account.has_exited = true)
    }

    /// The process was the launcher's child.
    fn itself(status: u8) -> Ending {
        Ending::Exited { pid: PID, status }
    }

    /// A script that had started the process was the launcher's child.
    fn script(status: u8) -> Ending {
        Ending::Exited { pid: 1, status }
    }

    fn count_killed(members: &[Member], ending: Ending) -> usize {
        killed(members, ending, &Settings::default()).len()
    }

    #[test]
    fn a_signal_from_outside_cuts_a_process_short() {
        for ending in [itself(SIGKILL), itself(SIGINT), script(SIGKILL)] {
            assert_eq!(count_killed(&[abrupt()], ending), 1, "{ending:?}");
        }
    }

    #[test]
    fn an_end_of_its_own_does_not() {
        for ending in [itself(0), itself(1), itself(SIGSEGV), script(SIGSEGV)] {
            assert_eq!(count_killed(&[abrupt()], ending), 0, "{ending:?}");
        }
    }

    #[test]
    fn where_nobody_saw_why_it_ended_only_exit_clears_it() {
        for ending in [Ending::Unseen, script(1)] {
            assert_eq!(count_killed(&[abrupt()], ending), 1, "{ending:?}");
            assert_eq!(count_killed(&[orderly()], ending), 0, "{ending:?}");
        }
    }

    #[test]
    fn a_killed_script_is_cut_short_in_its_running_process_or_else_between_two() {
        assert_eq!(count_killed(&[orderly(), abrupt()], script(SIGKILL)), 1);
        assert_eq!(count_killed(&[orderly()], script(SIGKILL)), 1);
    }

    #[test]
    fn a_worker_of_an_application_that_succeeds_is_only_noted_unless_it_was_in_a_launch() {
        let busy = abrupt_but(|account| account.is_capturing = true);
        let members = [abrupt(), abrupt(), busy];
        assert_eq!(count_killed(&members, script(0)), 1);
        let settings = Settings::default();
        assert_eq!(dismissed(&members, script(0), &settings).len(), 2);
    }

    #[test]
    fn a_finished_selection_and_stop_and_last_lose_nothing() {
        let finished = abrupt_but(|account| account.outstanding = 3..3);
        assert_eq!(count_killed(&[finished], itself(SIGKILL)), 0);
        assert_eq!(count_killed(&[abrupt()], Ending::Stopped), 0);
        let last = Settings {
            last: Some(1),
            ..Settings::default()
        };
        assert!(killed(&[abrupt()], itself(SIGKILL), &last).is_empty());
    }
}

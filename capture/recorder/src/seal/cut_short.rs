//! Decides which processes were ended, or kept from starting, before they had made the launches
//! that were asked of them.
//!
//! An application that ends by itself has lost nothing, even if it fails or crashes: the bundle has
//! every launch that there was going to be. One that is killed may have had more to make. What
//! tells them apart is what the launcher saw, and whether each process has called `exit`.

use super::later_processes;
use crate::os::exit_status;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Control, ControlFile, Ending, Member};

/// All that is known of how the application ended.
#[derive(Clone, Copy, Debug)]
pub struct End {
    ending: Ending,
    /// The name of the signal by which the launcher was told to end, if it was.
    pub interrupt: Option<&'static str>,
    /// The process id of the launcher's child, if there was a launcher.
    child: Option<u32>,
    /// Whether the child ended by an `abort` of its own.
    child_aborted: bool,
    /// Whether the child ran on after the launcher had died.
    child_ran_on: bool,
}

impl End {
    /// Reads what the launcher and the library have recorded.
    pub fn read(control: &ControlFile) -> End {
        End {
            ending: control.ending(),
            interrupt: exit_status::kill_name(control.get(Control::Interrupt) as u8),
            child: control.child(),
            child_aborted: control.get(Control::ChildAborted) != 0,
            child_ran_on: control.get(Control::ChildRanOn) != 0,
        }
    }

    /// Returns the name of the signal from outside that the child's status tells of.
    pub fn fatal_signal(self) -> Option<&'static str> {
        match self.ending {
            Ending::Exited { status, .. } => exit_status::kill_name(status),
            Ending::Stopped | Ending::Unseen => None,
        }
    }

    fn is_crash(self) -> bool {
        let is_crash = |status| exit_status::crash_name(status).is_some();
        matches!(self.ending, Ending::Exited { status, .. } if is_crash(status))
    }

    fn is_child(self, member: &Member) -> bool {
        self.child == Some(member.process.pid)
    }

    /// Returns whether the child was ended from outside, or may have been.
    fn was_child_ended(self, members: &[Member]) -> bool {
        match self.ending {
            Ending::Stopped => false,
            _ if self.interrupt.is_some() => true,
            Ending::Exited { .. } => self.fatal_signal().is_some(),
            // What has killed the launcher has killed its child too, unless something shows that
            // the application lived on.
            Ending::Unseen => {
                let lived_on =
                    |it: &Member| it.is_running() || (self.is_child(it) && it.account.has_exited);
                self.child.is_some() && !self.child_ran_on && !members.iter().any(lived_on)
            }
        }
    }
}

/// Returns the processes that were killed, or may have been, while their selection was not done.
pub fn killed<'a>(members: &'a [Member], end: End, settings: &Settings) -> Vec<&'a Member> {
    if takes_any_end(settings) {
        return Vec::new();
    }
    let abrupt_ends = members.iter().filter(|it| has_ended_abruptly(it)).count();
    let was_killed = |member: &Member| match end.ending {
        Ending::Stopped => false,
        // If each process had exited, a script was killed between two, or one obeyed the signal.
        _ if end.fatal_signal().is_some() => {
            has_ended_abruptly(member) || (abrupt_ends == 0 && !member.is_running())
        }
        // The application has handled the signal, so an orderly end proves nothing.
        _ if end.interrupt.is_some() => !member.is_running(),
        Ending::Unseen => has_ended_abruptly(member),
        Ending::Exited { .. } if end.is_child(member) => false,
        // A crash explains one abrupt end, which a script passes on. But a parent that aborts may
        // have found that its worker was killed.
        Ending::Exited { .. } if end.is_crash() => {
            has_ended_abruptly(member) && (abrupt_ends > 1 || end.child_aborted)
        }
        // An application that succeeds may end its idle workers as it likes.
        Ending::Exited { status: 0, .. } => {
            has_ended_abruptly(member) && member.account.is_capturing
        }
        Ending::Exited { .. } => has_ended_abruptly(member),
    };
    let has_lost = |member: &&Member| has_more_to_save(member) && was_killed(member);
    members.iter().filter(has_lost).collect()
}

/// Returns the indices of the selected processes that a kill may have kept from starting.
pub fn unstarted(members: &[Member], end: End, settings: &Settings) -> Vec<u32> {
    // A trigger asks only for the launches of processes that are running.
    let wants_none = takes_any_end(settings) || settings.on_demand;
    if wants_none || members.is_empty() || !end.was_child_ended(members) {
        return Vec::new();
    }
    // Most scripts only wrap the program in which they are killed. One that is killed while it runs
    // none had something else to do.
    let was_struck = |it: &Member| has_ended_abruptly(it) && has_more_to_save(it);
    if members.iter().any(|it| end.is_child(it) || was_struck(it)) {
        later_processes::named(members, &settings.selection)
    } else {
        later_processes::wanted(members, &settings.selection)
    }
}

/// Returns the processes of an application that succeeded or crashed which may have been killed,
/// although [`killed`] gives them the benefit of the doubt.
pub fn dismissed<'a>(members: &'a [Member], end: End, settings: &Settings) -> Vec<&'a Member> {
    let has_succeeded = matches!(end.ending, Ending::Exited { status: 0, .. });
    if settings.last.is_some() || !(has_succeeded || end.is_crash()) {
        return Vec::new();
    }
    let killed = killed(members, end, settings);
    let is_killed = |member: &Member| {
        killed
            .iter()
            .any(|it| it.process.index == member.process.index)
    };
    let is_idle_worker = |member: &Member| !end.is_child(member) && !member.account.is_capturing;
    let is_dismissed = |it: &&Member| {
        is_idle_worker(it) && has_ended_abruptly(it) && has_more_to_save(it) && !is_killed(it)
    };
    members.iter().filter(is_dismissed).collect()
}

/// Returns whether the launches before the end are all that is asked for, whatever the end.
fn takes_any_end(settings: &Settings) -> bool {
    settings.last.is_some() || settings.list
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
    const SIGABRT: u8 = 134;
    const SIGKILL: u8 = 137;
    const SIGSEGV: u8 = 139;
    const PID: u32 = 100;
    const SCRIPT: u32 = 1;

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
    fn itself(status: u8) -> End {
        exited(PID, status)
    }

    /// A script that had started the process was the launcher's child.
    fn script(status: u8) -> End {
        exited(SCRIPT, status)
    }

    fn exited(pid: u32, status: u8) -> End {
        End {
            child: Some(pid),
            ..only(Ending::Exited { pid, status })
        }
    }

    /// The launcher died before it saw this child end.
    fn launcher_died(child: u32) -> End {
        End {
            child: Some(child),
            ..only(Ending::Unseen)
        }
    }

    fn interrupted(end: End) -> End {
        let interrupt = Some("SIGTERM");
        End { interrupt, ..end }
    }

    fn only(ending: Ending) -> End {
        End {
            ending,
            interrupt: None,
            child: None,
            child_aborted: false,
            child_ran_on: false,
        }
    }

    fn finished() -> Member {
        abrupt_but(|account| account.outstanding = 3..3)
    }

    fn count_killed(members: &[Member], ending: End) -> usize {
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
        for ending in [only(Ending::Unseen), script(1)] {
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
        let mut members = [abrupt(), abrupt(), busy];
        members[2].process.index = 2;
        assert_eq!(count_killed(&members, script(0)), 1);
        let settings = Settings::default();
        assert_eq!(dismissed(&members, script(0), &settings).len(), 2);
    }

    #[test]
    fn a_finished_selection_and_stop_and_last_lose_nothing() {
        assert_eq!(count_killed(&[finished()], itself(SIGKILL)), 0);
        assert_eq!(count_killed(&[abrupt()], only(Ending::Stopped)), 0);
        let last = Settings {
            last: Some(1),
            ..Settings::default()
        };
        assert!(killed(&[abrupt()], itself(SIGKILL), &last).is_empty());
    }

    #[test]
    fn a_handled_interrupt_cuts_short_what_is_not_finished() {
        for end in [itself(0), script(255), launcher_died(PID)].map(interrupted) {
            assert_eq!(count_killed(&[orderly()], end), 1, "{end:?}");
            assert_eq!(count_killed(&[finished()], end), 0, "{end:?}");
        }
    }

    #[test]
    fn a_crash_explains_one_abrupt_end_and_a_parent_that_aborts_none() {
        let aborted = End {
            child_aborted: true,
            ..script(SIGABRT)
        };
        assert_eq!(count_killed(&[abrupt()], aborted), 1);
        assert_eq!(count_killed(&[abrupt(), abrupt()], script(SIGABRT)), 2);
        assert_eq!(count_killed(&[abrupt()], script(SIGABRT)), 0);
        let settings = Settings::default();
        assert_eq!(dismissed(&[abrupt()], script(SIGABRT), &settings).len(), 1);
    }

    #[test]
    fn only_a_script_that_is_ended_between_programs_loses_the_next() {
        let next = |member, end| unstarted(&[member], end, &Settings::default());
        for end in [
            script(SIGKILL),
            interrupted(script(0)),
            launcher_died(SCRIPT),
        ] {
            assert_eq!(next(orderly(), end), [1], "{end:?}");
            assert!(next(finished(), end).is_empty(), "{end:?}");
            assert!(next(abrupt(), end).is_empty(), "{end:?}");
        }
        let ran_on = End {
            child_ran_on: true,
            ..launcher_died(SCRIPT)
        };
        for end in [script(1), launcher_died(PID), only(Ending::Unseen), ran_on] {
            assert!(next(orderly(), end).is_empty(), "{end:?}");
        }
    }

    #[test]
    fn a_kill_loses_each_absent_process_that_is_named() {
        let absent = |processes: Option<&str>, ranks: Option<&str>, end| {
            let mut settings = Settings::default();
            settings.selection.processes = processes.map(|text| text.parse().unwrap());
            settings.selection.ranks = ranks.map(|text| text.parse().unwrap());
            unstarted(&[finished()], end, &settings)
        };
        assert_eq!(absent(Some("0,2-3"), None, itself(SIGKILL)), [2, 3]);
        assert_eq!(absent(None, Some("7"), script(SIGKILL)), [1]);
        assert!(absent(Some("0"), None, script(SIGKILL)).is_empty());
        assert!(absent(Some("0-1"), None, script(0)).is_empty());
    }
}

//! Works out which selected launches a bundle lacks, and why.
//!
//! Most causes were noted when they happened, by the sealer or by the library. But each process
//! also counts its selected launches, so one that vanished in some other way is missed here too.

use super::cut_short::{self, End};
use super::later_processes;
use super::reasons::{Damage, Omission};
use clreplay_format::bundle::Loss;
use clreplay_format::launch::LaunchId;
use clreplay_format::select::Numbers;
use clreplay_wire::spool::{Control, Member, Spool};
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

/// How many damaged parts of the spool are named. The launches of the others count as vanished.
const DAMAGE_NAMED: usize = 20;

/// Launch numbers, by the index of their process.
type ByProcess = BTreeMap<u32, Numbers>;

/// What went wrong in the sealer.
#[derive(Debug, Default)]
pub struct Setbacks {
    pub damage: Vec<Damage>,
    /// The message of the error that stopped it.
    pub failure: Option<String>,
    /// The launches that it left out for `--max-size`.
    pub over_max_size: Vec<LaunchId>,
    /// Whether the capture is sifted, and the launcher died before it had sifted all.
    pub is_unsifted: bool,
}

/// One cause for which launches are missing.
#[derive(Debug)]
pub struct Finding {
    pub omission: Omission,
    /// The launches that may be missing, or `None` if any may be.
    launches: Option<ByProcess>,
}

impl Finding {
    fn of_any(omission: Omission) -> Finding {
        let launches = None;
        Finding { omission, launches }
    }

    /// Makes a finding that is no loss, since no launch is known to be missing.
    pub fn of_none(omission: Omission) -> Finding {
        let launches = Some(ByProcess::new());
        Finding { omission, launches }
    }

    /// Returns it as the manifest has it. That is `None` if the bundle holds each launch in
    /// question after all, as when only a launch's outputs could not be written.
    pub fn to_loss(&self) -> Option<Loss> {
        let mut loss = Loss::new(self.omission.code(), self.omission.to_string());
        if let Some(launches) = &self.launches {
            if launches.is_empty() {
                return None;
            }
            loss.launches = launches.clone();
        }
        Some(loss)
    }
}

/// The books of a capture: what its processes say, beside what the bundle holds.
pub struct Audit<'a> {
    spool: &'a Spool,
    members: &'a [Member],
    setbacks: &'a Setbacks,
    held: ByProcess,
}

impl<'a> Audit<'a> {
    /// `members` are the processes as they stood before the last of the spool was sealed, and
    /// `held` the launches that came of that.
    pub fn new(
        spool: &'a Spool,
        members: &'a [Member],
        setbacks: &'a Setbacks,
        held: impl IntoIterator<Item = LaunchId>,
    ) -> Audit<'a> {
        Audit {
            spool,
            members,
            setbacks,
            held: by_process(held),
        }
    }

    /// Returns each cause for which launches are missing.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.damage().map(|it| self.damaged(it)).collect();
        if self.setbacks.is_unsifted {
            findings.extend(self.unsifted());
            findings.extend(self.after_kill());
            return findings;
        }
        findings.extend(self.dropped());
        findings.extend(self.not_written());
        findings.extend(self.after_panic());
        // A cause that may concern any launch explains every one that is missing.
        if findings.iter().all(|finding| finding.launches.is_some()) {
            findings.extend(self.vanished());
        }
        findings.extend(self.after_kill());
        findings.extend(self.without_library());
        findings
    }

    fn damage(&self) -> impl Iterator<Item = &Damage> {
        self.setbacks.damage.iter().take(DAMAGE_NAMED)
    }

    fn damaged(&self, damage: &Damage) -> Finding {
        let omission = Omission::Damage(damage.clone());
        match damage.launch().filter(|id| !id.build) {
            Some(id) => self.finding(omission, by_process([id])),
            None => Finding::of_any(omission),
        }
    }

    /// Finds the launches that the launcher may not have lived to sift.
    fn unsifted(&self) -> Option<Finding> {
        let after_last_held = |member: &Member| {
            let held = self.held.get(&member.process.index);
            let first = held.and_then(Numbers::last).map_or(0, |last| last + 1);
            among(member, &(first..member.account.outstanding.end))
        };
        let finding = self.finding(Omission::Unsifted, self.members.iter().map(after_last_held));
        finding.to_loss().is_some().then_some(finding)
    }

    /// Finds the launches that came after the bundle was declared full.
    fn dropped(&self) -> Option<Finding> {
        // A sealer that fails stops the library in that way too, whatever `--max-size` says.
        if let Some(cause) = &self.setbacks.failure {
            return Some(Finding::of_any(Omission::SealerFailed(cause.clone())));
        }
        let by_sealer = &self.setbacks.over_max_size;
        let by_library = self.spool.control().get(Control::Dropped);
        let count = by_library.saturating_add(by_sealer.len() as u64);
        if count == 0 {
            return None;
        }
        if self.spool.settings().max_size.is_none() {
            let cause = "an earlier attempt to seal it failed".into();
            return Some(Finding::of_any(Omission::SealerFailed(cause)));
        }
        let launches = by_process(by_sealer.iter().copied()).into_iter();
        let omission = Omission::OverMaxSize(count);
        Some(self.finding(omission, launches.chain(self.missed_by_library())))
    }

    fn not_written(&self) -> Option<Finding> {
        let control = self.spool.control();
        let launches = control.get(Control::Lost);
        if launches == 0 {
            return None;
        }
        let errno = control.get(Control::LostErrno) as i32;
        let cause = io::Error::from_raw_os_error(errno).to_string();
        let mut missed: Vec<_> = self.missed_by_library().collect();
        if control.get(Control::Unjoined) > 0 {
            missed.push(self.unknown_process());
        }
        Some(self.finding(Omission::NotWritten { launches, cause }, missed))
    }

    fn missed_by_library(&self) -> impl Iterator<Item = (u32, Numbers)> {
        let members = self.members.iter();
        members.map(|member| among(member, &member.account.missed_among))
    }

    /// Finds the launches that a process may have made after a panic had stopped the library.
    fn after_panic(&self) -> Option<Finding> {
        if self.spool.control().get(Control::Panicked) == 0 {
            return None;
        }
        let panicked = self.members.iter().filter(|it| it.account.has_panicked);
        // A panic says that the library's own account cannot be trusted.
        let mut missed: Vec<_> = panicked.map(|it| among(it, &(0..u64::MAX))).collect();
        if missed.is_empty() {
            missed.push(self.unknown_process());
        }
        Some(self.finding(Omission::LibraryPanicked, missed))
    }

    /// Finds the selected launches that are not in the bundle, and that nothing else explains.
    fn vanished(&self) -> Option<Finding> {
        let mut count = 0_u64;
        let mut missed = Vec::new();
        for member in self.members.iter().filter(|member| !member.is_running()) {
            let unexplained = self.count_unexplained(member);
            if unexplained > 0 {
                count = count.saturating_add(unexplained);
                missed.push(among(member, &(0..member.account.launches)));
            }
        }
        (count > 0).then(|| self.finding(Omission::Vanished(count), missed))
    }

    fn count_unexplained(&self, member: &Member) -> u64 {
        let process = member.process.index;
        let most_kept = self.spool.settings().last.unwrap_or(u64::MAX);
        let expected = member.account.selected.min(most_kept);

        let held = self.held.get(&process).map_or(0, Numbers::count);
        let damaged = self.damage().filter_map(Damage::launch);
        let left_out = damaged.chain(self.setbacks.over_max_size.iter().copied());
        let left_out = left_out.filter(|id| id.process == process && !id.build);
        let accounted_for = held + left_out.count() as u64;
        expected
            .saturating_sub(accounted_for)
            .saturating_sub(member.account.missed)
    }

    /// Finds the launches that processes might have made, had they not been killed.
    fn after_kill(&self) -> Option<Finding> {
        let end = End::read(self.spool.control());
        let settings = self.spool.settings();
        let killed = cut_short::killed(self.members, end, settings);
        let mut missed: Vec<_> = killed
            .iter()
            .map(|member| among(member, &member.account.outstanding))
            .collect();
        // Nothing is known of the end of a process whose file has gone.
        let is_member = |index: u32| self.members.iter().any(|it| it.process.index == index);
        let strangers = self.held.keys().filter(|&&index| !is_member(index));
        missed.extend(strangers.copied().map(every_launch));
        let unstarted = cut_short::unstarted(self.members, end, settings);
        missed.extend(unstarted.into_iter().map(every_launch));

        let omission = match (end.fatal_signal(), end.interrupt) {
            (None, Some(signal)) => Omission::Interrupted { signal },
            (signal, _) => Omission::Killed { signal },
        };
        let finding = self.finding(omission, missed);
        finding.to_loss().is_some().then_some(finding)
    }

    /// Finds the launches of processes that could not load the library, since its file was gone.
    fn without_library(&self) -> Option<Finding> {
        if self.spool.control().get(Control::MissedLibrary) == 0 {
            return None;
        }
        let wanted = later_processes::wanted(self.members, &self.spool.settings().selection);
        let missed: Vec<_> = wanted.into_iter().map(every_launch).collect();
        (!missed.is_empty()).then(|| self.finding(Omission::LibraryRemoved, missed))
    }

    /// Returns every launch of a process that has no index, under the first that is free.
    fn unknown_process(&self) -> (u32, Numbers) {
        every_launch(later_processes::next_index(self.members))
    }

    /// Makes a finding about those of the `candidates` that the bundle does not hold.
    fn finding(
        &self,
        omission: Omission,
        candidates: impl IntoIterator<Item = (u32, Numbers)>,
    ) -> Finding {
        let mut launches = ByProcess::new();
        for (process, mut numbers) in candidates {
            if let Some(held) = self.held.get(&process) {
                numbers = numbers.without(held);
            }
            let known = launches.entry(process).or_default();
            *known = Numbers::union(&[known.clone(), numbers]).unwrap_or_default();
        }
        launches.retain(|_, numbers| !numbers.is_empty());
        let launches = Some(launches);
        Finding { omission, launches }
    }
}

/// Returns every launch of the process of this index.
fn every_launch(process: u32) -> (u32, Numbers) {
    (process, Numbers::all())
}

/// Returns a process's launches in a range. One that ends at `u64::MAX` has no end.
fn among(member: &Member, range: &Range<u64>) -> (u32, Numbers) {
    let numbers = match range.end {
        0 => Numbers::default(),
        u64::MAX => Numbers::from(range.start..=u64::MAX),
        end => Numbers::from(range.start..=end - 1),
    };
    (member.process.index, numbers)
}

/// Returns the numbers of the launches, without the builds.
fn by_process(ids: impl IntoIterator<Item = LaunchId>) -> ByProcess {
    let mut numbers = ByProcess::new();
    for id in ids.into_iter().filter(|id| !id.build) {
        numbers.entry(id.process).or_default().insert(id.number);
    }
    numbers
}

//! What a capture saved, and what it did not. The sealer fills the summary in as it goes.

use super::audit::{Audit, Finding, Setbacks};
use super::cut_short::{self, End};
use super::reasons::{Omission, Remark, Unjudged, WhyNothing};
use super::sift::Tally;
use clreplay_format::bundle::Loss;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::{Doubt, Launch, LaunchId};
use clreplay_format::program::Program;
use clreplay_format::select::{Condition, Numbers};
use clreplay_wire::spool::{Account, Control, Listed, Member, Spool};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::{self, Display};

/// The outcome of a capture.
#[derive(Debug, Default)]
pub struct Summary {
    /// Whether the bundle holds only the hashes of memory.
    pub hashes_only: bool,
    /// The launches and failed builds that the bundle holds, in order.
    pub saved: Vec<LaunchId>,
    /// The name of every kernel that the application launched, selected or not.
    pub kernels: BTreeSet<String>,
    /// The launches that `clreplay list` selected, by process and number.
    pub listed: BTreeMap<(u32, u64), Listed>,
    /// The application's processes, with how many launches each made.
    pub members: Vec<Member>,
    /// The failed builds that are not in the bundle, since the application seemed to expect them.
    pub left_out_builds: Vec<(LaunchId, Remark)>,
    /// The warnings that the user was given while the application ran, which the bundle keeps.
    pub warnings: Vec<String>,
    /// What else the bundle has to say of the capture.
    pub notes: Vec<String>,
    /// What became of the candidates, if the capture was sifted.
    pub sifted: Option<Tally>,

    pub(super) setbacks: Setbacks,
    findings: Vec<Finding>,

    unjudged: Groups<Unjudged>,
    remarks: Groups<Remark>,
    /// The saved launches whose programs have program-scope variables.
    with_variables: HashSet<LaunchId>,
    /// Those of them that need an earlier launch to have set the variables.
    followers: Vec<Follower>,
    library: LibraryCounters,
    /// Whether `--rank` was asked of processes that have none.
    lacks_ranks: bool,
    /// The kind of value that `--when` asked for.
    when: Option<Condition>,
}

/// What the capture library counted, over all processes. The fields are words of [`Control`].
#[derive(Debug, Default)]
struct LibraryCounters {
    loaded: u64,
    refused: u64,
}

#[derive(Debug)]
struct Follower {
    launch: LaunchLabel,
    predecessor: LaunchId,
}

/// Names a launch for the user, as in `launch 3 (scale)`, or a build.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchLabel {
    pub id: LaunchId,
    pub kernel: String,
}

impl Display for LaunchLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.id.build {
            return self.id.fmt(f);
        }
        write!(f, "{} ({})", self.id, readable(&self.kernel))
    }
}

/// The launches of which the same thing is to be said.
#[derive(Debug)]
pub struct Group<R> {
    pub reason: R,
    pub launches: Vec<LaunchLabel>,
}

/// Groups in the order in which they are shown, which is that of their sentences.
#[derive(Debug)]
struct Groups<R>(BTreeMap<String, Group<R>>);

impl<R> Default for Groups<R> {
    fn default() -> Self {
        Groups(BTreeMap::new())
    }
}

impl<R: Display> Groups<R> {
    fn add(&mut self, reason: R, launch: &LaunchLabel) {
        let group = self.0.entry(reason.to_string()).or_insert(Group {
            reason,
            launches: Vec::new(),
        });
        group.launches.push(launch.clone());
    }
}

impl Summary {
    /// Returns the saved launches that cannot be judged, grouped by the reason.
    pub fn unjudged(&self) -> impl Iterator<Item = &Group<Unjudged>> {
        self.unjudged.0.values()
    }

    /// Returns the saved launches and builds that the user should know more of, grouped by what.
    pub fn remarks(&self) -> impl Iterator<Item = &Group<Remark>> {
        self.remarks.0.values()
    }

    /// Returns why selected launches are not in the bundle.
    pub fn omissions(&self) -> Vec<Omission> {
        let findings = self.findings.iter();
        findings.map(|finding| finding.omission.clone()).collect()
    }

    /// Returns the same as the manifest records it.
    pub(super) fn losses(&self) -> Vec<Loss> {
        self.findings.iter().filter_map(Finding::to_loss).collect()
    }

    /// Explains a capture that saved or listed nothing.
    pub fn why_nothing(&self) -> WhyNothing {
        let counts = self.members.iter().map(|member| member.account.launches);
        let launches = counts.fold(0, u64::saturating_add);
        if let Some(none_writes) = self.none_writes() {
            none_writes
        } else if self.library.refused > 0 && (self.sifted.is_none() || launches == 0) {
            WhyNothing::Refused(self.library.refused)
        } else if launches == 0 && self.library.loaded > 0 {
            WhyNothing::NoLaunch
        } else if launches == 0 {
            WhyNothing::NoCall
        } else if self.lacks_ranks {
            WhyNothing::NoRanks
        } else {
            WhyNothing::NoMatch {
                launches,
                processes: self.members.len(),
                kernels: self.kernels.clone(),
            }
        }
    }

    /// Explains it by `--when`, if that has looked at any launch.
    pub fn none_writes(&self) -> Option<WhyNothing> {
        let tally = self.sifted.as_ref().filter(|tally| tally.watched > 0)?;
        Some(WhyNothing::NotWritten {
            condition: self.when?,
            watched: tally.watched,
            skipped: tally.hits,
        })
    }

    /// Returns how many launches the selection has taken from each process.
    pub fn taken(&self) -> Vec<u64> {
        if let Some(tally) = &self.sifted {
            return tally.chosen.values().copied().collect();
        }
        // A launch that hung or crashed was saved, although its call never returned.
        let taken = |it: &Account| it.selected.saturating_add(it.is_capturing.into());
        self.members.iter().map(|it| taken(&it.account)).collect()
    }

    /// Notes a launch that `clreplay list` shows.
    pub(super) fn note_listed(&mut self, listed: Listed) {
        self.listed.insert((listed.process, listed.number), listed);
    }

    /// Notes a failed build that does not go into the bundle.
    pub(super) fn note_left_out(&mut self, build: LaunchId, log: Option<&str>) {
        self.left_out_builds.push((build, remark_on_build(log)));
    }

    /// Notes what there is to say of a launch or a build that goes into the bundle. `failure` is
    /// why the launch has no outputs, or the log of the failed build.
    pub(super) fn note_saved(&mut self, launch: &Launch, program: &Program, failure: Option<&str>) {
        let label = LaunchLabel {
            id: launch.id(),
            kernel: launch.kernel.clone(),
        };
        if label.id.build {
            self.remarks.add(remark_on_build(failure), &label);
        } else if let Some(cause) = failure {
            self.unjudged.add(Unjudged::Failed(cause.into()), &label);
        } else if !launch.finished && launch.gaps.is_empty() {
            self.unjudged.add(Unjudged::Unfinished, &label);
        }
        for gap in &launch.gaps {
            self.unjudged.add(Unjudged::Gap(gap.clone()), &label);
        }
        for doubt in &launch.doubts {
            self.remarks.add(Remark::Doubt(doubt.clone()), &label);
        }
        if launch.gaps.is_empty() && launch.changed_no_memory() {
            self.remarks.add(Remark::ChangedNoMemory, &label);
        }
        if program.is_tied_to_driver() {
            self.remarks.add(Remark::TiedToDriver, &label);
        }
        if program.variables {
            self.with_variables.insert(label.id);
            if let Some(number) = launch.follows {
                self.followers.push(Follower {
                    predecessor: LaunchId { number, ..label.id },
                    launch: label,
                });
            }
        }
    }

    /// Adds what can be known only once every launch has been noted. `members` are the processes as
    /// they stood before the last of the spool was sealed, and `saved` what the bundle holds.
    pub(super) fn conclude(&mut self, spool: &Spool, members: Vec<Member>, saved: Vec<LaunchId>) {
        // A launch is listed before the driver sees it. If the driver refused the last one, its
        // number was given back.
        let launches_of = |member: &Member| (member.process.index, member.account.launches);
        let launches: BTreeMap<u32, u64> = members.iter().map(launches_of).collect();
        self.listed.retain(|(process, number), _| {
            let count = launches.get(process);
            count.is_some_and(|count| number < count)
        });
        self.lacks_ranks = spool.settings().selection.ranks.is_some()
            && members.iter().all(|member| member.process.rank.is_none());

        self.when = spool.settings().when;

        let control = spool.control();
        self.library = LibraryCounters {
            loaded: control.get(Control::Loaded),
            refused: control.get(Control::Refused),
        };

        let listed = self.listed.keys().map(|&(process, number)| LaunchId {
            process,
            build: false,
            number,
        });
        let held = saved.iter().copied().chain(listed);
        self.findings = Audit::new(spool, &members, &self.setbacks, held).findings();
        let unwatched = self.sifted.iter().flat_map(|tally| &tally.unwatched);
        for (&reason, launches) in unwatched {
            let omission = Omission::Unwatched(launches.clone(), reason);
            self.findings.push(Finding::of_none(omission));
        }
        let dismissed = cut_short::dismissed(&members, End::read(control), spool.settings());
        self.notes.extend(note_on_dismissed(&dismissed));
        self.members = members;
        self.saved = saved;

        for follower in &self.followers {
            if !self.with_variables.contains(&follower.predecessor) {
                let remark = Remark::Doubt(Doubt::UnknownVariables);
                self.remarks.add(remark, &follower.launch);
            }
        }
    }
}

/// Words that these processes, if there are any, did not end in an orderly way.
fn note_on_dismissed(members: &[&Member]) -> Option<String> {
    let indices: Numbers = members.iter().map(|it| it.process.index.into()).collect();
    let processes = match members.len() {
        0 => return None,
        1 => "process",
        _ => "processes",
    };
    Some(format!(
        "{processes} {indices} did not end by `exit`, which is taken as part of the \
         application's own end"
    ))
}

/// Describes a build. One that has no log never ended.
fn remark_on_build(log: Option<&str>) -> Remark {
    let Some(log) = log else {
        return Remark::EndedInCompiler;
    };
    let first_error = log.lines().find(|line| line.contains("error"));
    let line = first_error.or(log.lines().next()).unwrap_or_default();
    Remark::BuildFailed(line.into())
}
